mod adapters;
mod bridge;
#[cfg(feature = "datum")]
mod datum;
mod edges;
mod end_to_end;
mod ends;
mod freshness;
mod fused;
mod hub;
mod kafka;
mod latency;
mod latest;
mod operators;
mod redis;
mod scraped;
mod short;

use dataflow_ops::{Capacity, Consumer, Graph, Publisher, Terminal};

use crate::tick::Tick;
use crate::{Contender, Measure, Scenario};

/// Every scenario.
pub fn all() -> Vec<Scenario> {
    let headline = vec![
        fused::fused(),
        fused::fused_limit(),
        edges::hop::<Tick>("hop", 1024),
        edges::hop_batched(),
        edges::hop_limit(),
        edges::hop::<Tick>("hop_small", 16),
        edges::fan_in("fan_in", 40, 1024),
        edges::fan_in("fan_in_tight", 40, 25),
        edges::fan_out("fan_out", 4),
        latest::latest_by_key(),
        latest::offer(),
        bridge::bridge(),
        end_to_end::end_to_end(),
        scraped::scraped(),
        latency::idle(),
        latency::behind_slow_stage(),
        latency::after_slowdown(),
    ];
    let groups = [
        headline,
        freshness::all(),
        hub::all().into(),
        vec![kafka::batched(), kafka::plain(), redis::redis()],
        ends::all(),
        operators::all(),
        adapters::all(),
        short::all(),
        edges::sweeps(),
        latest::sweeps(),
        bridge::sweeps(),
    ];
    let scenarios = groups.into_iter().flatten();
    #[cfg(feature = "datum")]
    let scenarios = scenarios.map(datum::join);
    scenarios.collect()
}

fn throughput(
    name: impl Into<String>,
    items: u64,
    ours: Contender,
    peers: Vec<Contender>,
) -> Scenario {
    Scenario {
        name: name.into().leak(),
        measure: Measure::Throughput,
        items,
        ours,
        peers,
    }
}

fn bound(items: usize) -> Capacity {
    items.try_into().expect("a valid capacity")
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
