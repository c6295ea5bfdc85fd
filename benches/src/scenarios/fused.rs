//! Map, filter, map and fold within one task.

use std::future::ready;
use std::hint::black_box;

use super::in_graph;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

#[inline(always)]
fn widen(tick: Tick) -> Tick {
    let ask = tick.ask + (tick.bid & 7);
    Tick { ask, ..tick }
}

#[inline(always)]
fn is_firm(tick: &Tick) -> bool {
    tick.sequence & 3 != 0
}

#[inline(always)]
fn resize(tick: Tick) -> Tick {
    let bid_size = tick.bid_size * 3;
    Tick { bid_size, ..tick }
}

async fn ours(items: u64) -> u64 {
    use dataflow_ops::prelude::*;
    let chain = from_iter(ticks(black_box(items)))
        .map(widen)
        .filter(is_firm)
        .map(resize);
    in_graph(chain.fold(0, Tick::add_to)).await
}

async fn with_futures(items: u64) -> u64 {
    use futures::StreamExt;
    let source = futures::stream::iter(ticks(black_box(items)));
    let chain = source
        .map(widen)
        .filter(|tick| ready(is_firm(tick)))
        .map(resize);
    chain
        .fold(0, |sum, tick| ready(Tick::add_to(sum, tick)))
        .await
}

/// With futures' source, which never yields and so is faster than tokio-stream's own.
async fn with_tokio_stream(items: u64) -> u64 {
    use tokio_stream::StreamExt;
    let source = futures::stream::iter(ticks(black_box(items)));
    source
        .map(widen)
        .filter(is_firm)
        .map(resize)
        .fold(0, Tick::add_to)
        .await
}

pub fn fused() -> Scenario {
    Scenario {
        name: "fused",
        measure: Measure::Throughput,
        items: 100_000_000,
        ours: Contender::new("dataflow", ours),
        peers: vec![
            Contender::new("futures", with_futures),
            Contender::new("tokio-stream", with_tokio_stream),
        ],
    }
}
