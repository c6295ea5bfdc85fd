use std::time::Duration;

use dataflow_ops::policy::Suits;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::{EdgeSnapshot, ErrorKind, Outcome, kind};
use tokio::time::sleep;

use crate::{Bin, ledger, stalled};

const FOUR: Capacity = capacity!(4);

/// Ten items meet four places and a stalled sink, which then takes all that it can get.
async fn overflow(
    policy: impl Suits<kind::Tasks>,
) -> (Vec<u32>, Vec<(u32, Reason)>, EdgeSnapshot, Outcome) {
    let bin = Bin::new();
    let edge = from_iter(0..10)
        .edge("e")
        .on_discard(bin.hook())
        .bounded(FOUR, policy);
    let (mut running, downstream) = stalled(edge);
    sleep(Duration::from_secs(1)).await;
    assert_eq!(ledger(&running, "e").queued, 4);
    let delivered = downstream.pull(100).await;
    let outcome = running.wait().await;
    (delivered, bin.take(), ledger(&running, "e"), outcome)
}

fn all(items: std::ops::Range<u32>, reason: Reason) -> Vec<(u32, Reason)> {
    items.map(|item| (item, reason)).collect()
}

#[tokio::test(start_paused = true)]
async fn wait_loses_nothing() {
    let (delivered, discarded, ledger, outcome) = overflow(Wait).await;
    assert_eq!(
        (delivered, discarded, outcome),
        ((0..10).collect(), vec![], Ok(()))
    );
    assert_eq!(
        (ledger.offered, ledger.delivered, ledger.high_water),
        (10, 10, 4)
    );
}

#[tokio::test(start_paused = true)]
async fn drop_newest_keeps_the_first() {
    let (delivered, discarded, ledger, _) = overflow(DropNewest).await;
    assert_eq!(
        (delivered, discarded),
        (vec![0, 1, 2, 3], all(4..10, Reason::Overflow))
    );
    assert_eq!(ledger.discarded[Reason::Overflow], 6);
}

#[tokio::test(start_paused = true)]
async fn drop_oldest_keeps_the_last() {
    let (delivered, discarded, ledger, _) = overflow(DropOldest).await;
    assert_eq!(
        (delivered, discarded),
        (vec![6, 7, 8, 9], all(0..6, Reason::Overflow))
    );
    assert_eq!(ledger.discarded[Reason::Overflow], 6);
}

#[tokio::test(start_paused = true)]
async fn each_item_waits_its_time_and_is_then_shed() {
    let (delivered, discarded, ledger, _) =
        overflow(WaitThenShed(Duration::from_millis(300))).await;
    assert_eq!(
        (delivered, discarded),
        (vec![0, 1, 2, 3, 7, 8, 9], all(4..7, Reason::Shed))
    );
    assert_eq!(ledger.discarded[Reason::Shed], 3);
}

#[tokio::test(start_paused = true)]
async fn fail_delivers_what_it_holds_and_then_names_the_edge() {
    let (delivered, discarded, _, outcome) = overflow(Fail).await;
    assert_eq!(
        (delivered, discarded[0]),
        (vec![0, 1, 2, 3], (4, Reason::Failed))
    );
    let error = outcome.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("e", ErrorKind::Overflow));
}

#[tokio::test(start_paused = true)]
async fn a_waiting_edge_counts_private_buffers_against_its_bound() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let (running, downstream) = stalled(source.edge("e").bounded(capacity!(100), Wait));
    let mut taken = 0;
    for request in [1, 1, 37, 100, 1000] {
        taken += downstream.pull(request).await.len();
        assert_eq!(upstream.emitted(), taken + 100);
        let edge = ledger(&running, "e");
        assert_eq!((edge.queued, edge.high_water, edge.blocked), (100, 100, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_between_two_snapshots_shows_in_the_high_water_mark() {
    let (prices, edge) = hot("e").bounded(capacity!(100), DropNewest);
    let (running, downstream) = stalled(edge);
    assert_eq!(ledger(&running, "e").high_water, 0);
    (0..70).for_each(|n| assert!(prices.offer(n).is_accepted()));
    downstream.pull(1000).await;
    let edge = ledger(&running, "e");
    assert_eq!((edge.queued, edge.high_water, edge.starved), (0, 70, true));
}

#[tokio::test(start_paused = true)]
async fn a_wild_input_neither_starves_nor_evicts_the_others() {
    let feeds = (0..40).map(|feed| {
        from_iter(std::iter::repeat_n(
            feed,
            if feed == 0 { 10_000 } else { 3 },
        ))
    });
    let (running, downstream) = stalled(fan_in(feeds).edge("e").bounded(FOUR, DropOldest));
    idle().await;
    let mut first_round = Vec::new();
    for _ in 0..40 {
        first_round.extend(downstream.pull(1).await);
    }
    first_round.sort_unstable();
    assert_eq!(first_round, Vec::from_iter(0..40));
    let edge = ledger(&running, "e");
    assert_eq!((edge.capacity, edge.discarded.total()), (160, 10_000 - 4));
}

#[tokio::test]
async fn a_fan_in_of_nothing_completes() {
    let nothing = fan_in(Vec::<Edge<u8>>::new()).edge("e").bounded(FOUR, Wait);
    assert_eq!(nothing.fold(0, |sum, n| sum + n).await, Ok(0));
}

#[tokio::test(start_paused = true)]
async fn a_filter_counts_and_hands_over_what_it_leaves_out() {
    let bin = Bin::new();
    let odd = from_iter(0..5)
        .filter(|n| n % 2 == 1)
        .on_discard(bin.hook())
        .named("odd");
    let (running, downstream) = stalled(odd);
    assert_eq!(downstream.pull(10).await, [1, 3]);
    assert_eq!(bin.take(), [0, 2, 4].map(|n| (n, Reason::Filtered)));
    let snapshot = serde_json::json!(running.snapshot().stage("odd"));
    assert_eq!(
        snapshot,
        serde_json::json!({"name": "odd", "discarded": {"filtered": 3}})
    );
}
