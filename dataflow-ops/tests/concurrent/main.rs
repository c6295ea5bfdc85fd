//! Futures and inner streams, concurrency limits, retry and dead letters, on virtual time.

mod inner_streams;
mod limits;
mod map_async;
mod retry;

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, probe_subscriber};
use dataflow_ops::{Pace, Running};

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Gives `millis` back after that long.
async fn wait(millis: u64) -> u64 {
    tokio::time::sleep(ms(millis)).await;
    millis
}

/// Runs `publisher` into a subscriber that has asked for nothing yet.
fn run<P>(publisher: P) -> (Running, Downstream<P::Item>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let (subscriber, downstream) = probe_subscriber();
    let mut graph = Graph::new().with_pace(Pace::Count(capacity!(16)));
    graph.sink("sink", publisher.subscribe(subscriber));
    (graph.run().unwrap(), downstream)
}

async fn all<P: Publisher>(publisher: P) -> Vec<P::Item> {
    let mut items = Vec::new();
    publisher.for_each(|item| items.push(item)).await.unwrap();
    items
}

fn discarded(running: &Running, stage: &str) -> Vec<(Reason, u64)> {
    let snapshot = running.snapshot();
    snapshot.stage(stage).unwrap().discarded.iter().collect()
}

/// Fails by hanging, if `endless` never gives the only thread back.
async fn assert_can_be_cancelled(endless: impl Publisher<Item: Send + 'static> + Send + 'static) {
    let (mut running, downstream) = run(endless);
    downstream.request(u64::MAX);
    for _ in 0..20 {
        tokio::task::yield_now().await;
    }
    running.cancel();
    let kind = running.wait().await.unwrap_err().kind();
    assert_eq!(kind, dataflow_ops::ErrorKind::Cancelled);
}
