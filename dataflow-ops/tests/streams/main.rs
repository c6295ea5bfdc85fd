//! The protocol, edges, fan-out, the bridge and the graph, through the public API.

mod bridge;
mod bytes;
mod conflation;
mod demand;
mod departures;
mod extending;
mod fan_out;
mod figures;
mod graph;
mod inlets;
mod ledger;
mod model;
mod plan;
mod policies;
mod protocol;
mod receipts;
mod refreshed;
mod rings;
mod supervision;
mod threads;
mod together;
mod turns;

use std::sync::{Arc, Mutex};

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, probe_subscriber};
use dataflow_ops::{EdgeSnapshot, Pace, Running};

/// Runs `publisher` in a graph, into a subscriber that has asked for nothing yet.
fn stalled<P>(publisher: P) -> (Running, Downstream<P::Item>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    let downstream = add_probe(&mut graph, publisher);
    (graph.run().unwrap(), downstream)
}

fn add_probe<P>(graph: &mut Graph, publisher: P) -> Downstream<P::Item>
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let (subscriber, downstream) = probe_subscriber();
    graph.sink("probe", publisher.subscribe(subscriber));
    downstream
}

/// A graph whose bursts do not depend on the clock.
fn in_bursts_of(items: Capacity) -> Graph {
    Graph::new().with_pace(Pace::Count(items))
}

/// An edge's ledger, which has to balance.
#[track_caller]
fn ledger(running: &Running, name: &str) -> EdgeSnapshot {
    let edge = running
        .snapshot()
        .edge(name)
        .expect("the edge exists")
        .clone();
    assert!(edge.balances(), "{edge:?}");
    edge
}

fn push<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

/// Records what a discard hook is given.
struct Bin<T>(Arc<Mutex<Vec<(T, Reason)>>>);

impl<T: Send> Bin<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn hook(&self) -> impl Fn(T, Reason) + Send + Sync + use<T> {
        let bin = self.0.clone();
        move |item, reason| bin.lock().unwrap().push((item, reason))
    }

    fn take(&self) -> Vec<(T, Reason)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn live_tasks() -> usize {
    tokio::runtime::Handle::current()
        .metrics()
        .num_alive_tasks()
}
