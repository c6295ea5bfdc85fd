//! Whose turn it is: among producers, among senders and among tasks.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Waker};

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use dataflow_ops::{Accept, Boxed, Demand, Scope, Unbounded};
use futures::FutureExt;

use crate::{add_probe, in_bursts_of, ledger, stalled};

const TWO: Capacity = capacity!(2);

/// Polls `edge` once, for a consumer that always has room and a budget of `items`.
fn consume(edge: &mut Edge<u8>, items: usize) {
    struct Insatiable;

    impl Accept<u8, ()> for Insatiable {
        fn room(&self) -> usize {
            usize::MAX
        }

        fn accept(&mut self, _: u8, (): ()) {}
    }

    let mut demand = Demand::new(Insatiable, items);
    let _ = edge.poll_emit(&mut Context::from_waker(Waker::noop()), &mut demand);
}

#[tokio::test(start_paused = true)]
async fn a_slow_consumer_hears_from_busy_producers_in_turn() {
    type Tick = (usize, u32);
    let kinds: [fn(Unbounded<Tick>) -> Edge<Tick>; 3] = [
        |edge| edge.bounded(capacity!(50), Wait),
        |edge| edge.weighed(2, |_| 1).bounded(TWO, Wait),
        |edge| edge.on_backpressure_latest_by(capacity!(1), Wait, |&tick| tick),
    ];
    for (kind, bound) in kinds.into_iter().enumerate() {
        let feeds = (0..2).map(|feed| from_iter((0..).map(move |n| (feed, n))));
        let mut graph = in_bursts_of(capacity!(64));
        let downstream = add_probe(&mut graph, bound(fan_in(feeds).edge("e")));
        let _running = graph.run().unwrap();
        idle().await;
        let mut feeds = Vec::new();
        for _ in 0..12 {
            feeds.push(downstream.pull(1).await[0].0);
        }
        let longest_turn = feeds.chunk_by(usize::eq).map(<[_]>::len).max();
        assert!(longest_turn <= Some(2), "kind {kind}: {feeds:?}");
    }
}

#[test]
fn a_slow_consumer_frees_each_place_at_once() {
    let (sender, mut edge) = inlet("e").bounded(capacity!(16), Wait);
    edge.start(&mut Scope::default());
    while sender.offer(0).is_accepted() {}
    for _ in 0..16 {
        consume(&mut edge, 1);
        let offers = [sender.offer(1), sender.offer(2)];
        assert_eq!(offers, [Offer::Queued, Offer::Rejected(2)]);
    }
}

#[test]
fn a_newcomer_may_take_any_place_but_that_of_a_sender_that_was_woken() {
    let queue = inlet("queue").bounded(TWO, Wait);
    let keyed = inlet("keyed").on_backpressure_latest_by(TWO, Wait, |&key| key);
    for (sender, mut edge) in [queue, keyed] {
        edge.start(&mut Scope::default());
        sender.offer(1);
        sender.offer(2);
        let mut waiting = pin!(sender.send(3));
        assert_eq!(waiting.as_mut().now_or_never(), None);
        consume(&mut edge, 2);
        let offers = [sender.offer(4), sender.offer(5)];
        assert_eq!(offers, [Offer::Queued, Offer::Rejected(5)]);
        assert_eq!(waiting.now_or_never(), Some(Ok(())));
    }
}

#[tokio::test]
async fn a_task_that_is_paced_by_count_yields_after_so_many_items() {
    let handled = Arc::new(AtomicUsize::new(0));
    let counter = handled.clone();
    let count = move |n| counter.store(n, Relaxed);
    let mut graph = in_bursts_of(capacity!(5));
    graph.sink("sink", from_iter(1..=20).for_each(count));
    let _running = graph.run().unwrap();
    let mut seen = vec![0];
    while seen.last() != Some(&20) {
        tokio::task::yield_now().await;
        seen.push(handled.load(Relaxed));
    }
    seen.dedup();
    assert_eq!(seen, [0, 5, 10, 15, 20]);
}

#[tokio::test(start_paused = true)]
async fn a_bridge_narrows_its_window_for_any_conflated_input_of_its_own_task_only() {
    let latest = from_iter(0..9).edge("latest").on_backpressure_latest();
    let call = |input: Boxed<u32>, name| input.bounded_elastic(name, TWO, capacity!(8), |n| n);
    let elsewhere = call(from_iter(0..9).boxed(), "elsewhere");
    let both = latest.zip(elsewhere.edge("queue").bounded(TWO, Wait));
    let (running, _downstream) = stalled(call(both.map(|(n, _)| n).boxed(), "behind"));
    let window = |name| ledger(&running, name).capacity;
    assert_eq!((window("behind"), window("elsewhere")), (2, 8));
}
