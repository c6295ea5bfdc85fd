//! When an item's call may start: at once, or after the calls before it of the same key.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use slab::Slab;

/// An item whose turn has come.
pub struct Job<T, R, Turn> {
    pub(super) item: T,
    pub(super) receipt: R,
    pub(super) turn: Turn,
}

/// Holds items back until their turn.
pub trait Turns<T, R> {
    /// What a call has while it runs.
    type Turn;

    /// Takes an item, and gives it back if it may start now.
    fn arrive(&mut self, item: T, receipt: R) -> Option<Job<T, R, Self::Turn>>;

    /// Ends a turn, which may make another item due.
    fn leave(&mut self, turn: Self::Turn);

    /// Items that it holds, due or not.
    fn waiting(&self) -> usize;

    /// An item that was held back, and may start now.
    fn next_due(&mut self) -> Option<Job<T, R, Self::Turn>>;
}

/// Of a [`MapAsync`](super::MapAsync) whose calls do not wait for each other.
#[derive(Debug)]
pub struct Unkeyed;

impl<T, R> Turns<T, R> for Unkeyed {
    type Turn = ();

    #[inline(always)]
    fn arrive(&mut self, item: T, receipt: R) -> Option<Job<T, R, ()>> {
        Some(Job {
            item,
            receipt,
            turn: (),
        })
    }

    #[inline(always)]
    fn leave(&mut self, (): ()) {}

    #[inline(always)]
    fn waiting(&self) -> usize {
        0
    }

    #[inline(always)]
    fn next_due(&mut self) -> Option<Job<T, R, ()>> {
        None
    }
}

/// See [`MapAsync::ordered_by_key`](super::MapAsync::ordered_by_key).
// Each key's items are a linked list in one slab, so a key allocates nothing of its own, and is
// forgotten with its last call.
pub struct ByKey<T, R, K, F> {
    key: F,
    links: Slab<Link<T, R, K>>,
    /// The last link of each key.
    tails: HashTable<usize>,
    hasher: RandomState,
    due: VecDeque<usize>,
    waiting: usize,
}

struct Link<T, R, K> {
    key: K,
    hash: u64,
    /// Absent once its call has started.
    entry: Option<(T, R)>,
    next: Option<usize>,
}

impl<T, R, K, F> ByKey<T, R, K, F> {
    pub(super) fn new(key: F) -> Self {
        Self {
            key,
            links: Slab::new(),
            tails: HashTable::new(),
            hasher: RandomState::default(),
            due: VecDeque::new(),
            waiting: 0,
        }
    }
}

impl<T, R, K: Hash + Eq, F: FnMut(&T) -> K> Turns<T, R> for ByKey<T, R, K, F> {
    type Turn = usize;

    #[inline]
    fn arrive(&mut self, item: T, receipt: R) -> Option<Job<T, R, usize>> {
        let key = (self.key)(&item);
        let hash = self.hasher.hash_one(&key);
        let links = &mut self.links;
        let tail = self
            .tails
            .entry(hash, |&i| links[i].key == key, |&i| links[i].hash);
        let turn = links.insert(Link {
            key,
            hash,
            entry: None,
            next: None,
        });
        match tail {
            Entry::Vacant(tail) => {
                tail.insert(turn);
                Some(Job {
                    item,
                    receipt,
                    turn,
                })
            }
            Entry::Occupied(mut tail) => {
                links[std::mem::replace(tail.get_mut(), turn)].next = Some(turn);
                links[turn].entry = Some((item, receipt));
                self.waiting += 1;
                None
            }
        }
    }

    #[inline]
    fn leave(&mut self, turn: usize) {
        let link = self.links.remove(turn);
        if let Some(next) = link.next {
            self.due.push_back(next);
        } else if let Ok(tail) = self.tails.find_entry(link.hash, |&i| i == turn) {
            tail.remove();
        }
    }

    #[inline]
    fn waiting(&self) -> usize {
        self.waiting
    }

    #[inline]
    fn next_due(&mut self) -> Option<Job<T, R, usize>> {
        let turn = self.due.pop_front()?;
        let (item, receipt) = self.links[turn].entry.take()?;
        self.waiting -= 1;
        Some(Job {
            item,
            receipt,
            turn,
        })
    }
}
