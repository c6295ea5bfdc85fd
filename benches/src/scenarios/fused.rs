//! Map, filter, map and fold within one task.

use std::future::ready;
use std::hint::black_box;

use dataflow_ops::Publisher;
use futures::Stream;

use super::{in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

#[inline(always)]
pub fn widen(tick: Tick) -> Tick {
    let ask = tick.ask + (tick.bid & 7);
    Tick { ask, ..tick }
}

#[inline(always)]
pub fn is_firm(tick: &Tick) -> bool {
    tick.sequence & 3 != 0
}

#[inline(always)]
pub fn resize(tick: Tick) -> Tick {
    let bid_size = tick.bid_size * 3;
    Tick { bid_size, ..tick }
}

pub fn chain(items: u64) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
    use dataflow_ops::prelude::*;
    from_iter(ticks(black_box(items)))
        .map(widen)
        .filter(is_firm)
        .map(resize)
}

async fn ours(items: u64) -> u64 {
    in_graph(dataflow_ops::SinkExt::fold(chain(items), 0, Tick::add_to)).await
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
pub fn stream(items: u64) -> impl Stream<Item = Tick> + Send {
    use tokio_stream::StreamExt;
    let source = futures::stream::iter(ticks(black_box(items)));
    source.map(widen).filter(is_firm).map(resize)
}

async fn with_tokio_stream(items: u64) -> u64 {
    tokio_stream::StreamExt::fold(stream(items), 0, Tick::add_to).await
}

async fn with_iterator(items: u64) -> u64 {
    let chain = ticks(black_box(items)).map(widen).filter(is_firm);
    chain.map(resize).fold(0, Tick::add_to)
}

pub fn stream_peers() -> Vec<Contender> {
    vec![
        Contender::new("futures", with_futures),
        Contender::new("tokio-stream", with_tokio_stream),
    ]
}

pub fn fused() -> Scenario {
    throughput("fused", 100_000_000, Contender::ours(ours), stream_peers())
}

pub fn fused_limit() -> Scenario {
    let limit = vec![Contender::new("Iterator", with_iterator)];
    throughput("fused_limit", 100_000_000, Contender::ours(ours), limit)
}
