//! Streams of ten items, one after another, so that starting and ending are most of the cost.

use dataflow_ops::prelude::*;

use super::edges::channels_into_one;
use super::fused::{chain, stream_peers};
use super::{in_graph, throughput};
use crate::tick::{Tick, ticks};
use crate::{Contender, Scenario};

const LENGTH: u64 = 10;

async fn bare(items: u64) -> u64 {
    let sum = chain(items).fold(0, Tick::add_to).await;
    sum.expect("the stream does not fail")
}

fn hop(items: u64) -> Edge<Tick> {
    let edge = from_iter(ticks(items)).edge("hop");
    edge.bounded(capacity!(16), Wait)
}

async fn bare_hop(items: u64) -> u64 {
    let sum = hop(items).fold(0, Tick::add_to).await;
    sum.expect("the stream does not fail")
}

fn scenario(name: &str, items: u64, ours: Contender, peers: Vec<Contender>) -> Scenario {
    let in_pieces = |contender: Contender| contender.in_pieces_of(LENGTH);
    let peers = peers.into_iter().map(in_pieces).collect();
    throughput(format!("short/{name}"), items, in_pieces(ours), peers)
}

pub fn all() -> Vec<Scenario> {
    let channels = || channels_into_one::<Tick>(1, 16);
    let graph = Contender::ours(|items| in_graph(hop(items).fold(0, Tick::add_to)));
    vec![
        scenario("fused", 5_000_000, Contender::ours(bare), stream_peers()),
        scenario("hop", 500_000, Contender::ours(bare_hop), channels()),
        scenario("graph", 500_000, graph, channels()),
    ]
}
