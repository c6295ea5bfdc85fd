//! A waker for each slot of an operator, so that it polls only what was woken.
//!
//! A wake puts the slot on a list and takes the task's waker, both under one lock. The operator
//! takes the list before it works, and looks at it again under that lock when it leaves its waker.
//! So a wake is either seen or wakes the task. A slot keeps its waker from one occupant to the
//! next, and a late wake costs the newcomer one needless poll.

use std::sync::Arc;
use std::task::{Wake, Waker};

use dataflow_core::sync::Mutex;

#[derive(Default)]
pub(super) struct Wakers {
    slots: Vec<Waker>,
    board: Arc<Mutex<Board>>,
    /// Whether the board may have the task's waker. If not, an idle poll takes no lock.
    listening: bool,
}

#[derive(Default)]
struct Board {
    woken: Vec<usize>,
    /// By slot: whether it is in `woken`, which therefore never outgrows the slots.
    is_woken: Vec<bool>,
    task: Option<Waker>,
}

struct SlotWaker {
    slot: usize,
    board: Arc<Mutex<Board>>,
}

impl Wakers {
    /// Makes the waker of one more slot.
    pub(super) fn grow(&mut self) {
        self.board.lock().is_woken.push(false);
        let (slot, board) = (self.slots.len(), self.board.clone());
        self.slots.push(Arc::new(SlotWaker { slot, board }).into());
    }

    #[inline]
    pub(super) fn get(&self, slot: usize) -> &Waker {
        &self.slots[slot]
    }

    /// Moves the slots that were woken into `woken`. The task is running, so no slot wakes it until
    /// it [listens](Self::listen) again.
    #[inline]
    pub(super) fn collect(&mut self, woken: &mut Vec<usize>) {
        let board = &mut *self.board.lock();
        for &slot in &board.woken {
            board.is_woken[slot] = false;
        }
        woken.append(&mut board.woken);
        (board.task, self.listening) = (None, false);
    }

    /// Whether no slot has been woken since they were last collected.
    pub(super) fn are_silent(&self) -> bool {
        self.board.lock().woken.is_empty()
    }

    /// Has the next wake of a slot wake `task`. Call it at the end of a poll, with `None` if no
    /// slot is waiting: a waker that is left behind looks like a wait on the outside world.
    #[inline]
    pub(super) fn listen(&mut self, task: Option<&Waker>) {
        if !self.listening && task.is_none() {
            return;
        }
        self.listening = task.is_some();
        let mut board = self.board.lock();
        match (task, &mut board.task) {
            (Some(task), Some(known)) => known.clone_from(task),
            (task, known) => *known = task.cloned(),
        }
        let missed = !board.woken.is_empty();
        drop(board);
        if missed && let Some(task) = task {
            task.wake_by_ref();
        }
    }
}

impl Drop for Wakers {
    fn drop(&mut self) {
        self.listen(None);
    }
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut board = self.board.lock();
        if !std::mem::replace(&mut board.is_woken[self.slot], true) {
            board.woken.push(self.slot);
        }
        let task = board.task.take();
        drop(board);
        if let Some(task) = task {
            task.wake();
        }
    }
}
