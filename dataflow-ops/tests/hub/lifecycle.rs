use std::time::Duration;

use dataflow_ops::Update::Set;
use dataflow_ops::hub::Evicted;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher, probe_subscriber};
use dataflow_ops::{ErrorKind, Progress};
use futures::{FutureExt, StreamExt};
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

use crate::{FOUR, poll, publish, push, watch};

const PATIENCE: Duration = Duration::from_secs(4);

#[tokio::test(start_paused = true)]
async fn subscribers_are_bounded_and_one_that_leaves_frees_its_seat() {
    let (trades, feed) = hub("trades", capacity!(1)).bounded::<u8>(FOUR, Fail);
    let (_upstream, running) = publish(feed);
    let first = trades.subscribe().unwrap();
    let full = trades.subscribe().unwrap_err();
    assert_eq!(
        full.to_string(),
        "`trades` is full: its bound on subscribers is 1"
    );
    drop(first);
    let _second = trades.subscribe().unwrap();

    let hub = running.snapshot().hub("trades").unwrap().clone();
    assert_eq!((hub.subscribers, hub.joined, hub.refused), (1, 2, 1));
}

#[tokio::test(start_paused = true)]
async fn five_hundred_subscribers_are_one_line_and_receipts_wait_for_none() {
    let (book, feed) = hub("book", capacity!(500)).latest_by_key(FOUR, Fail);
    let (upstream, running) = publish(feed);
    let mut stalled = Vec::from_iter((0..500).map(|_| book.subscribe().unwrap()));
    push(&upstream, [Set('a', 1), Set('a', 2), Set('b', 1)]).await;
    assert_eq!(upstream.settled(), [0, 1, 2]);
    stalled.truncate(400);

    let [line] = &running.snapshot().edges[..] else {
        panic!("one line was due")
    };
    assert_eq!((line.offered, line.queued), (1500, 800));
    assert_eq!(line.discarded[Reason::Superseded], 500);
    assert_eq!(line.discarded[Reason::Cancelled], 200);
}

