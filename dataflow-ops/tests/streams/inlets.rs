use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use dataflow_ops::{Depth, ErrorKind, SendError};
use futures::FutureExt;
use tokio::time::Instant;

use crate::{Bin, ledger, push, stalled};

const ONE: Capacity = capacity!(1);
const SECOND: Duration = Duration::from_secs(1);

#[test]
fn an_offer_needs_no_runtime_and_says_what_became_of_the_item() {
    let second_offer = |(inlet, _edge): (dataflow_ops::HotInlet<u8>, Edge<u8>)| {
        assert_eq!(inlet.offer(1), Offer::Queued);
        inlet.offer(2)
    };
    assert_eq!(
        second_offer(hot("e").bounded(ONE, DropNewest)),
        Offer::Discarded(Reason::Overflow)
    );
    assert_eq!(
        second_offer(hot("e").bounded(ONE, DropOldest)),
        Offer::Displaced(Reason::Overflow)
    );
    assert_eq!(
        second_offer(hot("e").bounded(ONE, Reject)),
        Offer::Rejected(2)
    );
    assert_eq!(
        second_offer(hot("e").bounded(ONE, Fail)),
        Offer::Discarded(Reason::Failed)
    );
    assert_eq!(
        second_offer(hot("e").on_backpressure_latest()),
        Offer::Displaced(Reason::Superseded)
    );

    let (inlet, edge) = hot("e").bounded(ONE, DropNewest);
    drop(edge);
    assert_eq!(inlet.offer(3), Offer::Closed(3));
}

#[test]
fn a_hook_may_offer_to_its_own_edge() {
    let slot = std::sync::Arc::new(std::sync::OnceLock::<dataflow_ops::HotInlet<u8>>::new());
    let (bin, again) = (Bin::new(), slot.clone());
    let record = bin.hook();
    let hook = move |item, reason| {
        record(item, reason);
        if item == 2 {
            again.get().unwrap().offer(3);
        }
    };
    let (inlet, _edge) = hot("e").on_discard(hook).bounded(ONE, DropNewest);
    let inlet = slot.get_or_init(|| inlet);
    inlet.offer(1);
    inlet.offer(2);
    assert_eq!(bin.take(), [(2, Reason::Overflow), (3, Reason::Overflow)]);
}

#[tokio::test(start_paused = true)]
async fn senders_wait_and_are_served_in_turn() {
    let (orders, edge) = inlet("e").bounded(ONE, Wait);
    let (running, downstream) = stalled(edge);
    for n in 0..100 {
        let orders = orders.clone();
        tokio::spawn(async move { orders.send(n).await.unwrap() });
    }
    drop(orders);
    idle().await;
    assert_eq!(ledger(&running, "e").blocked, 99);
    assert_eq!(downstream.pull(1000).await, Vec::from_iter(0..100));
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn a_sender_that_gives_up_passes_its_turn_on() {
    let (orders, edge) = inlet("e").bounded(ONE, Wait);
    let (_running, downstream) = stalled(edge);
    orders.send(1).await.unwrap();
    let mut quitter = Box::pin(orders.send(2));
    assert!((&mut quitter).now_or_never().is_none());
    let patient = orders.clone();
    tokio::spawn(async move { patient.send(3).await });
    idle().await;
    assert_eq!(downstream.pull(10).await, [1]);
    drop(quitter);
    idle().await;
    assert_eq!(downstream.take(), [3]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_hands_the_item_back() {
    let (orders, edge) = inlet("e").bounded(ONE, Wait);
    let (running, _downstream) = stalled(edge);
    orders.send(1).await.unwrap();
    let start = Instant::now();
    assert_eq!(
        orders.send_timeout(2, SECOND).await,
        Err(SendError::Full(2))
    );
    assert_eq!(start.elapsed(), SECOND);
    assert_eq!(orders.offer(3), Offer::Rejected(3));
    let edge = ledger(&running, "e");
    assert_eq!((edge.discarded[Reason::Rejected], edge.blocked), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn the_shorter_of_timeout_and_patience_decides() {
    let (orders, edge) = inlet("e").bounded(ONE, WaitThenShed(2 * SECOND));
    let _graph = stalled(edge);
    orders.send(1).await.unwrap();
    assert_eq!(
        orders.send(2).await,
        Err(SendError::Discarded(Reason::Shed))
    );
    assert_eq!(
        orders.send_timeout(3, SECOND).await,
        Err(SendError::Full(3))
    );
    assert_eq!(
        orders.send_timeout(4, 3 * SECOND).await,
        Err(SendError::Discarded(Reason::Shed))
    );
}

#[tokio::test(start_paused = true)]
async fn a_waiting_sender_gets_its_item_back_on_cancel() {
    let (orders, edge) = inlet("e").bounded(ONE, Wait);
    let (running, _downstream) = stalled(edge);
    orders.send(1).await.unwrap();
    let waiting = tokio::spawn(async move { orders.send(2).await });
    idle().await;
    running.cancel();
    assert_eq!(waiting.await.unwrap(), Err(SendError::Closed(2)));
}

#[tokio::test]
async fn a_producer_that_dies_does_not_look_like_completion() {
    let (prices, edge) = hot("feed").bounded(ONE, DropNewest);
    let dying = prices.clone();
    let producer = std::thread::spawn(move || {
        dying.offer(1);
        panic!("the feed handler died");
    });
    assert!(producer.join().is_err());
    drop(prices);
    let error = edge.fold(Vec::new(), push).await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("feed", ErrorKind::Panicked));
}

#[tokio::test(start_paused = true)]
async fn an_inlet_fails_after_what_is_queued() {
    let (prices, edge) = hot("feed").bounded(ONE, DropNewest);
    let (_running, downstream) = stalled(edge);
    prices.offer(1);
    prices.fail("line down");
    assert_eq!(downstream.pull(1).await, [1]);
    assert_eq!(
        downstream.outcome().unwrap().unwrap_err().to_string(),
        "`feed` failed: line down"
    );
}

#[test]
fn a_depth_follows_its_edge() {
    let depth = Depth::new();
    assert_eq!(depth.level(), None);
    let (prices, _edge) = hot("e")
        .report_depth(&depth)
        .bounded(capacity!(2), DropNewest);
    (0..3).for_each(|n| _ = prices.offer(n));
    let level = depth.level().unwrap();
    assert_eq!((level.queued, level.capacity, level.offered), (2, 2, 3));
}

#[tokio::test(start_paused = true)]
async fn later_small_items_do_not_overtake_a_large_one() {
    let (orders, edge) = inlet("e")
        .weighed(100, |&bytes| bytes)
        .bounded(capacity!(8), Wait);
    let (_running, downstream) = stalled(edge);
    for bytes in [30, 80, 10, 10] {
        let orders = orders.clone();
        tokio::spawn(async move { orders.send(bytes).await });
        idle().await;
    }
    assert_eq!(orders.offer(1), Offer::Rejected(1));
    assert_eq!(downstream.pull(10).await, [30, 80, 10, 10]);
}

#[tokio::test]
async fn a_loop_of_sends_that_never_wait_lets_the_consumer_run() {
    let (prices, edge) = inlet("e").on_backpressure_latest();
    let consumer = tokio::spawn(edge.first().into_future());
    while prices.send(1).await.is_ok() {}
    assert_eq!(consumer.await.unwrap(), Ok(Some(1)));
}
