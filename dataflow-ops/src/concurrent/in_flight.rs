//! Futures in flight, in pinned slots that are made as they are needed and then used again.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::wakers::Wakers;

/// Futures, each with a tag that comes back with its output.
pub(super) struct InFlight<F, Tag> {
    slots: Vec<Slot<F, Tag>>,
    /// A stack, so that futures that are ready at once all pass through one warm slot.
    free: Vec<usize>,
    wakers: Wakers,
}

struct Slot<F, Tag> {
    future: Pin<Box<Option<F>>>,
    tag: Option<Tag>,
}

impl<F: Future, Tag> InFlight<F, Tag> {
    pub(super) fn new() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            wakers: Wakers::default(),
        }
    }

    /// Polls `future` for the first time, and keeps it unless it is ready.
    #[inline(always)]
    pub(super) fn start(&mut self, future: F, tag: Tag) -> Option<(F::Output, Tag)> {
        let index = self.free.last().copied().unwrap_or_else(|| self.grow());
        let slot = &mut self.slots[index];
        slot.future.set(Some(future));
        if let Some(output) = slot.poll(self.wakers.get(index)) {
            return Some((output, tag));
        }
        slot.tag = Some(tag);
        self.free.pop();
        None
    }

    /// See [`Wakers::collect`].
    #[inline]
    pub(super) fn collect_woken(&mut self, woken: &mut Vec<usize>) {
        self.wakers.collect(woken);
    }

    /// Polls the future in slot `index`, if there is one.
    #[inline]
    pub(super) fn resume(&mut self, index: usize) -> Option<(F::Output, Tag)> {
        let slot = &mut self.slots[index];
        let output = slot.poll(self.wakers.get(index))?;
        self.free.push(index);
        Some(output).zip(slot.tag.take())
    }

    /// Has `task` woken when a future is, if there is any.
    #[inline]
    pub(super) fn listen(&mut self, task: &Waker) {
        let in_flight = self.free.len() < self.slots.len();
        self.wakers.listen(in_flight.then_some(task));
    }

    #[cold]
    fn grow(&mut self) -> usize {
        let index = self.slots.len();
        self.slots.push(Slot {
            future: Box::pin(None),
            tag: None,
        });
        self.free.push(index);
        self.wakers.grow();
        index
    }
}

impl<F: Future, Tag> Slot<F, Tag> {
    #[inline(always)]
    fn poll(&mut self, waker: &Waker) -> Option<F::Output> {
        let future = self.future.as_mut().as_pin_mut()?;
        let Poll::Ready(output) = future.poll(&mut Context::from_waker(waker)) else {
            return None;
        };
        self.future.set(None);
        Some(output)
    }
}