#[tokio::test(start_paused = true)]
async fn only_a_subscriber_that_leaves_items_waiting_is_evicted() {
    let builder = hub("book", FOUR).evict_after(PATIENCE);
    let (book, feed) = builder.latest_by_key(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let slow = watch(book.subscribe().unwrap());
    let quiet = watch(book.subscribe_to(|_| false).unwrap());
    quiet.request(1);
    // It asks once, and then its task is stuck elsewhere.
    let stalled = book.subscribe().unwrap();
    let (seat, mut stalled) = (stalled.seat(), stalled.into_stream());
    assert!(stalled.next().now_or_never().is_none());
    sleep(10 * PATIENCE).await;

    let (start, evicted) = (Instant::now(), seat.evicted());
    let evicted = tokio::spawn(evicted.map(move |error| (error, start.elapsed())));
    for price in 0..9 {
        push(&upstream, [Set('a', price), Set('b', price)]).await;
        assert_eq!(slow.pull(1).await.len(), 1);
        sleep(PATIENCE * 3 / 4).await;
    }
    let (error, after) = evicted.await.unwrap();
    assert!((PATIENCE..=PATIENCE * 3 / 2).contains(&after), "{after:?}");
    assert_eq!(error.downcast_ref(), Some(&Evicted::Stalled(PATIENCE)));
    assert_eq!(stalled.next().await, Some(Err(error)));
    assert_eq!(seat.ledger().discarded[Reason::Shed], 2);
    assert_eq!((slow.outcome(), quiet.outcome()), (None, None));
    assert_eq!(
        (book.snapshot().subscribers, book.snapshot().evicted),
        (2, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_stalled_subscriber_does_not_hold_up_the_graph_and_is_evicted_after_it() {
    let (trades, feed) = hub("trades", FOUR)
        .evict_after(PATIENCE)
        .bounded(FOUR, Fail);
    let (upstream, mut running) = publish(feed);
    let stalled = trades.subscribe().unwrap();
    push(&upstream, [1]).await;
    running.drain();
    running.wait().await.unwrap();
    assert_eq!(trades.snapshot().subscribers, 1);

    stalled.seat().evicted().await;
    idle().await;
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
}

#[tokio::test(start_paused = true)]
async fn one_that_joins_after_the_end_and_stalls_is_evicted_too() {
    let builder = hub("book", FOUR).evict_after(PATIENCE);
    let (book, feed) = builder.latest_by_key(FOUR, Fail);
    from_iter([Set('a', 1)]).into_hub(feed).await.unwrap();
    for evicted in 1..=2 {
        idle().await;
        assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
        let _stalled = book.subscribe().unwrap();
        sleep(2 * PATIENCE).await;
        assert_eq!(book.snapshot().evicted, evicted);
    }
}

#[tokio::test(start_paused = true)]
async fn an_eviction_in_mid_poll_frees_the_seat_and_keeps_the_ledger_exact() {
    let (trades, feed) = hub("trades", capacity!(1)).bounded(capacity!(64), Fail);
    let (upstream, running) = publish(feed);
    let mut subscriber = trades.subscribe().unwrap();
    push(&upstream, 0..50).await;

    let mut got = 0;
    let progress = poll(&mut subscriber, 40, |_| {
        got += 1;
        trades.seats().iter().for_each(|seat| seat.evict());
        assert_eq!(trades.snapshot().subscribers, 0);
    });
    assert!(matches!(progress, Progress::Done(Err(_))));
    let line = running.snapshot().edge("trades").unwrap().clone();
    assert_eq!((line.delivered, line.queued), (got, 0));
    assert_eq!(line.discarded[Reason::Shed], 50 - got);
    assert_eq!((trades.seats().len(), trades.snapshot().evicted), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_one_subscriber_ends_only_that_one() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (upstream, running) = publish(feed);
    let healthy = watch(book.subscribe().unwrap());
    let bad_filter = book.subscribe_to(|_| panic!("in a filter")).unwrap();
    let bad_sink = book.subscribe().unwrap().for_each(|_| panic!("in a sink"));
    push(&upstream, [Set('a', 1), Set('b', 1)]).await;

    let error = bad_filter.count().await.unwrap_err();
    assert_eq!(error.stage(), "book/subscriber");
    assert_eq!(bad_sink.await.unwrap_err().kind(), ErrorKind::Panicked);
    push(&upstream, [Set('a', 2)]).await;
    assert_eq!(healthy.pull(9).await, [Set('a', 2), Set('b', 1)]);
    assert_eq!(book.snapshot().subscribers, 1);
    assert!(running.snapshot().edge("book").unwrap().balances());
}

#[tokio::test(start_paused = true)]
async fn the_end_follows_what_is_queued_and_needs_no_demand() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, Fail);
    let (upstream, mut running) = publish(feed);
    let behind = watch(trades.subscribe().unwrap());
    push(&upstream, [1]).await;
    let current = watch(trades.subscribe().unwrap());
    upstream.fail("the venue has gone");
    let outcome = Some(running.wait().await);
    idle().await;

    assert_eq!(
        (current.outcome(), behind.outcome()),
        (outcome.clone(), None)
    );
    assert_eq!((behind.pull(1).await, behind.outcome()), (vec![1], outcome));
}

#[tokio::test(start_paused = true)]
async fn a_feed_that_is_dropped_or_cancelled_does_not_look_complete() {
    for runs in [false, true] {
        let (trades, feed) = hub("trades", FOUR).bounded::<u8>(FOUR, Fail);
        let subscriber = trades.subscribe().unwrap();
        drop(runs.then(|| publish(feed)));
        let error = subscriber.count().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled);
        idle().await;
        assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn draining_a_subscribers_own_graph_ends_only_that() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let mut graph = Graph::new();
    let count = graph.sink("count", trades.subscribe().unwrap().count());
    let own = graph.run().unwrap();
    push(&upstream, [1, 2]).await;
    own.drain();

    assert_eq!(count.await, Ok(2));
    let snapshot = own.snapshot();
    assert_eq!(snapshot.edge("trades/subscriber").unwrap().delivered, 2);
    assert!(!upstream.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn a_drain_of_the_hubs_own_graph_delivers_all_that_it_accepted() {
    let (trades, feed) = hub("trades", FOUR).bounded(FOUR, Fail);
    let ((source, upstream), (probe, slow)) = (probe_publisher(), probe_subscriber());
    let mut graph = Graph::new();
    graph.sink("slow", trades.subscribe().unwrap().subscribe(probe));
    graph.sink("publish", source.into_hub(feed));
    let mut running = graph.run().unwrap();
    push(&upstream, [1, 2]).await;
    running.drain();
    idle().await;

    assert_eq!(slow.pull(9).await, [1, 2]);
    assert_eq!(running.wait().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn it_is_in_the_plan() {
    let (book, feed) = hub("book", capacity!(500)).latest_by_key(capacity!(1000), Fail);
    let mut graph = Graph::new();
    graph.sink("publish", from_iter([Set(1_u32, 2_u64)]).into_hub(feed));
    let plan = graph.plan();
    let node = plan.node("book").unwrap();
    assert_eq!(node.holds, 1000 + 256 + 500 * 32);
    assert_eq!(node.loses, [Reason::Superseded]);

    let refusal = book.subscribe().unwrap().count().lossless().await;
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Refused);
}
