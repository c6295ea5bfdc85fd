//! What a hub and its seats say of themselves.

use dataflow_ops::Update::{Remove, Set};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;

use crate::{FOUR, publish, push, watch};

#[tokio::test(start_paused = true)]
async fn it_counts_what_it_holds_and_numbers_its_subscribers() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let sets = "abca".chars().map(|key| Set(key, 1));
    let updates = from_iter(sets.chain([Remove('b'), Remove('z')]));
    updates.into_hub(feed).await.unwrap();
    assert_eq!((book.snapshot().published, book.snapshot().held), (5, 2));
    let values = book.subscribe().unwrap().filter_map(Update::into_value);
    assert_eq!(values.collect(FOUR).await, Ok(vec![1, 1]));

    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, DropOldest);
    from_iter(0..9).into_hub(feed).await.unwrap();
    assert_eq!(trades.snapshot().held, 4);
    let ids = [(); 3].map(|()| trades.subscribe().unwrap().seat().id());
    assert_eq!(ids, [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn it_is_starved_only_while_someone_waits_and_nothing_is_queued() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, Fail);
    let (upstream, running) = publish(feed);
    let is_starved = || running.snapshot().edge("trades").unwrap().starved;
    let [eager, _stalled] = [(); 2].map(|()| watch(trades.subscribe().unwrap()));
    idle().await;
    assert!(!is_starved());
    eager.pull(9).await;
    assert!(is_starved());
    push(&upstream, [1]).await;
    assert!(!is_starved());
}

#[tokio::test(start_paused = true)]
async fn removals_that_are_inferred_or_moot_keep_a_ledger_exact() {
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(1), Fail);
    let (upstream, _running) = publish(feed);
    let subscriber = book.subscribe().unwrap();
    let (seat, slow) = (subscriber.seat(), watch(subscriber));
    let counts = || {
        let ledger = seat.ledger();
        assert!(ledger.balances(), "{ledger:?}");
        (ledger.delivered, ledger.discarded[Reason::Superseded])
    };
    push(&upstream, [Set('a', 1), Remove('a')]).await;
    assert_eq!((slow.pull(1).await, counts()), (vec![], (0, 2)));

    push(&upstream, [Set('b', 1)]).await;
    push(&upstream, [Remove('b'), Set('c', 1)]).await;
    assert_eq!(slow.pull(9).await, [Set('b', 1), Remove('b'), Set('c', 1)]);
    assert_eq!(counts(), (3, 3));
}

#[tokio::test]
async fn a_joiner_has_every_key_queued_however_many_there_are() {
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(3500), Fail);
    let updates = from_iter((0..3500).map(|key| Set(key, ())));
    updates.into_hub(feed).await.unwrap();
    assert_eq!(book.subscribe().unwrap().seat().ledger().queued, 3500);
}

#[tokio::test(start_paused = true)]
async fn items_that_were_queued_can_still_be_overwritten() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, DropOldest);
    let (upstream, _running) = publish(feed);
    let subscriber = trades.subscribe().unwrap();
    let (seat, slow) = (subscriber.seat(), watch(subscriber));
    push(&upstream, 1..=4).await;
    assert_eq!(slow.pull(1).await, [1]);
    push(&upstream, 5..=7).await;
    assert_eq!(slow.pull(9).await, [4, 5, 6, 7]);
    assert_eq!(seat.ledger().discarded[Reason::Overflow], 2);
}
