//! Hubs, as their subscribers see them.

mod keyed;
mod ledger;
mod lifecycle;
mod model;
mod plain;
mod waking;

use std::task::{Context, Waker};

use dataflow_ops::hub::{Feed, HubSubscriber, Store};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, Upstream, idle, probe_publisher, probe_subscriber};
use dataflow_ops::{Accept, Demand, Progress, Running};

const FOUR: Capacity = capacity!(4);

/// Runs a graph that publishes whatever is pushed.
fn publish<S: Store>(feed: Feed<S>) -> (Upstream<S::Item>, Running) {
    let (source, upstream) = probe_publisher();
    let mut graph = Graph::new();
    graph.sink("publish", source.into_hub(feed));
    (upstream, graph.run().unwrap())
}

async fn push<T: Send + 'static>(upstream: &Upstream<T>, items: impl IntoIterator<Item = T>) {
    upstream.push(Vec::from_iter(items));
    idle().await;
}

/// Runs `subscriber` as a task of its own.
fn watch<S: Store>(subscriber: HubSubscriber<S>) -> Downstream<S::Item> {
    let (probe, downstream) = probe_subscriber();
    tokio::spawn(subscriber.subscribe(probe).into_future());
    downstream
}

/// Polls `subscriber` once for up to `room` items, and calls `each` as they come.
fn poll<S: Store>(
    subscriber: &mut HubSubscriber<S>,
    room: usize,
    each: impl FnMut(S::Item),
) -> Progress {
    struct Each<F>(usize, F);

    impl<T, F: FnMut(T)> Accept<T, ()> for Each<F> {
        fn room(&self) -> usize {
            self.0
        }

        fn accept(&mut self, item: T, (): ()) {
            self.0 -= 1;
            self.1(item);
        }
    }

    let mut demand = Demand::new(Each(room, each), usize::MAX);
    subscriber.poll_emit(&mut Context::from_waker(Waker::noop()), &mut demand)
}
