//! The edge itself, and the operations of its consumer and its inlets: each one critical section.

use std::mem::needs_drop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;

use crossbeam_utils::CachePadded;
use scopeguard::ScopeGuard;
use smallvec::SmallVec;
use tokio::time::Instant;

use super::ends::{AnyEdge, Bounds, Fetched, Port, Waiter};
use super::hand::Hand;
use super::inlet::Offer;
use super::port::TaskPort;
use super::state::{Admission, State};
use super::store::{Entry, Place, Store};
use super::waiters::{Ticket, Waiters};
use crate::ledger::{Counts, Gauge, Hook, dispose};
use crate::observe::Glance;
use crate::policy::Overflow;
use crate::sync::{AtomicUsize, QuickLock, Wakeups, register};
use crate::{EdgeSnapshot, Error, ErrorKind, Level, Name, Outcome, Reason, Waits};

/// An edge as its ends hold it. The user's closures go when the last end does, and with them
/// whatever they own, such as an inlet.
pub(super) struct Shared<S: Store> {
    core: Arc<Core<S>>,
    pub(super) keyer: S::Keyer,
    pub(super) hook: Option<Hook<S::Item>>,
}

/// The part that the ledger keeps.
pub(super) struct Core<S> {
    pub(super) bounds: Bounds,
    pub(super) state: CachePadded<QuickLock<State<S>>>,
    /// Items that the consumer has taken and is not yet emitting. It raises this under the lock
    /// and lowers it without.
    in_hand: CachePadded<AtomicUsize>,
}

impl<S: Store> std::ops::Deref for Shared<S> {
    type Target = Core<S>;

    #[inline(always)]
    fn deref(&self) -> &Core<S> {
        &self.core
    }
}

impl<S: Store> Shared<S> {
    pub(super) fn new(
        bounds: Bounds,
        state: State<S>,
        keyer: S::Keyer,
        hook: Option<Hook<S::Item>>,
    ) -> Self {
        let core = Arc::new(Core {
            bounds,
            state: CachePadded::new(QuickLock::new(state)),
            in_hand: CachePadded::new(AtomicUsize::new(0)),
        });
        Self { core, keyer, hook }
    }

    /// Whether discarded items need disposal. Plain data with nobody to tell does not.
    #[inline(always)]
    pub(super) fn disposes(&self) -> bool {
        needs_drop::<Entry<S>>() || size_of::<S::Receipt>() > 0 || self.hook.is_some()
    }

    /// Follows every write, given what became of its last item.
    #[inline(always)]
    pub(super) fn after_write(&self, state: &mut State<S>, last: Admission, wakeups: &mut Wakeups) {
        if last == Admission::Refused(Reason::Failed) {
            self.overflow(state, wakeups);
        }
        let stored = state.store.len();
        if state.found_nothing && stored > 0 {
            state.found_nothing = false;
            state.set_starved(false);
            wakeups.add(state.consumer.take());
        }
        let removed = || self.removed(&state.counts);
        if last == Admission::Displaced(Reason::Overflow) {
            state.probe.left(removed);
        }
        if stored > 0 {
            state.probe.arrived(|| removed() + stored as u64);
        }
        // Reading the consumer's count costs a cache miss, so only when it could matter.
        if stored + state.store.lent() > state.counts.high_water {
            let lent = state.store.lent().min(self.in_hand.load(Relaxed));
            state.counts.high_water = state.counts.high_water.max(stored + lent);
        }
    }

    /// Items that were stored and have been taken or evicted.
    #[inline]
    fn removed(&self, counts: &Counts) -> u64 {
        match self.bounds.policy {
            Overflow::DropOldest => counts.taken + counts.discarded[Reason::Overflow],
            _ => counts.taken,
        }
    }

    #[cold]
    fn overflow(&self, state: &mut State<S>, wakeups: &mut Wakeups) {
        let places = self.bounds.lane_capacity;
        let cause = match (self.bounds.lane_bytes, self.bounds.policy) {
            (None, _) => format!("all {places} places were taken"),
            (Some(bytes), Overflow::Wait) => format!("an item is larger than its {bytes} bytes"),
            (Some(bytes), _) => {
                format!("an item did not fit its {places} places and {bytes} bytes")
            }
        };
        state.close(
            Err(Error::new(&state.name, ErrorKind::Overflow, cause)),
            wakeups,
        );
    }

    pub(super) fn dispose_cancelled(&self, entries: impl IntoIterator<Item = Entry<S>>) {
        let cancelled = entries.into_iter().map(|entry| (entry, Reason::Cancelled));
        dispose(self.hook.as_ref(), cancelled);
    }
}

impl<S: Store> AnyEdge<S::Item, S::Receipt> for Shared<S> {
    fn rename(&self, name: Name) {
        self.state.lock().name = name;
    }

    fn gauge(&self) -> Arc<dyn Gauge> {
        self.core.clone()
    }

    fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    fn port(self: Arc<Self>, writer: usize) -> Box<dyn Port<S::Item, S::Receipt>> {
        Box::new(TaskPort::new(self, writer))
    }

