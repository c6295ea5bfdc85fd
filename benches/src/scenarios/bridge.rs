//! A blocking call on 8 threads.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::{bound, in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

const THREADS: usize = 8;

type Call = fn(Tick) -> Tick;

async fn ours(call: Call, window: usize, items: u64) -> u64 {
    use dataflow_ops::prelude::*;
    let calls =
        from_iter(ticks(items)).bounded_elastic("call", bound(THREADS), bound(window), call);
    in_graph(calls.fold(0, Tick::add_to)).await
}

async fn spawn_blocking(call: Call, window: usize, items: u64) -> u64 {
    use futures::StreamExt;
    futures::stream::iter(ticks(items))
        .map(|tick| tokio::task::spawn_blocking(move || call(tick)))
        .buffered(window)
        .fold(0, async |sum, tick| {
            Tick::add_to(sum, tick.expect("the call does not panic"))
        })
        .await
}

fn scenario(name: &str, call: Call, window: usize, items: u64) -> Scenario {
    let ours = Contender::ours(move |items| ours(call, window, items));
    let peer = move |items| spawn_blocking(call, window, items);
    let peers = vec![Contender::new("spawn_blocking + buffered", peer)];
    throughput(name, items, ours, peers)
}

pub fn compute_for_10_us(tick: Tick) -> Tick {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(10) {}
    tick
}

fn sleep_for_1_ms(tick: Tick) -> Tick {
    std::thread::sleep(Duration::from_millis(1));
    tick
}

pub fn bridge() -> Scenario {
    scenario("bridge", black_box, 256, 200_000)
}

/// The peer takes a thread for each call in flight, so calls that sleep get 8 in flight.
pub fn sweeps() -> Vec<Scenario> {
    vec![
        scenario("bridge/8", black_box, THREADS, 50_000),
        scenario("bridge/10us", compute_for_10_us, 256, 30_000),
        scenario("bridge/1ms", sleep_for_1_ms, THREADS, 2000),
    ]
}
