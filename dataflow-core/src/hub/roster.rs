//! Who has joined, who is asleep, and which keys would wake them.

use std::sync::Arc;
use std::task::Waker;

use slab::Slab;

use super::bits::Bits;
use super::occupant::Occupant;
use super::store::{Account, Form, Tenant};
use crate::Outcome;
use crate::sync::{Spawner, Wakeups, register};

pub(super) struct Roster<S: Form> {
    entries: Slab<Entry<S>>,
    asleep: Bits,
    /// For each slot.
    ignorers: Vec<Ignorers>,
    /// Entries that have a seat. One that was evicted while it emitted stays until it has reported.
    pub(super) seated: usize,
    pub(super) joined: u64,
    pub(super) refused: u64,
    pub(super) evicted: u64,
    /// The sum of those that have gone, and of what the feed could not store.
    pub(super) retired: Account,
    /// How the feed ended.
    pub(super) end: Option<Outcome>,
    /// The runtime on which to start the patrol for stalled subscribers, if that has stopped.
    pub(super) off_duty: Option<Spawner>,
    /// The address of the graph that feeds it.
    pub(super) graph: Option<usize>,
}

struct Entry<S: Form> {
    occupant: Arc<Occupant<S>>,
    waker: Option<Waker>,
}

/// The subscribers whose filters leave out one tenant of a slot.
#[derive(Default)]
pub(super) struct Ignorers {
    since: u64,
    subscribers: Bits,
}

impl<S: Form> Roster<S> {
    pub(super) fn new() -> Self {
        Self {
            entries: Slab::new(),
            asleep: Bits::default(),
            ignorers: Vec::new(),
            seated: 0,
            joined: 0,
            refused: 0,
            evicted: 0,
            retired: Account::default(),
            end: None,
            off_duty: None,
            graph: None,
        }
    }

    pub(super) fn next_number(&self) -> usize {
        self.entries.vacant_key()
    }

    pub(super) fn add(&mut self, occupant: Arc<Occupant<S>>) {
        let waker = None;
        self.entries.insert(Entry { occupant, waker });
        self.seated += 1;
        self.joined += 1;
    }

    pub(super) fn retire(&mut self, number: usize, account: &Account, wakeups: &mut Wakeups) {
        wakeups.add(self.entries.remove(number).waker);
        self.retired.add(account);
        self.asleep.remove(number);
        for slot in &mut self.ignorers {
            slot.subscribers.remove(number);
        }
    }

    pub(super) fn occupants(&self) -> Vec<Arc<Occupant<S>>> {
        let entries = self.entries.iter();
        entries.map(|(_, entry)| entry.occupant.clone()).collect()
    }

    pub(super) fn sleep(&mut self, number: usize, waker: &Waker) {
        register(&mut self.entries[number].waker, waker);
        self.asleep.insert(number);
    }

    pub(super) fn ignore(&mut self, number: usize, tenant: Tenant) {
        if tenant.slot >= self.ignorers.len() {
            self.ignorers.resize_with(tenant.slot + 1, Default::default);
        }
        let slot = &mut self.ignorers[tenant.slot];
        if slot.since < tenant.since {
            slot.since = tenant.since;
            slot.subscribers.clear();
        }
        if slot.since == tenant.since {
            slot.subscribers.insert(number);
        }
    }

    /// Wakes each sleeper that wants any of `keys`, or all of them if there is no such list.
    pub(super) fn rouse(
        &mut self,
        keys: Option<impl Iterator<Item = Tenant>>,
        wakeups: &mut Wakeups,
    ) {
        let nobody = Bits::default();
        let mut wake = |number: usize| wakeups.add(self.entries[number].waker.take());
        let Some(keys) = keys else {
            self.asleep.retain(&nobody, wake);
            return;
        };
        for tenant in keys {
            let slot = self.ignorers.get(tenant.slot);
            let current = slot.filter(|slot| slot.since == tenant.since);
            let ignorers = current.map_or(&nobody, |slot| &slot.subscribers);
            if !self.asleep.retain(ignorers, &mut wake) {
                break;
            }
        }
    }
}
