//! Items that know where they came from, and are counted from birth to drop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Even, so that a split by parity keeps each key whole.
pub const KEYS: u64 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub source: usize,
    /// The inputs by which it entered each fan-in, which tells its clones apart.
    pub path: u64,
    pub number: u64,
}

/// An instrument, as one path from one source has it.
pub type Key = (usize, u64, u64);

impl Id {
    pub fn key(&self) -> Key {
        (self.source, self.path, self.number % KEYS)
    }

    pub fn is_even(&self) -> bool {
        self.number.is_multiple_of(2)
    }
}

#[derive(Default)]
pub struct Census {
    /// Clones too.
    pub made: AtomicU64,
    /// Items that the test has taken out of the stream itself.
    pub consumed: AtomicU64,
    pub alive: AtomicU64,
    pub peak: AtomicU64,
}

pub struct Item {
    pub id: Id,
    census: Arc<Census>,
}

impl Item {
    pub fn new(id: Id, census: Arc<Census>) -> Self {
        census.made.fetch_add(1, SeqCst);
        let alive = census.alive.fetch_add(1, SeqCst) + 1;
        census.peak.fetch_max(alive, SeqCst);
        Self { id, census }
    }

    pub fn consume(self) -> Id {
        self.census.consumed.fetch_add(1, SeqCst);
        self.id
    }

    pub fn key(&self) -> Key {
        self.id.key()
    }

    /// A key that items of different sources share.
    pub fn symbol(&self) -> u64 {
        self.id.number % KEYS
    }

    pub fn weight(&self) -> usize {
        self.id.number as usize % 10
    }
}

impl Clone for Item {
    fn clone(&self) -> Self {
        Self::new(self.id, self.census.clone())
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        self.census.alive.fetch_sub(1, SeqCst);
    }
}
