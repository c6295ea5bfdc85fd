//! The behaviour of sources, sinks, and the operators that work within one task.

mod accounts;
mod batches;
mod errors;
mod items;
mod sinks;
mod sources;
mod timers;
mod windows;

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, probe_subscriber};
use dataflow_ops::{Consumer, Output, Running, Terminal};

const SECOND: Duration = Duration::from_secs(1);

/// Runs `sink` as a graph of its own.
fn launch<P, C>(sink: Terminal<P, C>) -> (Running, Output<C::Output>)
where
    P: Publisher + Send + 'static,
    C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    let output = graph.sink("sink", sink);
    (graph.run().unwrap(), output)
}

/// Runs `publisher` into a subscriber that has asked for nothing yet.
fn probe<P>(publisher: P) -> (Running, Downstream<P::Item>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let (subscriber, downstream) = probe_subscriber();
    (launch(publisher.subscribe(subscriber)).0, downstream)
}

fn discarded(running: &Running, stage: &str, reason: Reason) -> u64 {
    running.snapshot().stage(stage).unwrap().discarded[reason]
}

fn live_tasks() -> usize {
    tokio::runtime::Handle::current()
        .metrics()
        .num_alive_tasks()
}

async fn pass_millis(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}
