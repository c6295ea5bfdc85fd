//! A processor for several subscribers: `as_subscriber`, and a coupled branch for each.
//!
//! A fan-out has its branches from the start, so they wait here until subscribers take them.

use std::sync::Arc;

use dataflow_ops::prelude::*;
use dataflow_ops::source::AsSubscriber;
use parking_lot::Mutex;

use crate::java::Downstream;
use crate::shapes::failed;

pub struct Processor {
    buffer: Capacity,
    branches: Mutex<Branches>,
}

struct Branches {
    vacant: Vec<Edge<i32>>,
    taken: usize,
    /// How far the fastest subscriber has come, which is where a new one starts.
    position: usize,
}

impl Processor {
    pub fn new(input: AsSubscriber<i32>, buffer: Capacity) -> Self {
        let branches = input.fan_out(["first", "second", "third"]);
        let branches = Branches {
            vacant: branches.map(|branch| branch.coupled(buffer)).into(),
            taken: 0,
            position: 0,
        };
        Self {
            buffer,
            branches: Mutex::new(branches),
        }
    }

    pub fn subscribe(self: Arc<Self>, subscriber: Downstream) {
        let mut branches = self.branches.lock();
        let Some(branch) = branches.vacant.pop() else {
            return crate::run(failed("it takes no more subscribers"), subscriber);
        };
        branches.taken += 1;
        let start = branches.position;
        let mut seat = Seat {
            processor: self.clone(),
            position: start,
        };
        let items = branch.skip(start).inspect(move |_| seat.advance());
        crate::run(items, subscriber);
    }
}

/// Lasts as long as one subscriber's stream.
struct Seat {
    processor: Arc<Processor>,
    position: usize,
}

impl Seat {
    fn advance(&mut self) {
        self.position += 1;
        let mut branches = self.processor.branches.lock();
        branches.position = branches.position.max(self.position);
        // They are full by now, and would hold back those that are taken.
        if self.position >= self.processor.buffer.get() {
            branches.vacant.clear();
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut branches = self.processor.branches.lock();
        branches.taken -= 1;
        // A fan-out cancels its input only when no branch is left.
        if branches.taken == 0 {
            branches.vacant.clear();
        }
    }
}
