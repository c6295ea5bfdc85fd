//! What observation costs: eight feeds into one edge, sampled and scraped once a second, beside the
//! same graph left alone.

use std::hint::black_box;
use std::time::Duration;

use dataflow_io::prometheus::{Metrics, Registry, encode};
use dataflow_ops::prelude::*;
use dataflow_ops::{Consumer, Terminal};

use super::in_graph;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

const FEEDS: u64 = 8;

fn pipeline(items: u64) -> Terminal<Edge<Tick>, impl Consumer<Tick, (), Output = u64> + Send> {
    let feeds = (0..FEEDS).map(|_| from_iter(ticks(items / FEEDS)));
    let ticks = fan_in(feeds).edge("ticks").bounded(capacity!(1024), Wait);
    ticks.fold(0, Tick::add_to)
}

async fn observed(items: u64) -> u64 {
    let mut graph = Graph::new();
    let sum = graph.sink("sink", pipeline(items));
    let running = graph.run().expect("the graph starts");
    let mut registry = Registry::default();
    registry.register_collector(Box::new(Metrics::new(&running)));
    let scraper = tokio::spawn(async move {
        // The first tick is at once, so even a short run pays for a scrape.
        let mut seconds = tokio::time::interval(Duration::from_secs(1));
        loop {
            seconds.tick().await;
            black_box(encode(&registry).expect("the metrics encode"));
        }
    });
    let sum = sum.await.expect("the graph completes");
    scraper.abort();
    sum
}

pub fn scraped() -> Scenario {
    Scenario {
        name: "scraped",
        measure: Measure::Throughput,
        items: 200_000_000,
        ours: Contender::new("dataflow, observed and scraped", observed),
        peers: vec![Contender::new("dataflow, unobserved", |items| {
            in_graph(pipeline(items))
        })],
    }
}
