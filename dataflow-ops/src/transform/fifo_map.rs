use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A map that gives up its entries oldest first, each in constant time.
#[derive(Debug)]
pub(crate) struct FifoMap<K, V> {
    entries: VecDeque<(K, V)>,
    /// Each entry's position plus `popped`, which a pop leaves unchanged.
    serials: HashTable<usize>,
    popped: usize,
    hasher: RandomState,
}

impl<K, V> Default for FifoMap<K, V> {
    fn default() -> Self {
        Self {
            entries: VecDeque::new(),
            serials: HashTable::new(),
            popped: 0,
            hasher: RandomState::default(),
        }
    }
}

impl<K: Hash + Eq, V> FifoMap<K, V> {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let position = |serial: &usize| serial.wrapping_sub(self.popped);
        let has_key = |serial: &usize| self.entries[position(serial)].0 == *key;
        let serial = self.serials.find(self.hasher.hash_one(key), has_key)?;
        Some(&mut self.entries[position(serial)].1)
    }

    /// Adds a key that it does not have.
    pub(crate) fn push(&mut self, key: K, value: V) {
        let serial = self.popped.wrapping_add(self.entries.len());
        self.entries.push_back((key, value));
        let hash = |serial: &usize| {
            let (key, _) = &self.entries[serial.wrapping_sub(self.popped)];
            self.hasher.hash_one(key)
        };
        self.serials.insert_unique(hash(&serial), serial, hash);
    }

    pub(crate) fn pop_oldest(&mut self) -> Option<(K, V)> {
        let (key, value) = self.entries.pop_front()?;
        let hash = self.hasher.hash_one(&key);
        let entry = self
            .serials
            .find_entry(hash, |&serial| serial == self.popped);
        entry.expect("a key's hash never changes").remove();
        self.popped = self.popped.wrapping_add(1);
        Some((key, value))
    }
}
