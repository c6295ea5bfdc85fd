mod bridge;
mod edges;
mod ends;
mod fused;
mod hub;
mod kafka;
mod latency;
mod latest;
mod operators;
mod redis;
mod scraped;

use dataflow_ops::{Consumer, Graph, Publisher, Terminal};

use crate::Scenario;

/// Every scenario.
pub fn all() -> Vec<Scenario> {
    let headline = [
        fused::fused(),
        edges::hop("hop", 1024, 4_000_000),
        edges::hop("hop_small", 16, 1_000_000),
        edges::fan_in("fan_in", 1024),
        edges::fan_in("fan_in_tight", 25),
        edges::fan_out(),
        latest::latest_by_key(),
        bridge::bridge(),
        kafka::batched(),
        kafka::plain(),
        scraped::scraped(),
        latency::idle(),
        latency::behind_slow_stage(),
        latency::after_slowdown(),
    ];
    headline
        .into_iter()
        .chain(hub::all())
        .chain(ends::all())
        .chain(operators::all())
        .chain([redis::redis()])
        .collect()
}

/// Runs one sink as a graph, so that the ledger is on.
async fn in_graph<P, C>(sink: Terminal<P, C>) -> C::Output
where
    P: Publisher + Send + 'static,
    C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    let output = graph.sink("sink", sink);
    let _running = graph.run().expect("the graph starts");
    output.await.expect("the graph completes")
}
