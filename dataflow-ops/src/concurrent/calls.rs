//! An item's way through [`MapAsync`](super::MapAsync): it waits for its turn and for a permit,
//! is in flight, and is then a result.

use std::task::Waker;

use dataflow_core::{Accept, Receipt};

use super::in_flight::InFlight;
use super::limit::Limit;
use super::results::{Place, Results};
use super::turns::{Job, Turns};
use crate::resilience::CallPermit;
use crate::transform::Books;

/// Makes the future of an item, for [`MapAsync`](super::MapAsync). Every closure that returns a future is one.
pub trait Call<T> {
    /// What the future gives.
    type Output;
    /// The future.
    type Future: Future<Output = Self::Output>;

    /// Whether the future keeps the item beside a copy that it works on, for the plan.
    const KEEPS_ITEM: bool = false;

    /// Makes the future. Under a limiter there is a `permit`: take it to report on the call
    /// yourself. If it is left, it reports a success when the future is ready.
    fn call(&mut self, item: T, permit: &mut Option<CallPermit>) -> Self::Future;
}

impl<T, Fut: Future, F: FnMut(T) -> Fut> Call<T> for F {
    type Output = Fut::Output;
    type Future = Fut;

    #[inline(always)]
    fn call(&mut self, item: T, _: &mut Option<CallPermit>) -> Fut {
        self(item)
    }
}

/// Every item that has been taken and not emitted.
pub(super) struct Calls<T, R, C: Call<T>, K: Turns<T, R>> {
    pub(super) call: C,
    pub(super) limit: Limit,
    turns: K,
    /// Its turn has come, but its permit has not.
    parked: Option<Job<T, R, K::Turn>>,
    in_flight: InFlight<C::Future, Ticket<R, K::Turn>>,
    pub(super) results: Results<(C::Output, R)>,
    /// Empty between polls, and kept for its memory.
    woken: Vec<usize>,
    pub(super) is_conflated: bool,
    /// The last permit that was taken ahead of an item found none.
    asked_in_vain: bool,
    pub(super) skips_panics: bool,
    pub(super) books: Books,
}

/// What is kept beside a future.
struct Ticket<R, Turn> {
    receipt: R,
    turn: Turn,
    place: Place,
    permit: Option<CallPermit>,
}

impl<T, R: Receipt, C: Call<T>, K: Turns<T, R>> Calls<T, R, C, K> {
    pub(super) fn new(call: C, limit: Limit, turns: K, books: Books) -> Self {
        Self {
            call,
            limit,
            turns,
            parked: None,
            in_flight: InFlight::new(),
            results: Results::new(),
            woken: Vec::new(),
            is_conflated: false,
            asked_in_vain: false,
            skips_panics: false,
            books,
        }
    }

    /// How many more items it would take, given permits.
    #[inline(always)]
    fn space(&self) -> usize {
        if self.parked.is_some() || (self.turns.waiting() > 0 && self.is_conflated) {
            return 0;
        }
        self.limit.window - self.books.held - self.results.skipped
    }

    /// Behind a conflating edge the permit comes before the item, which would go stale if parked.
    /// Not once that has been in vain: `Full` is no promise of an item, and idle stages that share
    /// a limiter would pass its last permit back and forth for ever.
    #[inline(always)]
    fn lacks_permit(&self) -> bool {
        self.is_conflated && !self.asked_in_vain && !self.limit.is_open()
    }

    /// Gets a permit if only that keeps it from taking an item, and says whether it got one.
    #[inline]
    pub(super) fn make_room(&mut self, task: &Waker) -> bool {
        self.lacks_permit() && self.space() > 0 && self.limit.open(task)
    }

    /// Ends a poll, which was cut short if its budget `is_spent`.
    #[inline]
    pub(super) fn rest(&mut self, task: &Waker, is_spent: bool) {
        self.asked_in_vain |= self.limit.has_unused_permit() && !is_spent;
        self.limit.rest();
        self.in_flight.listen(task);
    }

