//! An item's way through [`MapAsync`](super::MapAsync): it waits for its turn and for a permit,
//! is in flight, and is then a result.

use std::task::Waker;

use dataflow_core::Accept;

use super::holdings::Holdings;
use super::in_flight::InFlight;
use super::limit::Limit;
use super::results::{Place, Results};
use super::turns::{Job, Turns};
use crate::resilience::CallPermit;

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
    pub(super) held: Holdings,
}

/// What is kept beside a future.
struct Ticket<R, Turn> {
    receipt: R,
    turn: Turn,
    place: Place,
    permit: Option<CallPermit>,
}

impl<T, R, C: Call<T>, K: Turns<T, R>> Calls<T, R, C, K> {
    pub(super) fn new(call: C, limit: Limit, turns: K, held: Holdings) -> Self {
        Self {
            call,
            limit,
            turns,
            parked: None,
            in_flight: InFlight::new(),
            results: Results::new(),
            woken: Vec::new(),
            is_conflated: false,
            held,
        }
    }

    /// How many more items it would take, given permits.
    #[inline(always)]
    fn space(&self) -> usize {
        if self.parked.is_some() || (self.turns.waiting() > 0 && self.is_conflated) {
            return 0;
        }
        self.limit.window - self.held.items
    }

    /// Behind a conflating edge the permit comes before the item, which would go stale if parked.
    #[inline(always)]
    fn lacks_permit(&self) -> bool {
        self.is_conflated && !self.limit.is_open()
    }

    /// Gets a permit if only that keeps it from taking an item, and says whether it got one.
    ///
    /// Call it only when upstream is `Full`. Two idle stages that share a limiter would
    /// otherwise pass its last permit back and forth for ever.
    #[inline]
    pub(super) fn make_room(&mut self, task: &Waker) -> bool {
        self.lacks_permit() && self.space() > 0 && self.limit.open(task)
    }

    /// Ends a poll.
    #[inline]
    pub(super) fn rest(&mut self, task: &Waker) {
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
        let finished = self.held.guard(|| {
            let future = self.call.call(job.item, &mut ticket.permit);
            self.in_flight.start(future, ticket)
        });
        match finished {
            Some((output, ticket)) => {
                let receipt = self.finish(ticket);
                self.results.push((output, receipt));
            }
            None => self.results.reserve(),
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
            if let Some((output, ticket)) = self.held.guard(|| self.in_flight.resume(slot)) {
                let (place, receipt) = (ticket.place, self.finish(ticket));
                self.results.fill(place, (output, receipt));
            }
        }
        self.woken = woken;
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

/// The calls as upstream sees them during one poll.
pub(super) struct Intake<'a, T, R, C: Call<T>, K: Turns<T, R>> {
    pub(super) calls: &'a mut Calls<T, R, C, K>,
    pub(super) task: &'a Waker,
}

impl<T, R, C: Call<T>, K: Turns<T, R>> Accept<T, R> for Intake<'_, T, R, C, K> {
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
        calls.held.items += 1;
        if let Some(job) = calls.held.guard(|| calls.turns.arrive(item, receipt)) {
            calls.start_or_park(job, self.task);
        }
    }
}
