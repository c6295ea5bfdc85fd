use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::task::Waker;

/// A producer's place among a lane's [`Waiters`], from when it joins until it leaves.
pub(super) type Ticket = Option<NonZeroU64>;

/// The producers waiting for room in one lane, oldest first.
///
/// No more are woken than there are free places, so a thousand senders do not stampede for one.
/// Whoever stops waiting, for any reason, wakes the next if room is left, so none is forgotten.
#[derive(Default)]
pub(super) struct Waiters {
    asleep: VecDeque<(NonZeroU64, Waker)>,
    /// Those that have been woken, and have yet to join again or leave.
    awake: usize,
    issued: u64,
}

impl Waiters {
    /// Whether one who finds `free` places may take one without passing another.
    #[inline]
    pub(super) fn has_turn(&self, ticket: Ticket, free: usize) -> bool {
        match ticket {
            None => self.asleep.is_empty() && self.awake < free,
            Some(number) => self.find(number).is_err(),
        }
    }

    /// One that was woken in vain keeps its place.
    pub(super) fn join(&mut self, ticket: &mut Ticket, waker: &Waker) {
        let number = *ticket.get_or_insert_with(|| {
            (self.issued, self.awake) = (self.issued + 1, self.awake + 1);
            NonZeroU64::MIN.saturating_add(self.issued)
        });
        match self.find(number) {
            Ok(position) => self.asleep[position].1.clone_from(waker),
            Err(position) => {
                self.awake -= 1;
                self.asleep.insert(position, (number, waker.clone()));
            }
        }
    }

    #[inline]
    pub(super) fn leave(&mut self, ticket: &mut Ticket) {
        match ticket.take().map(|number| self.find(number)) {
            Some(Ok(position)) => drop(self.asleep.remove(position)),
            Some(Err(_)) => self.awake -= 1,
            None => {}
        }
    }

    /// The next to wake, unless those that are awake already could use all `free` places.
    #[inline]
    pub(super) fn next(&mut self, free: usize) -> Option<Waker> {
        let (_, waker) = self.asleep.pop_front_if(|_| self.awake < free)?;
        self.awake += 1;
        Some(waker)
    }

    pub(super) fn len(&self) -> usize {
        self.asleep.len()
    }

    fn find(&self, number: NonZeroU64) -> Result<usize, usize> {
        self.asleep
            .binary_search_by_key(&number, |&(number, _)| number)
    }
}
