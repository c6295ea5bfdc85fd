use dataflow_ops::hub::Evicted;
use dataflow_ops::prelude::*;

use crate::{FOUR, publish, push, watch};

#[tokio::test(start_paused = true)]
async fn each_subscriber_gets_what_follows_its_joining_at_its_own_pace() {
    let (trades, feed) = hub("trades", FOUR).bounded(capacity!(8), Fail);
    let (upstream, _running) = publish(feed);
    let early = watch(trades.subscribe().unwrap());
    push(&upstream, 1..=3).await;
    let late = watch(trades.subscribe().unwrap());
    push(&upstream, 4..=5).await;

    assert_eq!(early.pull(2).await, [1, 2]);
    assert_eq!(late.pull(9).await, [4, 5]);
    push(&upstream, [6]).await;
    assert_eq!(late.take(), [6]);
    assert_eq!(early.pull(9).await, [3, 4, 5, 6]);
}

#[tokio::test(start_paused = true)]
async fn one_that_lags_skips_to_the_oldest_item_and_counts_the_gap() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, DropOldest);
    let (upstream, _running) = publish(feed);
    let subscriber = trades.subscribe().unwrap();
    let (seat, slow) = (subscriber.seat(), watch(subscriber));
    push(&upstream, 1..=10).await;

    let ledger = seat.ledger();
    assert_eq!((ledger.offered, ledger.queued), (10, 4));
    assert_eq!(ledger.discarded[Reason::Overflow], 6);
    assert_eq!(slow.pull(9).await, [7, 8, 9, 10]);
}

#[tokio::test(start_paused = true)]
async fn one_that_must_see_no_gap_is_evicted_alone() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, Fail);
    let (upstream, running) = publish(feed);
    let [fast, slow] = [(); 2].map(|()| watch(trades.subscribe().unwrap()));
    fast.request(u64::MAX);
    for trade in 1..=5 {
        push(&upstream, [trade]).await;
    }

    assert_eq!(slow.pull(9).await, [0; 0]);
    let error = slow.outcome().unwrap().unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Evicted::Lagged(4)));
    assert_eq!((fast.take(), fast.outcome()), (vec![1, 2, 3, 4, 5], None));
    assert!(running.snapshot().edge("trades").unwrap().balances());
}

#[tokio::test(start_paused = true)]
async fn copies_that_were_not_emitted_count_as_cancelled() {
    let (trades, feed) = hub("trades", FOUR).bounded(capacity!(64), Fail);
    let subscriber = trades.subscribe().unwrap();
    let seat = subscriber.seat();
    from_iter(0..50).into_hub(feed).await.unwrap();

    let first = subscriber.take_while(|&n| n < 20).count().await;
    assert_eq!(first, Ok(20));
    let ledger = seat.ledger();
    assert_eq!(ledger.delivered, 21);
    assert_eq!(ledger.discarded[Reason::Cancelled], 29);
}
