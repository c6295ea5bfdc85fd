//! The keys that one subscriber has yet to hear of.
//!
//! They wait in a queue that a key enters once and keeps its place in, so a hot key neither starves
//! the others nor is put back behind them. The value is read only when the key's turn comes.

use std::collections::VecDeque;
use std::hash::Hash;
use std::mem::replace;
use std::ops::Range;

use super::SCAN;
use super::latest::{Latest, Update};
use super::store::{Account, Form, Hand, Tenant, View};
use crate::Reason;

pub struct Pending {
    queue: VecDeque<u32>,
    seen: Vec<Seen>,
    /// All up to here is accounted for, once `sweep` is empty.
    position: u64,
    /// The slots still to look at, after falling behind the log.
    sweep: Range<usize>,
    /// The slots that there were when it joined.
    snapshot: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    writes: u64,
    /// The `since` of a tenant that the subscriber does not want.
    ignored: u64,
    is_queued: bool,
}

impl Pending {
    /// Accounts for the writes to `slot` that it has not seen.
    #[inline(always)]
    fn look_at<K, V>(&mut self, store: &Latest<K, V>, slot: usize, account: &mut Account) {
        let (mark, seen) = (store.marks[slot], &mut self.seen[slot]);
        let before = replace(&mut seen.writes, mark.writes);
        let writes = if before == 0 && slot < self.snapshot {
            // What came before it joined is no part of its ledger.
            u64::from(matches!(store.slots[slot], Update::Set(..)))
        } else {
            mark.writes - before
        };
        account.offered += writes;
        if seen.ignored == mark.since {
            account.discarded.add(Reason::Filtered, writes);
        } else if writes > 0 {
            let was_queued = replace(&mut seen.is_queued, true);
            let superseded = writes - u64::from(!was_queued);
            account.discarded.add(Reason::Superseded, superseded);
            if !was_queued {
                self.queue.push_back(slot as u32);
            }
        }
    }
}

impl<K, V> View<Latest<K, V>> for Pending
where
    K: Clone + Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    fn new(store: &Latest<K, V>) -> Self {
        Self {
            queue: VecDeque::new(),
            seen: Vec::new(),
            position: store.position(),
            sweep: 0..store.slots.len(),
            snapshot: store.slots.len(),
        }
    }

    fn catch_up(&mut self, store: &Latest<K, V>, position: u64, account: &mut Account) -> bool {
        self.seen.resize(store.slots.len(), Seen::default());
        if self.sweep.is_empty() {
            match store.log_since(self.position, store.slots.len()) {
                Some(log) => log.take(SCAN).for_each(|slot| {
                    self.look_at(store, slot, account);
                    self.position += 1;
                }),
                None => (self.position, self.sweep) = (store.position(), 0..store.slots.len()),
            }
        }
        let end = self.sweep.end.min(self.sweep.start + SCAN);
        for slot in replace(&mut self.sweep.start, end)..end {
            self.look_at(store, slot, account);
        }
        self.sweep.is_empty() && self.position >= position
    }

    #[inline]
    fn queued(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    fn take(
        &mut self,
        store: &Latest<K, V>,
        wanted: usize,
        hand: &mut Hand<Update<K, V>>,
        account: &mut Account,
    ) {
        for _ in 0..wanted.min(self.queue.len()) {
            let slot = self.queue[0] as usize;
            self.look_at(store, slot, account);
            let tenant = store.tenant(slot);
            if self.seen[slot].ignored == tenant.since {
                account.discarded.add(Reason::Filtered, 1);
            } else {
                hand.push_back((tenant, store.slots[slot].clone()));
            }
            // Only now, so that a `clone` that panics leaves the ledger whole.
            self.queue.pop_front();
            self.seen[slot].is_queued = false;
        }
    }

    fn give_back(&mut self, Tenant { slot, .. }: Tenant, account: &mut Account) {
        if replace(&mut self.seen[slot].is_queued, true) {
            account.discarded.add(Reason::Superseded, 1);
        } else {
            self.queue.push_front(slot as u32);
        }
    }

    fn ignore(&mut self, tenant: Tenant) {
        self.seen[tenant.slot].ignored = tenant.since;
    }
}
