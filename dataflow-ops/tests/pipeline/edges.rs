use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Depth, ErrorKind, Role};

use crate::{push, run};

#[tokio::test]
async fn every_kind_of_edge_is_the_builders() {
    const LANES: usize = 4;
    const KEYS: Capacity = capacity!(32);
    let configured: Capacity = "24".parse().unwrap();
    let patient = WaitThenShed(Duration::from_secs(60));
    let key = |n: &u32| n % 2;
    let add = |sum: &mut u32, n| *sum += n;

    let declared = pipeline! {
        from_iter([7_u32])
            -[literal: queue(16, Wait).on_own_thread()]-> map(|n| n + 1)
            -[product: queue(2 * LANES, DropOldest)]-> take(1)
            -[constant: queue(LANES, Fail).weighed(64, |_| 8)]-> take(1)
            -[setting: queue(configured, patient)]-> take(1)
            -[newest: latest]-> take(1)
            -[keyed: latest_by(KEYS, Wait, key)]-> take(1)
            -[summed: conflate(add)]-> take(1)
            -[sums: conflate_by(8, DropNewest, key, add)]-> sink all: fold(Vec::new(), push);
    };

    let edge = from_iter([7_u32])
        .edge("literal")
        .on_own_thread()
        .bounded(capacity!(16), Wait);
    let edge = edge
        .map(|n| n + 1)
        .edge("product")
        .bounded(capacity!(8), DropOldest);
    let edge = edge
        .take(1)
        .edge("constant")
        .weighed(64, |_| 8)
        .bounded(capacity!(4), Fail);
    let edge = edge.take(1).edge("setting").bounded(configured, patient);
    let edge = edge.take(1).edge("newest").on_backpressure_latest();
    let edge = edge
        .take(1)
        .edge("keyed")
        .on_backpressure_latest_by(KEYS, Wait, key);
    let edge = edge.take(1).edge("summed").conflate(add);
    let edge = edge
        .take(1)
        .edge("sums")
        .conflate_by(capacity!(8), DropNewest, key, add);
    let mut built = Graph::new();
    built.sink("all", edge.fold(Vec::new(), push));

    assert_eq!(declared.graph.plan(), built.plan());
    run(declared.graph).await;
    assert_eq!(declared.all.await.unwrap(), [8]);
}

#[tokio::test]
async fn the_caller_gets_the_inlets() {
    let depth = Depth::new();
    let dropped = Arc::new(AtomicU32::new(0));
    let tally = dropped.clone();
    let note = move |n, _| tally.store(n, Ordering::Relaxed);
    let declared = pipeline! {
        hot<u32> -[ticks: queue(2, DropOldest).on_discard(note).report_depth(&depth)]-> @ticks;
        inlet<u32> -[orders: queue(1, Reject)]-> @orders;
        inlet<u32, ()> -[records: queue(1, Wait)]-> @records;
        fan_in(@ticks, @orders, @records) -[all: queue(8, Wait)]-> sink sum: fold(0, |a, b| a + b);
    };

    for tick in [1, 2, 4] {
        assert!(declared.ticks.offer(tick).is_accepted());
    }
    assert_eq!(dropped.load(Ordering::Relaxed), 1);
    declared.orders.send(10).await.unwrap();
    assert_eq!(declared.orders.offer(20), Offer::Rejected(20));
    declared.records.send_with_receipt(100, ()).await.unwrap();
    drop((declared.ticks, declared.orders, declared.records));
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 116);
}

#[test]
fn an_edge_can_be_chosen_at_run_time() {
    for is_lossy in [true, false] {
        let declared = pipeline! {
            from_iter(0..9) -[quotes: match is_lossy {
                true => latest_by(64, Wait, |n| n % 2),
                false => queue(8, Wait),
            }]-> sink book: for_each(drop);
        };
        let role = declared.graph.plan().node("quotes").unwrap().role;
        assert!(matches!(role, Role::Edge { conflates, .. } if conflates == is_lossy));
    }
}

#[tokio::test]
async fn budgets_and_lossless_sinks_are_enforced() {
    let lossy = pipeline! { from_iter(0..9) -[e: latest]-> lossless sink s: for_each(drop) };
    let large = pipeline! { from_iter(0..9) -[e: queue(4096, Wait)]-> sink s: for_each(drop) };
    for graph in [lossy.graph, large.graph.with_memory_budget(100)] {
        assert_eq!(graph.run().err().unwrap().kind(), ErrorKind::Refused);
    }
}
