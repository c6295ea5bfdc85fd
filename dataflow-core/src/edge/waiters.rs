use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::task::Waker;

/// A producer's place among a lane's [`Waiters`]. It is stale once the producer has been woken.
pub(super) type Ticket = Option<NonZeroU64>;

/// The producers waiting for room in one lane, oldest first.
///
/// Room wakes only the first. Whoever stops waiting, for any reason, wakes the next if room is
/// left, so a thousand senders do not stampede for one place and none is forgotten.
#[derive(Default)]
pub(super) struct Waiters {
    queue: VecDeque<(NonZeroU64, Waker)>,
    issued: u64,
}

impl Waiters {
    pub(super) fn join(&mut self, ticket: &mut Ticket, waker: &Waker) {
        if let Some(position) = self.position(*ticket) {
            return self.queue[position].1.clone_from(waker);
        }
        let number = NonZeroU64::MIN.saturating_add(self.issued);
        self.issued += 1;
        self.queue.push_back((number, waker.clone()));
        *ticket = Some(number);
    }

    #[inline]
    pub(super) fn leave(&mut self, ticket: &mut Ticket) {
        if let Some(position) = self.position(ticket.take()) {
            self.queue.remove(position);
        }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<Waker> {
        self.queue.pop_front().map(|(_, waker)| waker)
    }

    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    fn position(&self, ticket: Ticket) -> Option<usize> {
        self.queue
            .binary_search_by_key(&ticket?, |(number, _)| *number)
            .ok()
    }
}
