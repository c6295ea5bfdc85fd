//! Streams that come and go, merged into one demand.

use std::collections::VecDeque;
use std::mem::{replace, take};
use std::task::{Context, Waker};

use dataflow_core::{Accept, Demand, Outcome, Progress, Publisher};
use slab::Slab;

use super::inners::{Inners, pour};
use super::wakers::Wakers;

/// Any number of inner streams at once.
///
/// A stream that has nothing to do is in neither line, and costs nothing until it is woken.
pub struct Streams<Q, Tag> {
    /// The stream comes first, so that it is dropped before a receipt in its tag.
    slots: Slab<(Q, Tag)>,
    /// Streams that may have items. They get downstream's demand in turn.
    ready: Line,
    /// Those of them that are owed a poll even if there is no demand.
    owed: Line,
    wakers: Wakers,
    /// Empty between polls, and kept for its memory.
    woken: Vec<usize>,
}

impl<Q, Tag> Default for Streams<Q, Tag> {
    fn default() -> Self {
        Self {
            slots: Slab::new(),
            ready: Line::default(),
            owed: Line::default(),
            wakers: Wakers::default(),
            woken: Vec::new(),
        }
    }
}

impl<Q: Publisher, Tag> Inners<Q, Tag> for Streams<Q, Tag> {
    fn insert(&mut self, stream: Q, tag: Tag) -> &mut Q {
        let index = self.slots.insert((stream, tag));
        if index == self.ready.has.len() {
            self.ready.has.push(false);
            self.owed.has.push(false);
            self.wakers.grow();
        }
        self.schedule(index);
        &mut self.slots[index].0
    }

    fn cancel_one(&mut self) -> Option<Tag> {
        let (index, _) = self.slots.iter().next()?;
        Some(self.remove(index))
    }

    /// Lines up the streams that have been woken. One that wakes itself waits for the next round.
    fn begin_round(&mut self) {
        let mut woken = take(&mut self.woken);
        if !self.slots.is_empty() {
            self.wakers.collect(&mut woken);
        }
        woken.drain(..).for_each(|index| self.schedule(index));
        self.woken = woken;
    }

    #[inline(always)]
    fn serve<R, S: Accept<Q::Item, R>>(
        &mut self,
        _: &mut Context<'_>,
        out: &mut Demand<S>,
        receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
    ) -> Option<(Tag, Outcome)> {
        while out.budget() > 0 {
            let index = self.next(out.room() > 0)?;
            let cx = &mut Context::from_waker(self.wakers.get(index));
            let (stream, tag) = &mut self.slots[index];
            match pour(stream, tag, cx, out, &receipt) {
                Progress::Done(outcome) => return Some((self.remove(index), outcome)),
                _ if out.budget() == 0 => self.schedule(index),
                Progress::Full => self.ready.push(index),
                Progress::Pending => self.ready.remove(index),
            }
        }
        None
    }

    fn listen(&mut self, task: &Waker, polls_again: bool) {
        let waits = !self.slots.is_empty() && !polls_again;
        self.wakers.listen(waits.then_some(task));
    }

    fn has_ready(&self) -> bool {
        !self.ready.order.is_empty()
    }
}

impl<Q: Publisher, Tag> Streams<Q, Tag> {
    /// Whether every stream is waiting for something other than demand.
    pub(crate) fn are_at_rest(&self) -> bool {
        !self.has_ready() && self.wakers.are_silent()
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
