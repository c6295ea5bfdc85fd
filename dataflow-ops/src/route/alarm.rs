//! A waker for each group, so that a poll visits only the groups that have something to do.

use std::sync::Arc;
use std::task::{Wake, Waker};

use parking_lot::Mutex;

/// The places that have been woken, in order, each at most once.
#[derive(Default)]
pub(super) struct Alarms(Arc<Mutex<Board>>);

#[derive(Default)]
struct Board {
    rung: Vec<usize>,
    is_rung: Vec<bool>,
    task: Option<Waker>,
}

impl Alarms {
    /// The waker of one more place. Places are numbered from zero.
    pub(super) fn add(&self) -> Waker {
        let mut board = self.0.lock();
        let place = board.is_rung.len();
        board.is_rung.push(false);
        Arc::new(Alarm(self.0.clone(), place)).into()
    }

    /// Gives `answer` each place that has been woken since the last call.
    pub(super) fn answer(&self, mut answer: impl FnMut(usize)) {
        let board = &mut *self.0.lock();
        for place in board.rung.drain(..) {
            board.is_rung[place] = false;
            answer(place);
        }
    }

    pub(super) fn are_silent(&self) -> bool {
        self.0.lock().rung.is_empty()
    }

    /// Stops waking the task, which is running and will look for itself.
    pub(super) fn mute(&self) {
        self.0.lock().task = None;
    }

    /// Wakes `task` when any place is woken, or now if one has been.
    pub(super) fn forward_to(&self, task: &Waker) {
        let mut board = self.0.lock();
        if board.rung.is_empty() {
            board.task = Some(task.clone());
        } else {
            drop(board);
            task.wake_by_ref();
        }
    }
}

struct Alarm(Arc<Mutex<Board>>, usize);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut board = self.0.lock();
        if !std::mem::replace(&mut board.is_rung[self.1], true) {
            board.rung.push(self.1);
        }
        let task = board.task.take();
        drop(board);
        if let Some(task) = task {
            task.wake();
        }
    }
}
