//! A trivial blocking call on 8 threads, with 256 in flight.

use std::hint::black_box;

use super::in_graph;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

const WINDOW: usize = 256;

async fn ours(items: u64) -> u64 {
    use dataflow_ops::prelude::*;
    let calls =
        from_iter(ticks(items)).bounded_elastic("call", capacity!(8), capacity!(WINDOW), black_box);
    in_graph(calls.fold(0, Tick::add_to)).await
}

async fn spawn_blocking(items: u64) -> u64 {
    use futures::StreamExt;
    futures::stream::iter(ticks(items))
        .map(|tick| tokio::task::spawn_blocking(move || black_box(tick)))
        .buffered(WINDOW)
        .fold(0, async |sum, tick| {
            Tick::add_to(sum, tick.expect("the call does not panic"))
        })
        .await
}

pub fn bridge() -> Scenario {
    Scenario {
        name: "bridge",
        measure: Measure::Throughput,
        items: 200_000,
        ours: Contender::new("dataflow", ours),
        peers: vec![Contender::new("spawn_blocking + buffered", spawn_blocking)],
    }
}
