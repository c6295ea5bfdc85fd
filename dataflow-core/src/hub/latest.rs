//! A slot for each key's last value, and a log of the slots that were last written.
//!
//! Whoever has missed more writes than there are slots looks at every slot instead of the log,
//! so catching up costs the lesser of the updates missed and the keys.

use std::collections::VecDeque;
use std::hash::Hash;
use std::mem::replace;

use foldhash::HashMap;

use super::SCAN;
use super::latest_view::{Pending, Seen};
use super::roster::Ignorers;
use super::store::{Form, Tenant};
use super::told::Told;
use crate::{Node, Reason};

/// What a keyed hub takes, and what its subscribers get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update<K, V> {
    /// This is the key's value now.
    Set(K, V),
    /// The key has gone, and its place is free for another.
    Remove(K),
}

impl<K, V> Update<K, V> {
    /// The key that it concerns.
    pub fn key(&self) -> &K {
        match self {
            Self::Set(key, _) | Self::Remove(key) => key,
        }
    }

    /// The key's value, unless it has gone.
    pub fn into_value(self) -> Option<V> {
        match self {
            Self::Set(_, value) => Some(value),
            Self::Remove(_) => None,
        }
    }
}

/// The [`Store`](super::Store) of a [`latest_by_key`](super::Builder::latest_by_key) hub.
#[derive(Debug)]
pub struct Latest<K, V> {
    /// A removal stays until its slot is used again.
    pub(super) slots: Vec<Update<K, V>>,
    /// Apart from the slots, so that looking through all of them is quick.
    pub(super) marks: Vec<Mark>,
    log: VecDeque<u32>,
    position: u64,
    keys: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    /// When the slot's present key came.
    pub(super) since: u64,
    /// How often the slot has been written, whatever the key.
    pub(super) writes: u64,
}

impl<K, V> Latest<K, V> {
    /// The slot of each write after `position`, if there have been at most `most`. The log has the
    /// last `SCAN` writes, or one for each slot if that is more.
    #[inline]
    pub(super) fn log_since(
        &self,
        position: u64,
        most: usize,
    ) -> Option<impl Iterator<Item = usize>> {
        let writes = self.position - position;
        let log = || self.log.range(self.log.len() - writes as usize..);
        (writes <= most as u64).then(|| log().map(|&slot| slot as usize))
    }

    #[inline]
    pub(super) fn tenant(&self, slot: usize) -> Tenant {
        let since = self.marks[slot].since;
        Tenant { slot, since }
    }
}

pub struct Index<K> {
    slots: HashMap<K, u32>,
    vacant: Vec<u32>,
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        let (slots, vacant) = Default::default();
        Self { slots, vacant }
    }
}

impl<K: Clone + Hash + Eq> Index<K> {
    #[inline(never)]
    fn add(&mut self, key: &K, capacity: usize) -> Result<Place, Reason> {
        if self.slots.len() == capacity {
            return Err(Reason::Overflow);
        }
        let slot = self.vacant.pop().unwrap_or(self.slots.len() as u32);
        self.slots.insert(key.clone(), slot);
        Ok(Place::New(slot))
    }

    #[inline(never)]
    fn remove(&mut self, key: &K) -> Result<Place, Reason> {
        let slot = self.slots.remove(key).ok_or(Reason::Filtered)?;
        self.vacant.push(slot);
        Ok(Place::Vacated(slot))
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Known(u32),
    New(u32),
    Vacated(u32),
}

impl<K, V> Form for Latest<K, V>
where
    K: Clone + Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    type Item = Update<K, V>;
    type Place = Place;
    type Index = Index<K>;
    type View = Pending;
    type Sieve = Told<K>;

    const CONFLATES: bool = true;

    fn new(_: usize) -> Self {
        Self {
            slots: Vec::new(),
            marks: Vec::new(),
            log: VecDeque::new(),
            position: 0,
            keys: 0,
        }
    }

    #[inline(always)]
    fn place(index: &mut Index<K>, capacity: usize, item: &Self::Item) -> Result<Place, Reason> {
        match item {
            Update::Set(key, _) => match index.slots.get(key) {
                Some(&slot) => Ok(Place::Known(slot)),
                None => index.add(key, capacity),
            },
            Update::Remove(key) => index.remove(key),
        }
    }

    #[inline(always)]
    fn write(&mut self, place: Place, item: Self::Item) -> Option<Self::Item> {
        let (Place::Known(slot) | Place::New(slot) | Place::Vacated(slot)) = place;
        let displaced = match self.slots.get_mut(slot as usize) {
            Some(last) => Some(replace(last, item)),
            None => {
                self.slots.push(item);
                self.marks.push(Mark::default());
                None
            }
        };
        if self.log.len() >= self.slots.len().max(SCAN) {
            self.log.pop_front();
        }
        self.log.push_back(slot);
        self.position += 1;
        let mark = &mut self.marks[slot as usize];
        mark.writes += 1;
        match place {
            Place::Known(_) => {}
            Place::New(_) => (mark.since, self.keys) = (self.position, self.keys + 1),
            Place::Vacated(_) => self.keys -= 1,
        }
        displaced
    }

    fn position(&self) -> u64 {
        self.position
    }

    fn held(&self) -> usize {
        self.keys
    }

    fn keys_since(&self, position: u64) -> Option<impl Iterator<Item = Tenant>> {
        let slots = self.log_since(position, SCAN)?;
        Some(slots.map(|slot| self.tenant(slot)))
    }

    fn describe(mut node: Node, keys: u64, subscribers: u64) -> Node {
        // A vector can be half empty. A table can be emptier, and has two allocations as it grows.
        let index = 4 * (size_of::<(K, usize)>() as u64 + 1);
        let shared = size_of::<(Mark, [u32; 2], Ignorers)>() as u64 + subscribers / 8 + 32;
        let own = size_of::<(Seen, u32, Option<(u64, K)>)>() as u64;
        let each_key = (2 * shared + index).saturating_add((2 * own + index) * subscribers);
        let bytes = each_key.saturating_mul(keys.max(4));
        node.bytes =
            (node.bytes).saturating_add(bytes.saturating_add(size_of::<[u32; SCAN]>() as u64));
        node
    }
}
