//! The inner streams that are running, and whose turn it is.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::task::{Context, Waker};

use dataflow_core::{Accept, Demand, Error, Progress, Publisher, Reason, Receipt, Stage};

use super::holdings::Holdings;
use super::nesting::Nests;
use super::wakers::Wakers;
use crate::from_iter;

pub(super) type Joined<Q, R> = <<Q as Publisher>::Receipt as Nests<R>>::Joined;

/// Streams that emit straight into downstream, each with the receipt of the item that it came of.
///
/// A stream that has nothing to do is in neither line, and costs nothing until it is woken.
pub(super) struct Inners<Q, R> {
    slots: Vec<Slot<Q, R>>,
    free: Vec<usize>,
    /// Streams that may have items. They get downstream's demand in turn.
    ready: Line,
    /// Those of them that are owed a poll even if there is no demand.
    owed: Line,
    /// Absent if there is never more than one stream, which then has the task's own waker.
    wakers: Option<Wakers>,
    /// Empty between polls, and kept for its memory.
    woken: Vec<usize>,
}

/// The stream comes first, so that it is dropped before its item's receipt.
type Slot<Q, R> = Option<(Q, R)>;

/// What came of polling one stream.
#[derive(PartialEq)]
enum Turn {
    Taken,
    OutOfBudget,
}

impl<Q: Publisher<Receipt: Nests<R>>, R: Receipt> Inners<Q, R> {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            ready: Line::default(),
            owed: Line::default(),
            wakers: (limit > 1).then(Wakers::default),
            woken: Vec::new(),
        }
    }

    fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Adds a stream that has been started.
    pub(super) fn insert(&mut self, stream: Q, receipt: R) {
        let index = self.free.pop().unwrap_or_else(|| self.grow());
        self.slots[index] = Some((stream, receipt));
        self.schedule(index);
    }

    /// Drops every stream as deliberately given up.
    pub(super) fn supersede(&mut self) {
        (0..self.slots.len()).for_each(|index| self.retire(index));
    }

    /// Lines up the streams that were woken. Call it at the start of a poll.
    pub(super) fn collect_woken(&mut self) {
        let mut woken = take(&mut self.woken);
        match &mut self.wakers {
            Some(wakers) => wakers.collect(&mut woken),
            None => woken.extend(0..self.slots.len()),
        }
        woken.drain(..).for_each(|index| self.schedule(index));
        self.woken = woken;
    }

    /// Has `task` woken when a stream is, if there is any. Call it at the end of a poll.
    pub(super) fn listen(&mut self, task: &Waker) {
        let task = (self.len() > 0).then_some(task);
        if let Some(wakers) = &mut self.wakers {
            wakers.listen(task);
        }
    }

    /// Whether a stream is waiting for demand.
    pub(super) fn has_ready(&self) -> bool {
        !self.ready.order.is_empty()
    }

    /// Shares out the demand, and then polls without any the streams that are still owed a poll.
    #[inline]
    pub(super) fn serve<S: Accept<Q::Item, Joined<Q, R>>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        held: &mut Holdings,
    ) -> Result<(), Error> {
        while out.permit().is_some()
            && let Some(index) = self.ready.pop()
        {
            if self.poll(index, cx, out, held)? == Turn::OutOfBudget {
                return Ok(());
            }
        }
        while out.budget() > 0
            && let Some(index) = self.owed.pop()
        {
            if self.ready.has[index] && self.poll(index, cx, out, held)? == Turn::OutOfBudget {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn poll<S: Accept<Q::Item, Joined<Q, R>>>(
        &mut self,
        index: usize,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        held: &mut Holdings,
    ) -> Result<Turn, Error> {
        let Some((stream, receipt)) = &mut self.slots[index] else {
            return Ok(Turn::Taken);
        };
        let waker = self.wakers.as_ref().map_or(cx.waker(), |w| w.get(index));
        let (budget, stage) = (out.budget(), &held.stage);
        let mut demand = Demand::new(
            Forward {
                out,
                receipt,
                stage,
            },
            budget,
        );
        let progress = stream.poll_emit(&mut Context::from_waker(waker), &mut demand);
        let is_spent = demand.is_spent();
        match progress {
            Progress::Done(outcome) => {
                held.items -= 1;
                outcome.inspect_err(|_| held.stage.count(Reason::Failed, 1))?;
                self.retire(index);
            }
            _ if is_spent => self.schedule(index),
            Progress::Full => self.ready.push(index),
            Progress::Pending => self.ready.remove(index),
        }
        if !is_spent {
            return Ok(Turn::Taken);
        }
        exhaust(cx, out);
        Ok(Turn::OutOfBudget)
    }

    fn schedule(&mut self, index: usize) {
        if self.slots[index].is_some() {
            self.ready.push(index);
            self.owed.push(index);
        }
    }

    fn retire(&mut self, index: usize) {
        if let Some((stream, receipt)) = self.slots[index].take() {
            self.free.push(index);
            self.ready.remove(index);
            drop(stream);
            receipt.settle();
        }
    }

    #[cold]
    fn grow(&mut self) -> usize {
        self.slots.push(None);
        self.ready.has.push(false);
        self.owed.has.push(false);
        self.wakers.iter_mut().for_each(Wakers::grow);
        self.slots.len() - 1
    }
}

/// Spends `out`'s budget, which has the task poll again. It is for an inner stream that has spent
/// its own copy on items that never came out.
fn exhaust<S>(cx: &mut Context<'_>, out: &mut Demand<S>) {
    struct Nowhere;

    impl Accept<(), ()> for Nowhere {
        fn room(&self) -> usize {
            usize::MAX
        }

        fn accept(&mut self, (): (), (): ()) {}
    }

    if !out.is_spent() {
        let _ = out.pull(&mut from_iter(std::iter::repeat(())), cx, Nowhere);
    }
}

/// A queue of slots, in which each stands at most once.
#[derive(Default)]
struct Line {
    order: VecDeque<usize>,
    has: Vec<bool>,
}

impl Line {
    #[inline]
    fn push(&mut self, index: usize) {
        if !replace(&mut self.has[index], true) {
            self.order.push_back(index);
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        let index = self.order.pop_front()?;
        self.has[index] = false;
        Some(index)
    }

    /// Searches from the back: what leaves out of turn has nearly always just been woken.
    #[inline]
    fn remove(&mut self, index: usize) {
        if replace(&mut self.has[index], false)
            && let Some(position) = self.order.iter().rposition(|&other| other == index)
        {
            self.order.remove(position);
        }
    }
}

/// Downstream as an inner stream sees it.
struct Forward<'a, S, R> {
    out: &'a mut Demand<S>,
    receipt: &'a mut R,
    stage: &'a Stage,
}

impl<T, I: Nests<R>, R, S: Accept<T, I::Joined>> Accept<T, I> for Forward<'_, S, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.out.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: I) {
        let receipt = receipt.within(self.receipt);
        match self.out.permit() {
            Some(permit) => permit.emit(item, receipt),
            // Another thread has cancelled since the inner stream read the room.
            None => self.stage.count(Reason::Cancelled, 1),
        }
    }
}
