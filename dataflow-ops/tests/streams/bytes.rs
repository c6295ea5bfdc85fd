//! Bounds in bytes. Each item here is its own weight.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::{ErrorKind, SendError, Unbounded, Weighed};

use crate::{add_probe, ledger, stalled};

const MANY: Capacity = capacity!(1000);

fn hundred_bytes<R, K>(edge: Unbounded<usize, R, K>) -> Weighed<usize, R, K> {
    edge.weighed(100, |&bytes| bytes)
}

#[tokio::test(start_paused = true)]
async fn the_bound_holds_and_the_producer_waits() {
    let (source, upstream) = probe_publisher();
    upstream.push([40, 40, 30, 100, 0, 1]);
    let (running, downstream) = stalled(hundred_bytes(source.edge("e")).bounded(MANY, Wait));
    idle().await;
    assert_eq!(
        (ledger(&running, "e").queued_bytes, upstream.emitted()),
        (Some(80), 3)
    );
    let mut held = Vec::new();
    for _ in 0..6 {
        held.push((
            downstream.pull(1).await[0],
            ledger(&running, "e").queued_bytes.unwrap(),
        ));
    }
    assert_eq!(
        held,
        [(40, 70), (40, 30), (30, 100), (100, 1), (0, 1), (1, 0)]
    );
}

#[tokio::test(start_paused = true)]
async fn the_bound_in_items_holds_too() {
    let (running, _downstream) =
        stalled(hundred_bytes(from_iter([0; 9]).edge("e")).bounded(capacity!(3), Wait));
    idle().await;
    assert_eq!(ledger(&running, "e").queued, 3);
}

#[tokio::test(start_paused = true)]
async fn drop_oldest_evicts_as_much_as_it_must() {
    let (running, downstream) =
        stalled(hundred_bytes(from_iter([30, 31, 32, 60]).edge("e")).bounded(MANY, DropOldest));
    idle().await;
    assert_eq!(downstream.pull(10).await, [32, 60]);
    assert_eq!(ledger(&running, "e").discarded[Reason::Overflow], 2);
}

#[tokio::test(start_paused = true)]
async fn an_item_larger_than_the_bound_never_hangs_and_evicts_nothing() {
    let edge = || hundred_bytes(from_iter([10, 101, 20]).edge("e"));
    let patience = WaitThenShed(Duration::from_secs(3600));
    let cases = [
        (edge().bounded(MANY, DropOldest), Reason::Overflow),
        (edge().bounded(MANY, DropNewest), Reason::Overflow),
        (edge().bounded(MANY, patience), Reason::Shed),
    ];
    for (edge, reason) in cases {
        let (running, downstream) = stalled(edge);
        idle().await;
        assert_eq!(downstream.pull(10).await, [10, 20]);
        assert_eq!(ledger(&running, "e").discarded[reason], 1);
    }

    let error = edge().bounded(MANY, Wait).for_each(drop).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Overflow);
    assert_eq!(
        error.to_string(),
        "`e` overflowed: an item is larger than its 100 bytes"
    );

    let (orders, _edge) = hundred_bytes(inlet("e")).bounded(MANY, Wait);
    assert_eq!(orders.send(101).await, Err(SendError::Full(101)));
    assert_eq!(orders.send(100).await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_coupled_branch_can_be_bounded_in_bytes() {
    let [light, heavy] = from_iter([60; 50]).fan_out(["light", "heavy"]);
    let mut graph = Graph::new();
    let light = add_probe(&mut graph, light.coupled(MANY));
    let heavy = add_probe(&mut graph, hundred_bytes(heavy).coupled(MANY));
    let _running = graph.run().unwrap();
    assert_eq!(light.pull(100).await.len(), 2);
    assert_eq!((heavy.pull(100).await.len(), light.take().len()), (50, 48));
}
