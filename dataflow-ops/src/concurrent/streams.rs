//! Streams that come and go, merged into one demand.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::ops::ControlFlow;
use std::task::{Context, Waker};

use dataflow_core::{Accept, Demand, Outcome, Progress, Publisher};
use slab::Slab;

use super::wakers::Wakers;

/// Streams that emit straight into downstream, each with a tag that comes back when it ends.
///
/// A stream that has nothing to do is in neither line, and costs nothing until it is woken.
pub(crate) struct Streams<Q, Tag> {
    /// The stream comes first, so that it is dropped before a receipt in its tag.
    slots: Slab<(Q, Tag)>,
    /// Streams that may have items. They get downstream's demand in turn.
    ready: Line,
    /// Those of them that are owed a poll even if there is no demand.
    owed: Line,
    /// Absent if there is never more than one stream, which then has the task's own waker.
    wakers: Option<Wakers>,
    /// Empty between polls, and kept for its memory.
    woken: Vec<usize>,
}

impl<Q: Publisher, Tag> Streams<Q, Tag> {
    /// For any number of streams at once.
    pub(crate) fn many() -> Self {
        Self {
            wakers: Some(Wakers::default()),
            ..Self::single()
        }
    }

    /// For one stream at a time.
    pub(crate) fn single() -> Self {
        Self {
            slots: Slab::new(),
            ready: Line::default(),
            owed: Line::default(),
            wakers: None,
            woken: Vec::new(),
        }
    }

    /// Adds a stream that has been started.
    pub(crate) fn insert(&mut self, stream: Q, tag: Tag) {
        let index = self.slots.insert((stream, tag));
        if index == self.ready.has.len() {
            self.ready.has.push(false);
            self.owed.has.push(false);
            self.wakers.iter_mut().for_each(Wakers::grow);
        }
        self.schedule(index);
    }

    /// Cancels one of the streams, if there is any.
    pub(crate) fn cancel_one(&mut self) -> Option<Tag> {
        let (index, _) = self.slots.iter().next()?;
        Some(self.remove(index))
    }

    /// Lines up the streams that have been woken. One that wakes itself waits for the next round.
    pub(crate) fn begin_round(&mut self) {
        let mut woken = take(&mut self.woken);
        match &mut self.wakers {
            _ if self.slots.is_empty() => {}
            Some(wakers) => wakers.collect(&mut woken),
            None => woken.push(0),
        }
        woken.drain(..).for_each(|index| self.schedule(index));
        self.woken = woken;
    }

    /// Has `task` woken when a stream is, unless it polls again anyway. Call it to end a poll.
    #[inline(always)]
    pub(crate) fn listen<S>(&mut self, task: &Waker, out: &Demand<S>) {
        let waits = !self.slots.is_empty() && !out.is_spent();
        if let Some(wakers) = &mut self.wakers {
            wakers.listen(waits.then_some(task));
        }
    }

    /// Whether a stream is waiting for demand.
    pub(crate) fn has_ready(&self) -> bool {
        !self.ready.order.is_empty()
    }

    /// Whether every stream is waiting for something other than demand.
    pub(crate) fn are_at_rest(&self) -> bool {
        !self.has_ready() && self.wakers.as_ref().is_none_or(Wakers::are_silent)
    }

    /// Shares out the demand, and then polls without any the streams that are still owed a poll.
    /// It stops early for a stream that ends. `receipt` makes the receipt of each emitted item.
    #[inline(always)]
    pub(crate) fn serve<R, S: Accept<Q::Item, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
    ) -> Option<(Tag, Outcome)> {
        while out.budget() > 0 {
            let index = self.next(out.room() > 0)?;
            let (stream, tag) = &mut self.slots[index];
            let waker = self.wakers.as_ref().map_or(cx.waker(), |w| w.get(index));
            let cx = &mut Context::from_waker(waker);
            let progress = out.relay(stream, cx, |item, own, permit| {
                permit.emit(item, receipt(own, tag));
                ControlFlow::Continue(())
            });
            match progress {
                Progress::Done(outcome) => return Some((self.remove(index), outcome)),
                _ if out.budget() == 0 => self.schedule(index),
                Progress::Full => self.ready.push(index),
                // It may have something to do when demand returns, such as starting a timeout.
                Progress::Pending if out.room() == 0 => self.ready.push(index),
                Progress::Pending => self.ready.remove(index),
            }
        }
        None
    }

    #[inline]
    fn next(&mut self, has_demand: bool) -> Option<usize> {
        if has_demand {
            return self.ready.pop();
        }
        std::iter::from_fn(|| self.owed.pop()).find(|&index| self.ready.has[index])
    }

    fn schedule(&mut self, index: usize) {
        if self.slots.contains(index) {
            self.ready.push(index);
            self.owed.push(index);
        }
    }

    fn remove(&mut self, index: usize) -> Tag {
        self.ready.remove(index);
        self.slots.remove(index).1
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
