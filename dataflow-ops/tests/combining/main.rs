//! Fan-in, routing and overload control, on virtual time.

mod combine;
mod demand;
mod rate;
mod relief;
mod route;

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, probe_subscriber};
use dataflow_ops::{Pace, Running};

/// Runs `publisher` into a subscriber that asks for nothing by itself, with this `budget`.
fn run_with<P>(budget: Capacity, publisher: P) -> (Running, Downstream<P::Item>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let (subscriber, downstream) = probe_subscriber();
    let mut graph = Graph::new().with_pace(Pace::Count(budget));
    graph.sink("sink", publisher.subscribe(subscriber));
    (graph.run().unwrap(), downstream)
}

fn run<P>(publisher: P) -> (Running, Downstream<P::Item>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    run_with(capacity!(64), publisher)
}

/// Gives the other tasks some turns. A task with an endless source is never idle.
async fn let_it_run() {
    for _ in 0..200 {
        tokio::task::yield_now().await;
    }
}

fn discarded(running: &Running, stage: &str, reason: Reason) -> u64 {
    running.snapshot().stage(stage).unwrap().discarded[reason]
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}
