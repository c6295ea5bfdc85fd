//! The plan's bytes against the allocator's. Alone in its binary, since the allocator is global.

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_subscriber};
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Tasks, names and wakers, which do not grow with a bound and are not in the plan.
const FIXED: usize = 32 << 10;

type Item = [u64; 16];

async fn check(build: impl FnOnce(dataflow_ops::Unbounded<Item>) -> Edge<Item>) {
    let feed = |feed: u64| from_iter((0..50_000_u64).map(move |n| [n * 3 + feed; 16]));
    let (subscriber, downstream) = probe_subscriber();
    let mut graph = Graph::new();
    graph.sink(
        "sink",
        build(fan_in((0..3).map(feed)).edge("e"))
            .map(drop)
            .subscribe(subscriber),
    );
    let plan = graph.plan();

    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let _running = graph.run().unwrap();
    idle().await;
    for request in [1, 700, 3000, 29, 20_000, 20_000] {
        downstream.pull(request).await;
    }
    let (used, planned) = (HEAP.peak_usage() - before, plan.bytes() as usize);
    assert!(
        used <= planned + FIXED,
        "{used} bytes were used, of {planned}:\n{plan}"
    );
    assert!(
        used > planned / 5,
        "only {used} bytes were used, of {planned}:\n{plan}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_full_edge_takes_no_more_memory_than_its_plan_says() {
    const BOUND: Capacity = capacity!(3000);
    check(|edge| edge.bounded(BOUND, Wait)).await;
    check(|edge| edge.bounded(BOUND, DropOldest)).await;
    check(|edge| edge.on_discard(|_, _| ()).bounded(BOUND, DropNewest)).await;
    check(|edge| edge.on_backpressure_latest_by(BOUND, Wait, |item| item[0])).await;
    check(|edge| edge.on_backpressure_latest_by(BOUND, DropOldest, |item| item[0])).await;
    check(|edge| edge.weighed(0, |_| 0).bounded(BOUND, Wait)).await;
}
