//! What lies under an edge's lock, and the rules that keep it true.

use std::task::Waker;

use scopeguard::ScopeGuard;

use super::store::{Entry, Put, Store};
use super::waiters::Waiters;
use crate::ledger::Counts;
use crate::policy::Overflow;
use crate::sync::Wakeups;
use crate::{Name, Outcome, Reason};

pub(super) struct State<S> {
    pub(super) name: Name,
    pub(super) store: S,
    pub(super) counts: Counts,
    /// Set once no more items are let in. The consumer gets it after the last stored item.
    pub(super) closed: Option<Outcome>,
    pub(super) open_writers: usize,
    /// Woken by the close, and by an item if `starved`.
    pub(super) consumer: Option<Waker>,
    pub(super) starved: bool,
    /// For each lane.
    pub(super) waiters: Vec<Waiters>,
    /// For each task that writes here, so that the close reaches it even while it is idle.
    pub(super) writers: Vec<Option<Waker>>,
}

/// What became of an item at the edge. It has been counted, unless it is `Blocked`.
pub(super) enum Admission<S: Store> {
    Stored,
    Merged,
    /// It is stored, and this older one is discarded.
    Displaced(Entry<S>, Reason),
    /// It is discarded.
    Refused(Entry<S>, Reason),
    /// It has to wait for room.
    Blocked(S::Key, Entry<S>),
}

impl<S: Store> State<S> {
    pub(super) fn new(name: Name, store: S, lanes: usize, writers: usize) -> Self {
        Self {
            name,
            store,
            counts: Counts::default(),
            closed: (writers == 0).then_some(Ok(())),
            open_writers: writers,
            consumer: None,
            starved: false,
            waiters: (0..lanes.max(1)).map(|_| Waiters::default()).collect(),
            writers: vec![None; writers],
        }
    }

    /// Applies the edge's policy to one item. With `overdue`, it has waited long enough.
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        policy: Overflow,
        overdue: bool,
        lane: usize,
        key: S::Key,
        entry: Entry<S>,
    ) -> Admission<S> {
        // An item that panics a merge function, or a key's `Eq`, has failed.
        let failed = scopeguard::guard(&mut self.counts, |counts| counts.refuse(Reason::Failed, 1));
        let admission = match self.store.put(lane, key, entry) {
            Put::Stored => Admission::Stored,
            Put::Merged => Admission::Merged,
            Put::Replaced(older) => Admission::Displaced(older, Reason::Superseded),
            Put::Full(key, entry) => match policy {
                Overflow::WaitThenShed(_) if overdue => Admission::Refused(entry, Reason::Shed),
                Overflow::Wait | Overflow::WaitThenShed(_) => Admission::Blocked(key, entry),
                Overflow::DropNewest => Admission::Refused(entry, Reason::Overflow),
                Overflow::Reject => Admission::Refused(entry, Reason::Rejected),
                Overflow::Fail => Admission::Refused(entry, Reason::Failed),
                Overflow::DropOldest => {
                    let oldest = self.store.evict(lane).expect("a full lane has an item");
                    self.store.put(lane, key, entry);
                    Admission::Displaced(oldest, Reason::Overflow)
                }
            },
        };
        let counts = ScopeGuard::into_inner(failed);
        match &admission {
            Admission::Stored => counts.offered += 1,
            Admission::Merged => counts.refuse(Reason::Superseded, 1),
            Admission::Displaced(_, reason) | Admission::Refused(_, reason) => {
                counts.refuse(*reason, 1);
            }
            Admission::Blocked(..) => {}
        }
        admission
    }

    /// Wakes the next producer that waits on `lane`, if there is room for it.
    #[inline]
    pub(super) fn pass_on_room(&mut self, lane: usize, wakeups: &mut Wakeups) {
        if self.waiters[lane].len() > 0 && self.store.free(lane) > 0 {
            wakeups.add(self.waiters[lane].next());
        }
    }

    /// Lets no more items in, and wakes everyone. The first outcome stands.
    pub(super) fn close(&mut self, outcome: Outcome, wakeups: &mut Wakeups) {
        if self.closed.is_some() {
            return;
        }
        self.closed = Some(outcome);
        self.starved = false;
        wakeups.add(self.consumer.take());
        for writer in &mut self.writers {
            wakeups.add(writer.take());
        }
        for lane in &mut self.waiters {
            while let Some(waiter) = lane.next() {
                wakeups.add(Some(waiter));
            }
        }
    }
}