    #[inline(always)]
    fn start(&mut self, job: Job<T, R, K::Turn>) {
        let mut ticket = Ticket {
            receipt: job.receipt,
            turn: job.turn,
            place: self.results.next_place(),
            permit: self.limit.take_permit(),
        };
        let slot = self.in_flight.vacant();
        let started = attempt(&mut self.books, self.skips_panics, || {
            let make = || self.call.call(job.item, &mut ticket.permit);
            self.in_flight.start(slot, make)
        });
        match started {
            Some(Some(output)) => {
                let receipt = self.finish(ticket);
                self.results.push((output, receipt));
            }
            Some(None) => {
                self.in_flight.keep(ticket);
                self.results.reserve();
            }
            None => self.skip(slot, ticket),
        }
    }

    #[inline(always)]
    fn start_or_park(&mut self, job: Job<T, R, K::Turn>, task: &Waker) -> bool {
        let is_open = self.limit.open(task);
        if is_open {
            self.start(job);
        } else {
            self.parked = Some(job);
        }
        is_open
    }

    /// Starts the items that were waiting, for as long as there are permits.
    #[inline]
    pub(super) fn start_due(&mut self, task: &Waker) {
        while let Some(job) = self.parked.take().or_else(|| self.turns.next_due())
            && self.start_or_park(job, task)
        {}
    }

    /// Polls each woken future once, so that one that keeps waking itself cannot hold the task.
    #[inline]
    pub(super) fn resume_woken(&mut self) {
        let mut woken = std::mem::take(&mut self.woken);
        self.in_flight.collect_woken(&mut woken);
        for slot in woken.drain(..) {
            if self.in_flight.is_occupied(slot) {
                self.resume(slot);
            }
        }
        self.woken = woken;
    }

    #[inline]
    fn resume(&mut self, slot: usize) {
        match attempt(&mut self.books, self.skips_panics, || {
            self.in_flight.poll(slot)
        }) {
            Some(Some(output)) => {
                let ticket = self.in_flight.release(slot);
                let (place, receipt) = (ticket.place, self.finish(ticket));
                self.results.fill(place, (output, receipt));
            }
            Some(None) => {}
            None => {
                let ticket = self.in_flight.release(slot);
                self.results.skip(ticket.place);
                self.skip(slot, ticket);
            }
        }
    }

    /// Ends a call that has panicked.
    #[cold]
    fn skip(&mut self, slot: usize, mut ticket: Ticket<R, K::Turn>) {
        self.in_flight.clear(slot);
        if let Some(permit) = ticket.permit.take() {
            permit.failure();
        }
        self.finish(ticket).settle();
    }

    #[inline(always)]
    fn finish(&mut self, ticket: Ticket<R, K::Turn>) -> R {
        if let Some(permit) = ticket.permit {
            permit.success();
        }
        self.turns.leave(ticket.turn);
        ticket.receipt
    }
}

/// Runs a call's own code, and gives `None` for a panic that is skipped.
#[inline(always)]
fn attempt<U>(books: &mut Books, skips_panics: bool, code: impl FnOnce() -> U) -> Option<U> {
    if skips_panics {
        books.catch(code)
    } else {
        Some(books.guard(code))
    }
}

/// The calls as upstream sees them during one poll.
pub(super) struct Intake<'a, T, R, C: Call<T>, K: Turns<T, R>> {
    pub(super) calls: &'a mut Calls<T, R, C, K>,
    pub(super) task: &'a Waker,
}

impl<T, R: Receipt, C: Call<T>, K: Turns<T, R>> Accept<T, R> for Intake<'_, T, R, C, K> {
    #[inline(always)]
    fn room(&self) -> usize {
        if self.calls.lacks_permit() {
            0
        } else {
            self.calls.space()
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        let calls = &mut *self.calls;
        calls.books.held += 1;
        calls.asked_in_vain = false;
        if let Some(job) = calls.books.guard(|| calls.turns.arrive(item, receipt)) {
            calls.start_or_park(job, self.task);
        }
    }
}
