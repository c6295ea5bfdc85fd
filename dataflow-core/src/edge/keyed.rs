//! One pending value for each key, served in the order in which the keys became pending, so that
//! a hot key cannot starve a quiet one.
//!
//! The values lie in that order in a queue, and a table gives each key's last turn in it. So the
//! consumer never touches the table: a key is pending until the queue has passed its turn. When the
//! table fills, the other keys are swept out, so keys that come and go leave memory flat.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::mem::{replace, take};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::store::{Place, Store, make_room};
use crate::Receipt;

pub(super) struct Key<K> {
    key: K,
    /// The producer works it out before it takes the lock.
    hash: u64,
    /// Its last turn in the queue, as far as that is known. Turns count from one.
    turn: u64,
}

/// What becomes of a pending value when a newer one of its key arrives.
pub(super) trait Update<T>: Send + 'static {
    const MERGES: bool = false;

    /// Gives back the older value, if it still exists.
    fn update<R: Receipt>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Option<(T, R)>;

    /// Gives up any closure of the user's.
    fn release(&mut self) -> Box<dyn Send> {
        Box::new(())
    }
}

pub(super) struct Replace;

impl<T> Update<T> for Replace {
    #[inline(always)]
    fn update<R>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Option<(T, R)> {
        Some(replace(pending, newer))
    }
}

/// Holds its function until the edge is cleared.
pub(super) struct Merge<F>(pub(super) Option<F>);

impl<T, F: FnMut(&mut T, T) + Send + 'static> Update<T> for Merge<F> {
    const MERGES: bool = true;

    #[inline(always)]
    fn update<R: Receipt>(&mut self, pending: &mut (T, R), newer: (T, R)) -> Option<(T, R)> {
        let merge = self.0.as_mut().expect("a cleared edge is closed");
        merge(&mut pending.0, newer.0);
        pending.1.join(newer.1);
        None
    }

    fn release(&mut self) -> Box<dyn Send> {
        Box::new(self.0.take())
    }
}

pub(super) struct Keyed<K, T, R, F, U> {
    keys: HashTable<Key<K>>,
    pending: VecDeque<(T, R)>,
    /// The turn of the first pending value.
    first: u64,
    capacity: usize,
    update: U,
    key_of: PhantomData<F>,
}

/// The table remembers so many keys even if few are pending, since that fits a processor's cache.
const REMEMBERED: usize = 4096;

impl<K, T, R, F, U> Keyed<K, T, R, F, U> {
    pub(super) fn new(capacity: usize, update: U) -> Self {
        Self {
            keys: HashTable::new(),
            pending: VecDeque::new(),
            first: 1,
            capacity,
            update,
            key_of: PhantomData,
        }
    }

    #[inline(never)]
    fn add_key(&mut self, key: Key<K>) {
        if self.keys.len() == self.keys.capacity() {
            // A panic in a key's `Drop` finds the store whole: no turn is without its value.
            drop(self.sweep());
        }
        add(&mut self.keys, key);
    }

    /// Moves the pending keys to a new table, and gives back the old one with the rest.
    fn sweep(&mut self) -> HashTable<Key<K>> {
        let known = self.keys.len();
        let size = (2 * self.pending.len())
            .max((2 * known).clamp(2, REMEMBERED))
            .max(known / 2)
            .min(2 * self.capacity);
        let mut old = replace(&mut self.keys, HashTable::with_capacity(size));
        for key in old.extract_if(|key| key.turn >= self.first) {
            add(&mut self.keys, key);
        }
        old
    }

    /// The key's bucket and its last turn, which is zero if it has no bucket.
    #[inline(always)]
    fn find(&self, key: &Key<K>) -> (Option<usize>, u64)
    where
        K: Eq,
    {
        let mut turn = 0;
        let bucket = self.keys.find_bucket_index(key.hash, |known| {
            turn = known.turn;
            known.key == key.key
        });
        (bucket, bucket.map_or(0, |_| turn))
    }

    #[inline]
    fn pop(&mut self) -> Option<(T, R)> {
        let entry = self.pending.pop_front()?;
        self.first += 1;
        Some(entry)
    }
}

fn add<K>(keys: &mut HashTable<Key<K>>, key: Key<K>) {
    keys.insert_unique(key.hash, key, |key| key.hash);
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
    type Key = Key<K>;
    type Keyer = (F, RandomState);

    const CONFLATES: bool = true;
    const MERGES: bool = U::MERGES;

    #[inline(always)]
    fn key((key_of, hasher): &Self::Keyer, item: &T) -> Key<K> {
        let key = key_of(item);
        let hash = hasher.hash_one(&key);
        Key { key, hash, turn: 0 }
    }

    #[inline(always)]
    fn look_ahead(&self, keys: &mut [Key<K>]) {
        for key in keys {
            key.turn = self.find(key).1;
        }
    }

    #[inline(always)]
    fn place(&self, _: usize, key: &Key<K>) -> Place {
        let (slot, turn) = match key.turn >= self.first {
            true => (None, key.turn),
            false => self.find(key),
        };
        match turn.checked_sub(self.first) {
            Some(position) => Place::Pending(position as usize),
            None if self.pending.len() < self.capacity => Place::Free(slot),
            None => Place::Full(slot),
        }
    }

    #[inline(always)]
    fn insert(&mut self, _: usize, slot: Option<usize>, key: Key<K>, entry: (T, R)) {
        let turn = self.first + self.pending.len() as u64;
        match slot.and_then(|bucket| self.keys.get_bucket_mut(bucket)) {
            Some(known) => {
                // First, so that a panic in its `Drop` stores nothing.
                drop(key);
                known.turn = turn;
            }
            None => self.add_key(Key { turn, ..key }),
        }
        make_room(&mut self.pending, 1, self.capacity);
        self.pending.push_back(entry);
    }

    #[inline(always)]
    fn update(&mut self, slot: usize, entry: (T, R)) -> Option<(T, R)> {
        self.update.update(&mut self.pending[slot], entry)
    }

    fn evict(&mut self, _: usize) -> Option<(T, R)> {
        self.pop()
    }

    /// One value, whatever is wanted: a second would go stale in the consumer's hand.
    #[inline]
    fn take(&mut self, _: usize, hand: &mut Vec<(T, R)>) {
        if let Some(entry) = self.pop() {
            hand.push(entry);
        }
    }

    #[inline]
    fn reclaim(&mut self, _: usize) -> usize {
        0
    }

    fn clear(&mut self, into: &mut Vec<(T, R)>) -> Box<dyn Send> {
        into.extend(take(&mut self.pending));
        Box::new((take(&mut self.keys), self.update.release()))
    }

    #[inline]
    fn free(&self, _: usize) -> usize {
        self.capacity - self.pending.len()
    }

    #[inline]
    fn len(&self) -> usize {
        self.pending.len()
    }

    fn footprint(&self, keys: u64) -> u64 {
        // A table is at most seven eighths full, and a sweep has two at once.
        let buckets = (2 * keys * 8 / 7 + 1).next_power_of_two().max(16);
        let tables = 2 * buckets * (size_of::<Key<K>>() as u64 + 2);
        // The queue is there twice while it grows, and the hand is a buffer of four.
        tables + (2 * keys + 4) * size_of::<(T, R)>() as u64
    }
}
