//! One pending value for each key, served in the order in which the keys became pending, so that
//! a hot key cannot starve a quiet one.
//!
//! A delivered key stays in the table, so the steady state neither adds to it nor removes from it.
//! When the table fills, those idle keys are swept out, and it grows only if the pending ones need
//! more than half of it. Keys that come and go therefore leave memory flat.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::mem::{replace, take};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::store::{Place, Store};
use crate::Receipt;

/// A key with its hash, which the producer has worked out before taking the lock.
pub(super) struct Hashed<K> {
    hash: u64,
    key: K,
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
    /// Only `sweep` lets it rehash, so a bucket's index holds from one sweep to the next.
    table: HashTable<Slot<K, T, R>>,
    /// The bucket and the hash of each pending key.
    pending: VecDeque<(usize, u64)>,
    capacity: usize,
    update: U,
    key_of: PhantomData<F>,
}

struct Slot<K, T, R> {
    key: K,
    value: Option<(T, R)>,
}

/// The fewest new keys between two sweeps.
const SWEEP_AFTER: usize = 64;

impl<K, T, R, F, U> Keyed<K, T, R, F, U> {
    pub(super) fn new(capacity: usize, update: U) -> Self {
        Self {
            table: HashTable::new(),
            pending: VecDeque::new(),
            capacity,
            update,
            key_of: PhantomData,
        }
    }

    #[inline(never)]
    fn add_key(&mut self, Hashed { hash, key }: Hashed<K>) -> usize {
        // Dropped last, so that a panic in a key's `Drop` finds the store whole.
        let _idle = (self.table.len() == self.table.capacity()).then(|| self.sweep());
        add(&mut self.table, hash, Slot { key, value: None })
    }

    /// Moves the pending keys to a new table, and gives back the old one with the rest.
    fn sweep(&mut self) -> HashTable<Slot<K, T, R>> {
        let size = (2 * self.pending.len()).max(SWEEP_AFTER.min(2 * self.capacity));
        let size = size.max(self.table.len());
        let mut old = replace(&mut self.table, HashTable::with_capacity(size));
        for (bucket, hash) in &mut self.pending {
            let Ok(slot) = old.get_bucket_entry(*bucket) else {
                unreachable!("a pending key has a bucket")
            };
            *bucket = add(&mut self.table, *hash, slot.remove().0);
        }
        old
    }

    #[inline(always)]
    fn value(&mut self, bucket: usize) -> &mut Option<(T, R)> {
        &mut self
            .table
            .get_bucket_mut(bucket)
            .expect("the bucket is in use")
            .value
    }

    #[inline]
    fn pop(&mut self) -> Option<(T, R)> {
        let (bucket, _) = self.pending.pop_front()?;
        self.value(bucket).take()
    }
}

fn add<S>(table: &mut HashTable<S>, hash: u64, slot: S) -> usize {
    let no_rehash = |_: &S| unreachable!("a sweep leaves room");
    table.insert_unique(hash, slot, no_rehash).bucket_index()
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
    const MERGES: bool = U::MERGES;

    #[inline(always)]
    fn key((key_of, hasher): &Self::Keyer, item: &T) -> Hashed<K> {
        let key = key_of(item);
        let hash = hasher.hash_one(&key);
        Hashed { hash, key }
    }

    #[inline(always)]
    fn place(&self, _: usize, key: &Hashed<K>) -> Place {
        let mut is_pending = false;
        let bucket = self.table.find_bucket_index(key.hash, |slot| {
            is_pending = slot.value.is_some();
            slot.key == key.key
        });
        match bucket {
            Some(bucket) if is_pending => Place::Pending(bucket),
            slot if self.pending.len() < self.capacity => Place::Free(slot),
            slot => Place::Full(slot),
        }
    }

    #[inline(always)]
    fn insert(&mut self, _: usize, slot: Option<usize>, key: Hashed<K>, entry: (T, R)) {
        let hash = key.hash;
        let bucket = slot.unwrap_or_else(|| self.add_key(key));
        *self.value(bucket) = Some(entry);
        self.pending.push_back((bucket, hash));
    }

    #[inline(always)]
    fn update(&mut self, slot: usize, entry: (T, R)) -> Option<(T, R)> {
        let pending = self
            .table
            .get_bucket_mut(slot)
            .and_then(|slot| slot.value.as_mut());
        self.update
            .update(pending.expect("the key is pending"), entry)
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
        into.extend(std::iter::from_fn(|| self.pop()));
        self.pending = VecDeque::new();
        Box::new((take(&mut self.table), self.update.release()))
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
        let tables = 2 * buckets * (size_of::<Slot<K, T, R>>() as u64 + 2);
        let queue = keys.next_power_of_two().max(4) * size_of::<(usize, u64)>() as u64;
        tables + queue + 4 * size_of::<(T, R)>() as u64
    }
}
