//! What lies under an edge's lock, and the rules that keep it true.

use std::task::Waker;

use super::store::{Entry, Place, Store};
use super::waiters::Waiters;
use crate::ledger::Counts;
use crate::observe::{Probe, Stopwatch};
use crate::policy::Overflow;
use crate::sync::Wakeups;
use crate::{Name, Outcome, Reason};

pub(super) struct State<S> {
    pub(super) name: Name,
    pub(super) store: S,
    pub(super) counts: Counts,
    pub(super) probe: Probe,
    pub(super) stopwatch: Stopwatch,
    /// Set once no more items are let in. The consumer gets it after the last stored item.
    pub(super) closed: Option<Outcome>,
    pub(super) open_writers: usize,
    /// What the producers that have ended leave for when the last one has.
    pub(super) outcome_so_far: Outcome,
    /// Woken by the close, and by an item if it `found_nothing`.
    pub(super) consumer: Option<Waker>,
    pub(super) found_nothing: bool,
    /// It found nothing, and had demand.
    pub(super) starved: bool,
    /// For each lane.
    pub(super) waiters: Vec<Waiters>,
    /// For each task that writes here, so that the close reaches it even while it is idle.
    pub(super) writers: Vec<Option<Waker>>,
}

/// What became of an item that the edge took charge of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Admission {
    Stored,
    /// It is stored, and an older one is discarded.
    Displaced(Reason),
    /// It is discarded.
    Refused(Reason),
}

impl<S: Store> State<S> {
    pub(super) fn new(name: Name, store: S, lanes: usize, writers: usize) -> Self {
        Self {
            name,
            store,
            counts: Counts::default(),
            probe: Probe::default(),
            stopwatch: Stopwatch::default(),
            closed: (writers == 0).then_some(Ok(())),
            open_writers: writers,
            outcome_so_far: Ok(()),
            consumer: None,
            found_nothing: false,
            starved: false,
            waiters: (0..lanes.max(1)).map(|_| Waiters::default()).collect(),
            writers: vec![None; writers],
        }
    }

    /// Takes charge of an item that is not going to wait, and counts it. Whatever is discarded
    /// goes to `discard`.
    #[inline(always)]
    pub(super) fn admit(
        &mut self,
        policy: Overflow,
        (lane, place): (usize, Place),
        (key, entry): (S::Key, Entry<S>),
        mut discard: impl FnMut(Entry<S>, Reason),
    ) -> Admission {
        match place {
            Place::Free(slot) => {
                self.store.insert(lane, slot, key, entry);
                self.counts.offered += 1;
                Admission::Stored
            }
            Place::Pending(slot) => {
                let older = self.store.update(slot, entry);
                self.counts.refuse(Reason::Superseded, 1);
                if let Some(older) = older {
                    discard(older, Reason::Superseded);
                }
                Admission::Displaced(Reason::Superseded)
            }
            Place::Full(slot) if policy == Overflow::DropOldest => {
                // One is enough, unless items are weighed.
                loop {
                    let oldest = self.store.evict(lane).expect("a full lane has an item");
                    self.counts.discarded.add(Reason::Overflow, 1);
                    discard(oldest, Reason::Overflow);
                    if S::CONFLATES || !matches!(self.store.place(lane, &key), Place::Full(_)) {
                        break;
                    }
                }
                self.store.insert(lane, slot, key, entry);
                self.counts.offered += 1;
                Admission::Displaced(Reason::Overflow)
            }
            Place::Full(_) | Place::TooLarge => {
                self.counts.refuse(policy.reason(), 1);
                discard(entry, policy.reason());
                Admission::Refused(policy.reason())
            }
        }
    }

    #[inline(always)]
    pub(super) fn set_starved(&mut self, starved: bool) {
        if self.starved != starved {
            self.stopwatch.lap(self.starved);
            self.starved = starved;
        }
    }

    /// Wakes the next producer that waits on `lane`, if there is room for it.
    #[inline(always)]
    pub(super) fn pass_on_room(&mut self, lane: usize, wakeups: &mut Wakeups) {
        if self.waiters[lane].len() > 0 {
            wakeups.add(self.waiters[lane].next(self.store.free(lane)));
        }
    }

    /// Lets no more items in, and wakes everyone. The first outcome stands.
    pub(super) fn close(&mut self, outcome: Outcome, wakeups: &mut Wakeups) {
        if self.closed.is_some() {
            return;
        }
        self.closed = Some(outcome);
        self.set_starved(false);
        wakeups.add(self.consumer.take());
        for writer in &mut self.writers {
            wakeups.add(writer.take());
        }
        for lane in &mut self.waiters {
            while let Some(waiter) = lane.next(usize::MAX) {
                wakeups.add(Some(waiter));
            }
        }
    }
}
