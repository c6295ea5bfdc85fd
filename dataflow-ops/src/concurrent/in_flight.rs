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

    /// The slot for the next future. It stays vacant unless that is [kept](Self::keep).
    #[inline(always)]
    pub(super) fn vacant(&mut self) -> usize {
        self.free.last().copied().unwrap_or_else(|| self.grow())
    }

    /// Makes a future and polls it for the first time, in the vacant slot `index`.
    #[inline(always)]
    pub(super) fn start(&mut self, index: usize, make: impl FnOnce() -> F) -> Option<F::Output> {
        // With no check between storing and polling, one that is ready at once need not be stored.
        let (mut slot, waker) = (self.slots[index].future.as_mut(), self.wakers.get(index));
        slot.set(Some(make()));
        poll_in(slot, waker)
    }

    /// Keeps the future that was just started, and is not ready.
    #[inline(always)]
    pub(super) fn keep(&mut self, tag: Tag) {
        let index = self.free.pop().expect("it was started in a vacant slot");
        self.slots[index].tag = Some(tag);
    }

    /// Polls the future in slot `index`, and drops it if it is ready.
    #[inline(always)]
    pub(super) fn poll(&mut self, index: usize) -> Option<F::Output> {
        poll_in(self.slots[index].future.as_mut(), self.wakers.get(index))
    }

    /// Drops the future in slot `index`.
    #[inline(always)]
    pub(super) fn clear(&mut self, index: usize) {
        self.slots[index].future.set(None);
    }

    /// Whether slot `index` has a future that was kept. A late wake may find none.
    #[inline]
    pub(super) fn is_occupied(&self, index: usize) -> bool {
        self.slots[index].tag.is_some()
    }

    /// Frees the slot of a future that was kept.
    #[inline]
    pub(super) fn release(&mut self, index: usize) -> Tag {
        self.free.push(index);
        self.slots[index].tag.take().expect("it is occupied")
    }

    /// See [`Wakers::collect`].
    #[inline]
    pub(super) fn collect_woken(&mut self, woken: &mut Vec<usize>) {
        if self.has_futures() {
            self.wakers.collect(woken);
        }
    }

    /// Has `task` woken when a future is, if there is any.
    #[inline]
    pub(super) fn listen(&mut self, task: &Waker) {
        self.wakers.listen(self.has_futures().then_some(task));
    }

    #[inline]
    fn has_futures(&self) -> bool {
        self.free.len() < self.slots.len()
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

#[inline(always)]
fn poll_in<F: Future>(mut slot: Pin<&mut Option<F>>, waker: &Waker) -> Option<F::Output> {
    let future = slot.as_mut().as_pin_mut()?;
    let Poll::Ready(output) = future.poll(&mut Context::from_waker(waker)) else {
        return None;
    };
    slot.set(None);
    Some(output)
}
