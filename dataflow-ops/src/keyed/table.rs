use std::hash::Hash;

use dataflow_core::policy::{DropOldest, Fail};
use dataflow_core::{Capacity, Node};
use foldhash::fast::RandomState;
use hashlink::LinkedHashMap;

#[diagnostic::on_unimplemented(
    message = "`{Self}` is no policy for a table of keys",
    label = "what should happen to a key beyond the bound?",
    note = "use `Fail`, or `DropOldest` to forget the key that has been quiet longest"
)]
pub trait KeyPolicy {
    const DISPLACES: bool;
}

impl KeyPolicy for Fail {
    const DISPLACES: bool = false;
}

impl KeyPolicy for DropOldest {
    const DISPLACES: bool = true;
}

/// Why a keyed operator under `Fail` ended: a new key came at this bound.
#[derive(Debug, thiserror::Error)]
#[error("it was given more than {0} keys")]
pub struct TooManyKeys(Capacity);

/// A bounded map, in the order in which its keys were last touched.
pub(super) struct Table<K, V> {
    entries: LinkedHashMap<K, V, RandomState>,
    keys: Capacity,
    displaces: bool,
}

impl<K: Hash + Eq, V> Table<K, V> {
    pub(super) fn new<P: KeyPolicy>(keys: Capacity, _: P) -> Self {
        Self {
            entries: LinkedHashMap::with_hasher(RandomState::default()),
            keys,
            displaces: P::DISPLACES,
        }
    }

    #[inline]
    pub(super) fn touch(&mut self, key: &K) -> Option<&mut V> {
        self.entries.to_back(key)
    }

    pub(super) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.get_mut(key)
    }

    /// Makes room for one more key, and gives the entry that had to go.
    pub(super) fn make_room(&mut self) -> Result<Option<(K, V)>, TooManyKeys> {
        match (self.entries.len() == self.keys.get(), self.displaces) {
            (false, _) => Ok(None),
            (true, true) => Ok(self.pop_quietest()),
            (true, false) => Err(TooManyKeys(self.keys)),
        }
    }

    /// Adds a key that it does not have, and has room for.
    pub(super) fn insert(&mut self, key: K, value: V) {
        self.entries.insert(key, value);
    }

    pub(super) fn quietest(&self) -> Option<&V> {
        Some(self.entries.front()?.1)
    }

    pub(super) fn pop_quietest(&mut self) -> Option<(K, V)> {
        self.entries.pop_front()
    }

    pub(super) fn describe(&self, node: Node) -> Node {
        // An entry, its two links, and its share of an index that is growing.
        node.holding::<(K, V, [usize; 7])>(self.keys.get())
    }
}
