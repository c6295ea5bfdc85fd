//! The figures of a snapshot, where they are easiest to get wrong.

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use dataflow_ops::{ErrorKind, Running};

use crate::{Bin, add_probe, in_bursts_of, ledger, stalled};

const ONE: Capacity = capacity!(1);
const FOUR: Capacity = capacity!(4);
const PLENTY: Capacity = capacity!(64);

/// Runs `chain` in one burst, up to its panic.
async fn panicking<P>(chain: P) -> Running
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let mut graph = in_bursts_of(PLENTY);
    add_probe(&mut graph, chain).request(u64::MAX);
    let mut running = graph.run().unwrap();
    let error = running.wait().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panicked);
    running
}

#[tokio::test(start_paused = true)]
async fn items_that_the_consumer_has_taken_and_not_emitted_are_still_queued() {
    let (sender, edge) = inlet("e").bounded(PLENTY, Wait);
    let (running, downstream) = stalled(edge);
    (0..10).for_each(|n| _ = sender.offer(n));
    assert_eq!(downstream.pull(3).await, [0, 1, 2]);
    (10..15).for_each(|n| _ = sender.offer(n));
    let mut edge = ledger(&running, "e");
    assert_eq!((edge.delivered, edge.queued, edge.high_water), (3, 12, 12));
    assert_eq!(edge.queued_bytes, None);
    edge.queued -= 1;
    assert!(!edge.balances());

    downstream.cancel();
    idle().await;
    let edge = ledger(&running, "e");
    assert_eq!((edge.delivered, edge.discarded[Reason::Cancelled]), (3, 12));
}

#[tokio::test(start_paused = true)]
async fn an_edge_is_starved_only_while_it_is_empty_and_has_demand() {
    let (sender, edge) = inlet("e").bounded(FOUR, Wait);
    let (running, downstream) = stalled(edge);
    let is_starved = || ledger(&running, "e").starved;
    idle().await;
    assert!(!is_starved());
    downstream.pull(1).await;
    assert!(is_starved());
    sender.offer(1);
    idle().await;
    assert!(!is_starved());
}

#[test]
fn a_depth_gives_the_bytes_in_use_as_a_share_of_the_places() {
    let depth = Depth::new();
    let edge = hot("e").report_depth(&depth).weighed(1000, |&size| size);
    let (feed, _edge) = edge.bounded(capacity!(20), Fail);
    feed.offer(300);
    feed.offer(450);
    let level = depth.level().unwrap();
    assert_eq!((level.queued, level.places_by_weight), (2, 15));
}

#[tokio::test(start_paused = true)]
async fn edges_of_one_name_that_run_at_once_add_up() {
    let edge = |_| inlet("e").weighed(99, |_: &u8| 10).bounded(ONE, Wait);
    let (mut senders, edges): (Vec<_>, Vec<_>) = (0..7).map(edge).unzip();
    let (running, downstream) = stalled(from_iter(edges).flat_map_merge(PLENTY, |edge| edge));
    downstream.pull(1).await;
    senders.pop();
    idle().await;
    let line = ledger(&running, "e");
    assert_eq!((line.capacity, line.starved), (6, true));

    senders[0].offer(0);
    idle().await;
    for sender in senders {
        sender.offer(1);
        tokio::spawn(async move { sender.send(2).await });
    }
    idle().await;
    let line = ledger(&running, "e");
    assert_eq!((line.delivered, line.queued, line.blocked), (1, 6, 6));
    assert_eq!(line.queued_bytes, Some(60));
}

#[tokio::test(start_paused = true)]
async fn a_bridge_is_blocked_only_while_its_window_is_full() {
    let (sender, edge) = inlet("e").bounded(PLENTY, Wait);
    let bridge = edge.bounded_elastic("call", ONE, FOUR, |n| n);
    let (running, _downstream) = stalled(bridge.unordered());
    for queued in 1..=4 {
        sender.offer(queued);
        idle().await;
        let call = ledger(&running, "call");
        assert_eq!((call.queued, call.blocked), (queued, queued / 4));
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_mid_burst_leaves_nothing_of_that_burst_uncounted() {
    let numbers = || from_iter(0..10);
    let not_seven = |&n: &u32| assert_ne!(n, 7);

    let running = panicking(numbers().filter(|n| n % 2 == 1).inspect(not_seven)).await;
    let filtered = running.snapshot().stage("filter").unwrap().discarded;
    assert_eq!(filtered[Reason::Filtered], 4);

    let checked = numbers().inspect(not_seven);
    let running = panicking(checked.bounded_elastic("call", ONE, PLENTY, drop)).await;
    let call = ledger(&running, "call");
    assert_eq!((call.offered, call.discarded[Reason::Cancelled]), (7, 7));

    let running = panicking(numbers().edge("e").conflate(move |_, n| not_seven(&n))).await;
    let edge = ledger(&running, "e");
    assert_eq!((edge.offered, edge.discarded[Reason::Failed]), (10, 3));
}

#[tokio::test(start_paused = true)]
async fn items_for_edges_that_were_never_bound_are_counted() {
    let [a, b, c] = from_iter(0..30).partition(["a", "b", "c"], |n| n % 3);
    drop((a, c));
    let (running, downstream) = stalled(b.bounded(FOUR, Wait));
    assert_eq!(downstream.pull(u64::MAX).await.len(), 10);
    let lost = running.snapshot().stage("a, b, c").unwrap().discarded;
    assert_eq!(lost[Reason::Cancelled], 20);
}

#[tokio::test(start_paused = true)]
async fn a_branch_keeps_its_hook_and_its_depth_when_it_is_decoupled() {
    let (bin, depth) = (Bin::new(), Depth::new());
    let [branch] = from_iter(0..2).fan_out(["branch"]);
    let branch = branch.on_discard(bin.hook()).report_depth(&depth);
    let _stalled = stalled(branch.decoupled().bounded(ONE, DropNewest));
    idle().await;
    assert_eq!(bin.take(), [(1, Reason::Overflow)]);
    assert_eq!(depth.level().unwrap().queued, 1);
}

#[tokio::test(start_paused = true)]
async fn the_drop_of_a_discarded_item_may_read_its_own_edge() {
    struct Curious(Depth);

    impl Drop for Curious {
        fn drop(&mut self) {
            self.0.level();
        }
    }

    let depth = Depth::new();
    let items = [(); 3].map(|()| Curious(depth.clone()));
    let edge = from_iter(items).edge("e").report_depth(&depth);
    let (running, _downstream) = stalled(edge.bounded(ONE, DropNewest));
    idle().await;
    assert_eq!(ledger(&running, "e").discarded[Reason::Overflow], 2);
}
