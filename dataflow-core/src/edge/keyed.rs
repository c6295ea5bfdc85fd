//! One pending value for each key, served in the order in which the keys became pending, so that
//! a hot key cannot starve a quiet one. A delivered key leaves nothing behind.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::mem::replace;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::store::{Burst, Put, Store};
use crate::Receipt;

/// A key with its hash, which the producer has worked out before taking the lock.
pub(super) struct Hashed<K> {
    hash: u64,
    key: K,
}

/// What becomes of a pending value when a newer one of its key arrives.
pub(super) trait Update<T>: Send + 'static {
    fn update<K, R: Receipt>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Put<K, (T, R)>;
}

pub(super) struct Replace;

impl<T> Update<T> for Replace {
    #[inline(always)]
    fn update<K, R>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Put<K, (T, R)> {
        Put::Replaced(replace(pending, newer))
    }
}

pub(super) struct Merge<F>(pub(super) F);

impl<T, F: FnMut(&mut T, T) + Send + 'static> Update<T> for Merge<F> {
    #[inline(always)]
    fn update<K, R: Receipt>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Put<K, (T, R)> {
        (self.0)(&mut pending.0, newer.0);
        pending.1.join(newer.1);
        Put::Merged
    }
}

pub(super) struct Keyed<K, T, R, F, U> {
    pending: VecDeque<(Hashed<K>, (T, R))>,
    /// Each pending key's ticket. Tickets are given out in order and wrap around, so a key's
    /// position in `pending` is its ticket less `served`.
    tickets: HashTable<u32>,
    served: u32,
    capacity: usize,
    update: U,
    key_of: PhantomData<F>,
}

impl<K, T, R, F, U> Keyed<K, T, R, F, U> {
    pub(super) fn new(capacity: usize, update: U) -> Self {
        Self {
            pending: VecDeque::new(),
            tickets: HashTable::new(),
            served: 0,
            capacity,
            update,
            key_of: PhantomData,
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<(T, R)> {
        let (key, entry) = self.pending.pop_front()?;
        if let Ok(ticket) = self.tickets.find_entry(key.hash, |&t| t == self.served) {
            ticket.remove();
        }
        self.served = self.served.wrapping_add(1);
        Some(entry)
    }
}

impl<K, T, R, F, U> Store for Keyed<K, T, R, F, U>
where
    K: Hash + Eq + Send + 'static,
    T: Send + 'static,
    R: Receipt + Send + 'static,
    F: Fn(&T) -> K + Send + Sync + 'static,
    U: Update<T>,
{
    type Item = T;
    type Receipt = R;
    type Key = Hashed<K>;
    type Keyer = (F, RandomState);

    const CONFLATES: bool = true;

    #[inline(always)]
    fn key((key_of, hasher): &Self::Keyer, item: &T) -> Hashed<K> {
        let key = key_of(item);
        let hash = hasher.hash_one(&key);
        Hashed { hash, key }
    }

    #[inline(always)]
    fn put(&mut self, _: usize, key: Hashed<K>, entry: (T, R)) -> Put<Hashed<K>, (T, R)> {
        let position = |ticket: &u32| ticket.wrapping_sub(self.served) as usize;
        let is_key = |ticket: &u32| self.pending[position(ticket)].0.key == key.key;
        if let Some(ticket) = self.tickets.find(key.hash, is_key) {
            return self
                .update
                .update(&mut self.pending[position(ticket)].1, entry);
        }
        if self.pending.len() == self.capacity {
            return Put::Full(key, entry);
        }
        let ticket = self.served.wrapping_add(self.pending.len() as u32);
        self.tickets
            .insert_unique(key.hash, ticket, |t| self.pending[position(t)].0.hash);
        self.pending.push_back((key, entry));
        Put::Stored
    }

    #[inline]
    fn put_all(&mut self, _: usize, _: &mut Burst<T, R>) -> bool {
        false
    }

    fn evict(&mut self, _: usize) -> Option<(T, R)> {
        self.pop()
    }

    /// One value, whatever is wanted: a second would go stale in the consumer's hand.
    #[inline]
    fn take(&mut self, _: usize, hand: &mut Burst<T, R>) {
        if let Some(entry) = self.pop() {
            hand.push_back(entry);
        }
    }

    #[inline]
    fn reclaim(&mut self, _: usize) -> usize {
        0
    }

    fn clear(&mut self, into: &mut Burst<T, R>) -> Vec<Hashed<K>> {
        self.tickets = HashTable::new();
        let (keys, entries): (_, Vec<_>) = std::mem::take(&mut self.pending).into_iter().unzip();
        into.extend(entries);
        keys
    }

    #[inline]
    fn lent(&self) -> usize {
        0
    }

    #[inline]
    fn free(&self, _: usize) -> usize {
        self.capacity - self.pending.len()
    }

    #[inline]
    fn len(&self) -> usize {
        self.pending.len()
    }
}
