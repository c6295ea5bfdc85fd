//! Producers and consumers of a set speed.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{HotInlet, Running};
use tokio::time::{Sleep, sleep};

pub fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A sink's or a stage's call that takes `time` milliseconds.
pub fn work<T>(time: u64) -> impl Fn(T) -> Sleep + Clone {
    move |_| sleep(millis(time))
}

/// Runs `input` into a sink called `save`, which takes `time` milliseconds for each item.
pub fn saving<P>(input: P, time: u64) -> Running
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    graph.sink("save", input.for_each_async(work(time)));
    graph.run().unwrap()
}

/// Offers `items` at once, and then `batch` more after every `period` milliseconds.
pub fn feed(inlet: HotInlet<()>, items: usize, batch: usize, period: u64) {
    tokio::spawn(async move {
        for items in [items].into_iter().chain(std::iter::repeat(batch)) {
            (0..items).for_each(|_| _ = inlet.offer(()));
            sleep(millis(period)).await;
        }
    });
}
