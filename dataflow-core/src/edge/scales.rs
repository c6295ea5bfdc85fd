//! A queue that is bounded in bytes as well as in items.

use std::collections::VecDeque;

use super::fifo::Fifo;
use super::store::{Place, Store};
use crate::Receipt;

pub(super) type Weigher<T> = Box<dyn Fn(&T) -> usize + Send + Sync>;

pub(super) struct Scales<T, R> {
    queue: Fifo<T, R>,
    lanes: Vec<Load>,
    max_bytes: usize,
}

#[derive(Default)]
struct Load {
    /// Kept, since weighing an item again would run user code under the lock.
    weights: VecDeque<usize>,
    bytes: usize,
}

impl<T, R> Scales<T, R> {
    pub(super) fn new(lanes: usize, lane_capacity: usize, max_bytes: usize) -> Self {
        Self {
            queue: Fifo::new(lanes, lane_capacity, false),
            lanes: (0..lanes.max(1)).map(|_| Load::default()).collect(),
            max_bytes,
        }
    }

    fn unload(&mut self, lane: usize) {
        let load = &mut self.lanes[lane];
        load.bytes -= load.weights.pop_front().unwrap_or(0);
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static> Store for Scales<T, R> {
    type Item = T;
    type Receipt = R;
    type Key = usize;
    type Keyer = Weigher<T>;

    const CONFLATES: bool = false;

    fn key(weigh: &Weigher<T>, item: &T) -> usize {
        weigh(item)
    }

    fn place(&self, lane: usize, &weight: &usize) -> Place {
        if weight > self.max_bytes {
            Place::TooLarge
        } else if weight > self.max_bytes - self.lanes[lane].bytes {
            Place::Full(None)
        } else {
            self.queue.place(lane, &())
        }
    }

    fn insert(&mut self, lane: usize, _: Option<usize>, weight: usize, entry: (T, R)) {
        self.lanes[lane].weights.push_back(weight);
        self.lanes[lane].bytes += weight;
        self.queue.insert(lane, None, (), entry);
    }

    fn evict(&mut self, lane: usize) -> Option<(T, R)> {
        self.unload(lane);
        self.queue.evict(lane)
    }

    /// One item, so that the consumer's hand is never outside the bound.
    fn take(&mut self, _: usize, hand: &mut Vec<(T, R)>) {
        self.queue.take(1, hand);
        if !hand.is_empty() {
            let lane = self.queue.reclaim(0);
            self.unload(lane);
        }
    }

    fn reclaim(&mut self, in_hand: usize) -> usize {
        self.queue.reclaim(in_hand)
    }

    fn clear(&mut self, into: &mut Vec<(T, R)>) -> Box<dyn Send> {
        self.lanes.fill_with(Load::default);
        self.queue.clear(into)
    }

    /// At most one, so that waiters go one by one and small items cannot starve a large one.
    fn free(&self, lane: usize) -> usize {
        self.queue.free(lane).min(1)
    }

    fn len(&self) -> usize {
        self.queue.len()
    }

    fn bytes(&self) -> Option<usize> {
        Some(self.lanes.iter().map(|load| load.bytes).sum())
    }

    fn footprint(&self, lane_capacity: u64) -> u64 {
        let weights = 2 * lane_capacity * size_of::<usize>() as u64;
        self.lanes.len() as u64 * weights + self.queue.footprint(lane_capacity)
    }
}
