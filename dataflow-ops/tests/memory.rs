//! The plan's bytes against the allocator's. Alone in its binary, since the allocator is global.

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher, probe_subscriber};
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

/// Keys come and go, while some subscribers read and the others do not.
async fn check_hub() {
    const KEYS: u64 = 1100;
    let (book, feed) = hub("book", capacity!(40)).latest_by_key(capacity!(KEYS as usize), Fail);
    let (source, upstream) = probe_publisher::<std::ops::Range<u64>>();
    let churn = |key: u64| {
        [
            Update::Remove(key.wrapping_sub(KEYS)),
            Update::Set(key, [key; 16]),
        ]
    };
    let mut graph = Graph::new();
    let updates = source.flat_map(move |keys| keys.flat_map(churn));
    graph.sink("publish", updates.into_hub(feed));
    let planned = graph.plan().node("book").unwrap().bytes as usize;

    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let running = graph.run().unwrap();
    let _stalled = Vec::from_iter((0..10).map(|_| book.subscribe().unwrap()));
    for _ in 0..30 {
        tokio::spawn(book.subscribe().unwrap().count().into_future());
    }
    for round in 0..8 {
        upstream.push(std::iter::once(round * KEYS..(round + 1) * KEYS));
        idle().await;
        assert_eq!(running.snapshot().hubs[0].held, KEYS as usize);
    }
    let used = HEAP.peak_usage() - before;
    assert!(
        (planned / 5..planned).contains(&used),
        "{used} bytes were used, of {planned}"
    );
}

/// The many items of one record are merged, and so are their receipts.
async fn check_shares_of_one_record() {
    let source = dataflow_ops::acknowledged("log", capacity!(1), |feeder| async move {
        feeder.deliver([(20_000, ())]);
        std::future::pending().await
    });
    let merged = source
        .flat_map(|items| 0..items)
        .edge("e")
        .conflate(|_, _| ());
    let before = HEAP.current_usage();
    let (subscriber, _downstream) = probe_subscriber();
    tokio::spawn(merged.subscribe(subscriber).into_future());
    idle().await;
    let used = HEAP.current_usage().saturating_sub(before);
    assert!(used < 2 * FIXED, "{used} bytes are in use");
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
    check_hub().await;
    check_shares_of_one_record().await;
}
