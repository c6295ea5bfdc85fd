//! Every sleeping subscriber is woken by what it wants, whoever else has come and gone.

use dataflow_ops::Pace;
use dataflow_ops::Update::{Remove, Set};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, idle, probe_publisher};

use crate::{FOUR, publish, push, watch};

/// A subscriber to `keys` that has taken their present values, and waits for more.
async fn wanting(book: &KeyedHub<char, u8>, keys: &'static str) -> Downstream<Update<char, u8>> {
    let downstream = watch(book.subscribe_to(|&key| keys.contains(key)).unwrap());
    downstream.pull(u64::MAX).await;
    downstream
}

#[tokio::test(start_paused = true)]
async fn all_of_a_crowd_are_woken_although_some_left_in_their_sleep() {
    let (trades, feed) = hub("trades", capacity!(150)).bounded(FOUR, Fail);
    let (upstream, _running) = publish(feed);
    let crowd = Vec::from_iter((0..150).map(|_| watch(trades.subscribe().unwrap())));
    crowd.iter().for_each(|one| one.request(u64::MAX));
    idle().await;
    crowd.iter().step_by(3).for_each(Downstream::cancel);
    idle().await;

    push(&upstream, [7]).await;
    for (number, one) in crowd.iter().enumerate() {
        assert_eq!(one.take().is_empty(), number % 3 == 0, "{number}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_key_of_a_burst_wakes_those_that_want_it() {
    let (book, feed) = hub("book", FOUR).latest_by_key(FOUR, Fail);
    let (source, upstream) = probe_publisher();
    let mut graph = Graph::new().with_pace(Pace::Count(FOUR));
    graph.sink("publish", source.into_hub(feed));
    let _running = graph.run().unwrap();
    let (a, b) = (wanting(&book, "a").await, wanting(&book, "b").await);
    for price in 0..3 {
        push(&upstream, [Set('a', price), Set('b', price)]).await;
        assert_eq!(a.take(), [Set('a', price)]);
        assert_eq!(b.take(), [Set('b', price)]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_filter_does_not_outlast_its_key_or_its_subscriber() {
    let (book, feed) = hub("book", FOUR).latest_by_key(capacity!(1), Fail);
    let (upstream, _running) = publish(feed);
    let (a, b) = (wanting(&book, "a").await, wanting(&book, "b").await);
    for update in [Set('a', 1), Remove('a'), Set('b', 1), Set('b', 2)] {
        push(&upstream, [update]).await;
    }
    assert_eq!(b.take(), [Set('b', 1), Set('b', 2)]);

    a.cancel();
    idle().await;
    let successor = wanting(&book, "b").await;
    push(&upstream, [Set('b', 3)]).await;
    assert_eq!(successor.take(), [Set('b', 3)]);
}