    fn offer(&self, slot: &mut Option<Entry<S>>, waiter: Option<Waiter>) -> Option<Offer<()>> {
        let key = S::key(
            &self.keyer,
            &slot.as_ref().expect("there is an item to offer").0,
        );
        let policy = self.bounds.policy;
        let mut discarded = SmallVec::<[_; 1]>::new();
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        if state.closed.is_some() {
            state.counts.refuse(Reason::Rejected, 1);
            return Some(Offer::Closed(()));
        }
        let place = state.store.place(0, &key);
        let overdue = waiter.as_ref().is_some_and(|waiter| waiter.overdue);
        let ticket = waiter.as_ref().and_then(|waiter| *waiter.ticket);
        let has_place = match place {
            Place::Free(_) => state.waiters[0].has_turn(ticket, state.store.free(0)),
            Place::Full(_) => false,
            Place::Pending(_) | Place::TooLarge => true,
        };
        match (place, policy) {
            _ if !has_place && policy.holds_back(overdue) => {
                let waiter = waiter?;
                state.waiters[0].join(waiter.ticket, waiter.waker);
                return None;
            }
            // A sender can be told of an item that will never fit, so the stream need not fail.
            (Place::Full(_) | Place::TooLarge, Overflow::Reject | Overflow::Wait) => {
                state.counts.refuse(Reason::Rejected, 1);
                return Some(Offer::Rejected(()));
            }
            _ => {}
        }

        let entry = slot.take().expect("there is an item to offer");
        let mut state =
            scopeguard::guard(state, |mut state| state.counts.refuse(Reason::Failed, 1));
        let admission = state.admit(policy, (0, place), (key, entry), |entry, reason| {
            if self.disposes() {
                discarded.push((entry, reason));
            }
        });
        let mut state = ScopeGuard::into_inner(state);
        if let Some(waiter) = waiter {
            state.waiters[0].leave(waiter.ticket);
            state.pass_on_room(0, &mut wakeups);
        }
        self.after_write(&mut state, admission, &mut wakeups);
        drop(state);
        wakeups.send();
        if !discarded.is_empty() {
            dispose(self.hook.as_ref(), discarded.drain(..));
        }
        Some(match admission {
            Admission::Stored => Offer::Queued,
            Admission::Displaced(reason) => Offer::Displaced(reason),
            Admission::Refused(reason) => Offer::Discarded(reason),
        })
    }

    fn withdraw(&self, ticket: &mut Ticket, handed_back: bool) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        state.counts.refuse(Reason::Rejected, handed_back.into());
        state.waiters[0].leave(ticket);
        state.pass_on_room(0, &mut wakeups);
    }

    fn fetch(&self, hand: &mut Hand<Entry<S>>, wanted: usize, waker: &Waker) -> Fetched {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        let lane = state.store.reclaim(hand.len());
        let mut in_hand = hand.len();
        if hand.is_empty() && wanted > 0 {
            hand.refill(|buffer| state.store.take(wanted, buffer));
            state.counts.taken += hand.len() as u64;
            // The consumer holds a permit for the first, so that one is as good as delivered.
            in_hand = hand.len().saturating_sub(1);
        }
        self.note_hand(in_hand);
        let State { probe, counts, .. } = &mut *state;
        probe.left(|| self.removed(counts) - hand.len().saturating_sub(wanted.min(1)) as u64);
        state.pass_on_room(lane, &mut wakeups);

        let empty = hand.is_empty() && state.store.len() == 0;
        match &state.closed {
            Some(outcome) if empty => Fetched::Done(outcome.clone()),
            Some(Err(error)) => Fetched::ItemsThen(error.clone()),
            Some(Ok(())) => Fetched::Items,
            None => {
                if wanted == 0 || empty {
                    register(&mut state.consumer, waker);
                    state.found_nothing = empty;
                    state.set_starved(empty && wanted > 0);
                }
                if empty {
                    Fetched::Nothing
                } else {
                    Fetched::Items
                }
            }
        }
    }

    #[inline]
    fn note_hand(&self, in_hand: usize) {
        self.in_hand.store(in_hand, Relaxed);
    }

    fn close(&self, outcome: Outcome) {
        let mut wakeups = Wakeups::default();
        self.state.lock().close(outcome, &mut wakeups);
    }

    fn cancel(&self, mut hand: Vec<Entry<S>>) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        state.consumer = None;
        state.close(Ok(()), &mut wakeups);
        state.counts.taken -= hand.len() as u64;
        self.note_hand(0);
        let keys = state.store.clear(&mut hand);
        state
            .counts
            .discarded
            .add(Reason::Cancelled, hand.len() as u64);
        drop(state);
        drop((wakeups, keys));
        self.dispose_cancelled(hand);
    }
}

impl<S: Store> Gauge for Core<S> {
    fn level(&self) -> Level {
        let state = self.state.lock();
        Level {
            queued: state.store.len() + self.in_hand.load(Relaxed),
            places_by_weight: self.bounds.places_of(state.store.bytes()),
            capacity: self.bounds.capacity(),
            offered: state.counts.offered,
        }
    }

    fn sample(&self, now: Instant, waits: &mut Waits) -> Option<Glance> {
        let mut state = self.state.lock();
        let is_empty = state.store.len() + self.in_hand.load(Relaxed) == 0;
        let is_starved = state.starved;
        Some(Glance {
            blocked: state.waiters.iter().any(|lane| lane.len() > 0).into(),
            starved: state.stopwatch.restart(is_starved),
            oldest: state.probe.tend(is_empty, now, waits),
        })
    }

    fn read(&self) -> EdgeSnapshot {
        let state = self.state.lock();
        let in_hand = self.in_hand.load(Relaxed);
        EdgeSnapshot {
            name: state.name.clone(),
            capacity: self.bounds.capacity(),
            policy: self.bounds.policy,
            offered: state.counts.offered,
            delivered: state.counts.taken - in_hand as u64,
            queued: state.store.len() + in_hand,
            queued_bytes: state.store.bytes(),
            high_water: state.counts.high_water,
            discarded: state.counts.discarded,
            blocked: state.waiters.iter().map(Waiters::len).sum(),
            starved: state.starved,
            timing: None,
        }
    }
}
