use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dataflow_ops::ErrorKind;
use dataflow_ops::Update::{Remove, Set};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use futures::{FutureExt, StreamExt};

use crate::{FOUR, poll, publish, push, watch};

#[tokio::test(start_paused = true)]
async fn a_joiner_gets_the_last_values_and_then_their_changes() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let history = [Set('a', 1), Set('b', 1), Set('c', 1), Set('a', 2)];
    push(&upstream, history.into_iter().chain([Remove('b')])).await;

    let subscriber = book.subscribe().unwrap();
    let (seat, joiner) = (subscriber.seat(), watch(subscriber));
    assert_eq!(joiner.pull(9).await, [Set('a', 2), Set('c', 1)]);
    push(&upstream, [Set('c', 2), Remove('a')]).await;
    assert_eq!(joiner.take(), [Set('c', 2), Remove('a')]);
    assert_eq!((seat.ledger().offered, seat.ledger().delivered), (4, 4));
}

#[tokio::test(start_paused = true)]
async fn a_hot_key_neither_starves_nor_is_starved() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let slow = watch(book.subscribe().unwrap());
    let mut keys = String::new();
    for price in 0..9 {
        push(&upstream, "hahbh".chars().map(|key| Set(key, price))).await;
        let [Set(key, got)] = slow.pull(1).await[..] else {
            panic!("one value was due")
        };
        assert_eq!(got, price);
        keys.push(key);
    }
    assert_eq!(keys, "habhabhab");
}

#[tokio::test(start_paused = true)]
async fn a_value_that_changes_during_a_poll_is_not_emitted_stale() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (prices, edge) = hot("prices").bounded(FOUR, Fail);
    let mut feeding = edge.into_hub(feed).into_future();
    let mut set = |key, price| {
        prices.offer(Set(key, price));
        while book.snapshot().published < price {
            assert!((&mut feeding).now_or_never().is_none());
        }
    };
    set('a', 1);
    set('b', 2);

    let mut got = Vec::new();
    let _ = poll(&mut book.subscribe().unwrap(), 9, |update| {
        got.push(update);
        if got.len() == 1 {
            set('b', 3);
        }
    });
    assert_eq!(got, [Set('a', 1), Set('b', 3)]);
}

#[tokio::test(start_paused = true)]
async fn a_filter_is_asked_once_for_each_key_and_other_keys_do_not_wake_it() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let [asked, polls] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let (asking, polling) = (asked.clone(), polls.clone());
    let subscriber = book.subscribe_to(move |&key| {
        asking.fetch_add(1, Relaxed);
        key != 'b'
    });
    let subscriber = subscriber.unwrap();
    let seat = subscriber.seat();
    let mut run = subscriber.count().into_future();
    tokio::spawn(std::future::poll_fn(move |cx| {
        polling.fetch_add(1, Relaxed);
        run.poll_unpin(cx)
    }));
    push(&upstream, [Set('a', 0), Set('b', 0)]).await;

    let before = polls.load(Relaxed);
    push(&upstream, (1..=50).map(|price| Set('b', price))).await;
    push(&upstream, [Remove('b')]).await;
    assert_eq!(polls.load(Relaxed), before);
    // It takes the slot of the key that was left out.
    push(&upstream, [Set('c', 0)]).await;
    assert_eq!(asked.load(Relaxed), 3);
    assert_eq!(seat.ledger().delivered, 2);
    assert!(seat.ledger().balances());
}

#[tokio::test(start_paused = true)]
async fn a_stalled_subscriber_holds_no_slot_and_still_hears_of_the_removal() {
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(1), Fail);
    let (upstream, _running) = publish(feed);
    let stalled = watch(book.subscribe().unwrap());
    push(&upstream, [Set(0, ())]).await;
    assert_eq!(stalled.pull(1).await, [Set(0, ())]);

    let churn = (0..5000).flat_map(|key| [Remove(key), Set(key + 1, ())]);
    push(&upstream, churn).await;
    assert_eq!(stalled.pull(9).await, [Remove(0), Set(5000, ())]);
}

#[tokio::test(start_paused = true)]
async fn a_key_beyond_the_bound_is_dropped_or_fails_the_hub() {
    let updates = || from_iter([Set('a', 1), Set('b', 1), Remove('z'), Set('a', 2)]);
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(1), DropNewest);
    let mut graph = Graph::new();
    graph.sink("publish", updates().into_hub(feed));
    let mut running = graph.run().unwrap();
    running.wait().await.unwrap();
    let discarded = running.snapshot().edge("book").unwrap().discarded;
    let expected = [(Reason::Overflow, 1), (Reason::Filtered, 1)];
    assert_eq!(Vec::from_iter(discarded.iter()), expected);
    let last = book.subscribe().unwrap().collect(FOUR).await;
    assert_eq!(last, Ok(vec![Set('a', 2)]));

    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(1), Fail);
    let error = updates().into_hub(feed).await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("book", ErrorKind::Overflow));
    let got = book.subscribe().unwrap().into_stream().collect::<Vec<_>>();
    assert_eq!(got.await, [Ok(Set('a', 1)), Err(error)]);
}

#[tokio::test(start_paused = true)]
async fn more_keys_than_one_look_covers_all_arrive() {
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(10_000), Fail);
    let (upstream, _running) = publish(feed);
    let all = watch(book.subscribe().unwrap());
    let last = book.subscribe_to(|&key| key == 9999).unwrap();
    let last = tokio::spawn(last.into_stream().collect::<Vec<_>>());
    push(&upstream, (0..30_000).map(|n| Set(n % 10_000, n))).await;
    upstream.complete();
    idle().await;

    let expected = Vec::from_iter((20_000..30_000).map(|n| Set(n % 10_000, n)));
    assert_eq!(all.pull(u64::MAX).await, expected);
    assert_eq!(last.await.unwrap().pop(), Some(Ok(Set(9999, 29_999))));
}
