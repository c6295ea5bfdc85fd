//! Ingest into a table of the latest tick of each instrument, while a consumer drains it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dashmap::DashMap;
use dataflow_ops::prelude::*;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{bound, in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

/// A peer's producer yields about as often as ours does. If it never did, the consumer that it
/// wakes would never run, and nothing would be drained.
const YIELD_EVERY: u64 = 4096;

#[derive(Clone, Copy)]
struct Keys {
    count: u64,
    /// A tenth of the keys get more than half of the ticks.
    is_skewed: bool,
}

impl Keys {
    fn ticks(self, items: u64) -> impl Iterator<Item = Tick> {
        let squared = |fraction: u64| (fraction * fraction) >> 32;
        ticks(items).map(move |tick| {
            let fraction = match self.is_skewed {
                true => squared(squared(tick.bid)),
                false => tick.bid,
            };
            let instrument = (fraction * self.count) >> 32;
            Tick { instrument, ..tick }
        })
    }
}

/// Where the producer runs.
#[derive(Clone, Copy)]
enum Feed {
    Task,
    Thread,
}

pub struct Book(Vec<Tick>);

impl Book {
    pub fn new(instruments: u64) -> Self {
        Self(vec![Tick::default(); instruments as usize])
    }

    pub fn apply(mut self, tick: Tick) -> Self {
        self.0[tick.instrument as usize] = tick;
        self
    }

    pub fn checksum(self) -> u64 {
        self.0.into_iter().fold(0, Tick::add_to)
    }
}

async fn ours(keys: Keys, feed: Feed, items: u64) -> u64 {
    let (most, key) = (bound(keys.count as usize), |tick: &Tick| tick.instrument);
    let latest = match feed {
        Feed::Task => from_iter(keys.ticks(items))
            .edge("latest")
            .on_backpressure_latest_by(most, Wait, key),
        Feed::Thread => {
            let (inlet, latest) = hot("latest").on_backpressure_latest_by(most, Fail, key);
            std::thread::spawn(move || keys.ticks(items).for_each(|tick| _ = inlet.offer(tick)));
            latest
        }
    };
    in_graph(latest.fold(Book::new(keys.count), Book::apply))
        .await
        .checksum()
}

pub trait Table: Default + Send + Sync + 'static {
    /// Stores `tick`, and says whether nothing was pending before.
    fn put(&self, tick: Tick) -> bool;
    /// Takes what is pending, and says whether it left any. All at once is faster than one at a
    /// time, though less fresh.
    fn drain(&self, into: &mut Vec<Tick>) -> bool;
}

#[derive(Default)]
pub struct Locked<const AT_ONCE: usize = { usize::MAX }>(
    Mutex<(HashMap<u64, Tick>, VecDeque<u64>)>,
);

impl<const AT_ONCE: usize> Table for Locked<AT_ONCE> {
    #[inline]
    fn put(&self, tick: Tick) -> bool {
        let (table, pending) = &mut *self.0.lock();
        let is_new = table.insert(tick.instrument, tick).is_none();
        if is_new {
            pending.push_back(tick.instrument);
        }
        is_new && pending.len() == 1
    }

    fn drain(&self, into: &mut Vec<Tick>) -> bool {
        let (table, pending) = &mut *self.0.lock();
        let keys = pending.drain(..pending.len().min(AT_ONCE));
        into.extend(keys.filter_map(|key| table.remove(&key)));
        !pending.is_empty()
    }
}

#[derive(Default)]
struct Sharded(DashMap<u64, Tick, RandomState>, Mutex<VecDeque<u64>>);

impl Table for Sharded {
    #[inline]
    fn put(&self, tick: Tick) -> bool {
        self.0.insert(tick.instrument, tick).is_none() && {
            let mut pending = self.1.lock();
            pending.push_back(tick.instrument);
            pending.len() == 1
        }
    }

    fn drain(&self, into: &mut Vec<Tick>) -> bool {
        let pending = std::mem::take(&mut *self.1.lock());
        into.extend(pending.iter().filter_map(|key| Some(self.0.remove(key)?.1)));
        false
    }
}

/// A table, and the means to tell its consumer of a change and of the end.
#[derive(Default)]
pub struct ByHand<T> {
    table: T,
    changed: Notify,
    done: AtomicBool,
}

impl<T: Table> ByHand<T> {
    #[inline]
    pub fn put(&self, tick: Tick) {
        if self.table.put(tick) {
            self.changed.notify_one();
        }
    }

    pub fn close(&self) {
        self.done.store(true, Ordering::Release);
        self.changed.notify_one();
    }

    pub async fn fold<A>(&self, mut state: A, mut apply: impl FnMut(A, Tick) -> A) -> A {
        let mut batch = Vec::new();
        loop {
            let was_done = self.done.load(Ordering::Acquire);
            let has_more = self.table.drain(&mut batch);
            state = batch.drain(..).fold(state, &mut apply);
            match has_more {
                true => {}
                false if was_done => return state,
                false => self.changed.notified().await,
            }
        }
    }
}

async fn by_hand<T: Table>(keys: Keys, feed: Feed, items: u64) -> u64 {
    let shared = Arc::new(ByHand::<T>::default());
    let producer = shared.clone();
    match feed {
        Feed::Task => drop(tokio::spawn(async move {
            for tick in keys.ticks(items) {
                producer.put(tick);
                if tick.sequence % YIELD_EVERY == 0 {
                    tokio::task::yield_now().await;
                }
            }
            producer.close();
        })),
        Feed::Thread => drop(std::thread::spawn(move || {
            keys.ticks(items).for_each(|tick| producer.put(tick));
            producer.close();
        })),
    }
    shared
        .fold(Book::new(keys.count), Book::apply)
        .await
        .checksum()
}

fn scenario(name: impl Into<String>, keys: Keys, feed: Feed) -> Scenario {
    let peers = vec![
        Contender::new("Mutex<HashMap>", move |n| by_hand::<Locked>(keys, feed, n)),
        Contender::new("DashMap", move |n| by_hand::<Sharded>(keys, feed, n)),
    ];
    let ours = Contender::ours(move |items| ours(keys, feed, items));
    throughput(name, 5_000_000, ours, peers)
}

const USUAL: Keys = Keys {
    count: 1000,
    is_skewed: false,
};

pub fn latest_by_key() -> Scenario {
    scenario("latest_by_key", USUAL, Feed::Task)
}

pub fn offer() -> Scenario {
    scenario("offer", USUAL, Feed::Thread)
}

pub fn sweeps() -> Vec<Scenario> {
    let counts = [10, 1000, 100_000, 1_000_000].into_iter();
    let both = |count| {
        [("uniform", false), ("skewed", true)].map(|(spread, is_skewed)| {
            let name = format!("latest_by_key/{count}/{spread}");
            scenario(name, Keys { count, is_skewed }, Feed::Task)
        })
    };
    counts.flat_map(both).collect()
}
