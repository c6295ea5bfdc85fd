//! What a hub's feed, herald and subscribers share.

use std::sync::atomic::Ordering::Relaxed;
use std::task::Waker;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::handle::HubSnapshot;
use super::occupant::Reading;
use super::roster::Roster;
use super::store::Form;
use super::{HAND, STAGING};
use crate::ledger::Gauge;
use crate::policy::Overflow;
use crate::sync::{AtomicU64, Mutex, RwLock, Wakeups};
use crate::{EdgeSnapshot, Name, Node, Outcome, Reason, Role};

pub(super) struct Terms {
    pub(super) name: Name,
    pub(super) subscribers: usize,
    pub(super) capacity: usize,
    pub(super) policy: Overflow,
    pub(super) patience: Option<Duration>,
}

pub(super) struct Shared<S: Form> {
    pub(super) terms: Terms,
    /// A writer that waits for it goes ahead of new readers, so they cannot starve the feed.
    pub(super) store: CachePadded<RwLock<S>>,
    /// The store's, for a subscriber to see that the copies in its hand may be stale.
    pub(super) position: CachePadded<AtomicU64>,
    pub(super) roster: Mutex<Roster<S>>,
    pub(super) herald: Mutex<Option<Waker>>,
}

impl<S: Form> Shared<S> {
    pub(super) fn new(terms: Terms) -> Self {
        Self {
            store: RwLock::new(S::new(terms.capacity)).into(),
            position: AtomicU64::new(0).into(),
            roster: Mutex::new(Roster::new()),
            herald: Mutex::new(None),
            terms,
        }
    }

    /// Writes a burst, and leaves what it displaces to be dropped outside the lock.
    #[inline]
    pub(super) fn write(&self, burst: &mut Vec<(S::Item, S::Place)>, displaced: &mut Vec<S::Item>) {
        let mut store = self.store.write();
        for (item, place) in burst.drain(..) {
            let older = store.write(place, item);
            displaced.extend(older.filter(|_| std::mem::needs_drop::<S::Item>()));
        }
        self.position.store(store.position(), Relaxed);
        drop(store);
        self.call_herald();
    }

    fn call_herald(&self) {
        let mut wakeups = Wakeups::default();
        wakeups.add(self.herald.lock().take());
    }

    /// Has every subscriber end with `outcome`, after what it has yet to take.
    pub(super) fn close(&self, outcome: &Outcome) {
        let mut roster = self.roster.lock();
        if roster.end.is_some() {
            return;
        }
        roster.end = Some(outcome.clone());
        let occupants = roster.occupants();
        drop(roster);
        for occupant in occupants {
            occupant.close(outcome);
        }
        self.call_herald();
    }

    /// `node` as the hub, or as one subscriber's side of it.
    pub(super) fn as_edge(&self, node: Node) -> Node {
        let node = node.with_role(Role::Edge {
            capacity: self.terms.capacity,
            policy: self.terms.policy,
            conflates: S::CONFLATES,
            max_bytes: None,
        });
        let drops = self.terms.policy != Overflow::Fail;
        let losses = [
            (Reason::Superseded, S::CONFLATES),
            (Reason::Overflow, drops),
            (Reason::Shed, self.terms.patience.is_some()),
        ];
        let possible = losses.into_iter().filter(|&(_, is_possible)| is_possible);
        possible.fold(node, |node, (reason, _)| node.losing(reason))
    }

    pub(super) fn describe(&self, node: Node) -> Node {
        let (capacity, subscribers) = (self.terms.capacity, self.terms.subscribers);
        let copies = subscribers.saturating_mul(HAND.min(capacity));
        let items = copies.saturating_add(capacity + STAGING);
        let mut node = self.as_edge(node).holding::<S::Item>(items);
        // Buffers can be half empty, and have a word or two beside each item.
        let spare = (items as u64).saturating_mul(size_of::<(S::Item, [u64; 4])>() as u64);
        let seats = subscribers as u64 * SEAT_BYTES;
        node.bytes = node.bytes.saturating_add(spare).saturating_add(seats);
        S::describe(node, capacity as u64, subscribers as u64)
    }

    pub(super) fn line(&self, name: Name, subscribers: usize, reading: Reading) -> EdgeSnapshot {
        EdgeSnapshot {
            name,
            capacity: self.terms.capacity.saturating_mul(subscribers.max(1)),
            policy: self.terms.policy,
            offered: reading.account.offered,
            delivered: reading.account.delivered,
            queued: reading.queued,
            queued_bytes: None,
            high_water: reading.account.high_water.max(reading.queued),
            discarded: reading.account.discarded,
            blocked: 0,
            starved: reading.queued == 0 && reading.is_waiting,
            timing: None,
        }
    }
}

/// More than a subscriber takes, whatever the keys.
const SEAT_BYTES: u64 = 2048;

/// The sum of its subscribers' ledgers.
impl<S: Form> Gauge for Shared<S> {
    fn read(&self) -> EdgeSnapshot {
        let roster = self.roster.lock();
        let (occupants, account) = (roster.occupants(), roster.retired);
        drop(roster);
        let mut sum = Reading {
            account,
            ..Reading::default()
        };
        for reading in occupants.iter().map(|occupant| occupant.read(self)) {
            sum.account.add(&reading.account);
            sum.queued += reading.queued;
            sum.is_waiting |= reading.is_waiting;
        }
        self.line(self.terms.name.clone(), occupants.len(), sum)
    }
}

/// Anything with a line among a snapshot's hubs.
pub(crate) trait Census: Send + Sync {
    fn census(&self) -> HubSnapshot;
}

impl<S: Form> Census for Shared<S> {
    fn census(&self) -> HubSnapshot {
        let store = self.store.read();
        let roster = self.roster.lock();
        HubSnapshot {
            name: self.terms.name.clone(),
            published: store.position(),
            held: store.held(),
            capacity: self.terms.capacity,
            subscribers: roster.seated,
            max_subscribers: self.terms.subscribers,
            joined: roster.joined,
            refused: roster.refused,
            evicted: roster.evicted,
        }
    }
}
