//! Ingest into a table of the latest tick of 1,000 instruments, while a consumer drains it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dashmap::DashMap;
use dataflow_ops::prelude::*;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::in_graph;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

/// A peer's producer yields about as often as ours does. If it never did, the consumer that it
/// wakes would never run, and nothing would be drained.
const YIELD_EVERY: u64 = 4096;

struct Book(Vec<Tick>);

impl Book {
    fn new() -> Self {
        Self(vec![Tick::default(); 1000])
    }

    fn apply(mut self, tick: Tick) -> Self {
        self.0[tick.instrument as usize] = tick;
        self
    }

    fn checksum(self) -> u64 {
        self.0.into_iter().fold(0, Tick::add_to)
    }
}

async fn ours(items: u64) -> u64 {
    let latest = from_iter(ticks(items))
        .edge("latest")
        .on_backpressure_latest_by(capacity!(1024), Wait, |tick| tick.instrument);
    in_graph(latest.fold(Book::new(), Book::apply))
        .await
        .checksum()
}

trait Table: Default + Send + Sync + 'static {
    /// Stores `tick`, and says whether nothing was pending before.
    fn put(&self, tick: Tick) -> bool;
    /// Takes all that is pending, which is faster than one at a time, though less fresh.
    fn drain(&self, into: &mut Vec<Tick>);
}

#[derive(Default)]
struct Locked(Mutex<(HashMap<u64, Tick>, VecDeque<u64>)>);

impl Table for Locked {
    #[inline]
    fn put(&self, tick: Tick) -> bool {
        let (table, pending) = &mut *self.0.lock();
        let is_new = table.insert(tick.instrument, tick).is_none();
        if is_new {
            pending.push_back(tick.instrument);
        }
        is_new && pending.len() == 1
    }

    fn drain(&self, into: &mut Vec<Tick>) {
        let (table, pending) = &mut *self.0.lock();
        into.extend(pending.drain(..).filter_map(|key| table.remove(&key)));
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

    fn drain(&self, into: &mut Vec<Tick>) {
        let pending = std::mem::take(&mut *self.1.lock());
        into.extend(pending.iter().filter_map(|key| Some(self.0.remove(key)?.1)));
    }
}

async fn by_hand<T: Table>(items: u64) -> u64 {
    let shared = Arc::new((T::default(), Notify::new(), AtomicBool::new(false)));
    let producer = shared.clone();
    tokio::spawn(async move {
        let (table, changed, done) = &*producer;
        for tick in ticks(items) {
            if table.put(tick) {
                changed.notify_one();
            }
            if tick.sequence % YIELD_EVERY == 0 {
                tokio::task::yield_now().await;
            }
        }
        done.store(true, Ordering::Release);
        changed.notify_one();
    });
    let (table, changed, done) = &*shared;
    let (mut book, mut batch) = (Book::new(), Vec::new());
    loop {
        changed.notified().await;
        let was_done = done.load(Ordering::Acquire);
        table.drain(&mut batch);
        book = batch.drain(..).fold(book, Book::apply);
        if was_done {
            return book.checksum();
        }
    }
}

pub fn latest_by_key() -> Scenario {
    Scenario {
        name: "latest_by_key",
        measure: Measure::Throughput,
        items: 10_000_000,
        ours: Contender::new("dataflow", ours),
        peers: vec![
            Contender::new("Mutex<HashMap>", by_hand::<Locked>),
            Contender::new("DashMap", by_hand::<Sharded>),
        ],
    }
}
