use std::collections::HashMap;

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Tokens, idle, probe_publisher};

use crate::{add_probe, in_bursts_of, ledger, stalled};

type Tick = (u32, u32);

fn key(tick: &Tick) -> u32 {
    tick.0
}

#[tokio::test(start_paused = true)]
async fn one_hot_key_costs_no_quiet_key_its_last_value() {
    let quiet = (1..100).map(|key| (key, 7));
    let ticks = quiet.chain((0..50_000).map(|n| (0, n)));
    let latest = from_iter(ticks)
        .edge("e")
        .on_backpressure_latest_by(capacity!(100), Wait, key);
    let (running, downstream) = stalled(latest);
    idle().await;
    let book: HashMap<_, _> = downstream.pull(1000).await.into_iter().collect();
    assert_eq!(
        book,
        (1..100).map(|key| (key, 7)).chain([(0, 49_999)]).collect()
    );
    assert_eq!(ledger(&running, "e").discarded[Reason::Superseded], 49_999);
}

#[tokio::test(start_paused = true)]
async fn a_request_from_another_thread_gets_the_very_latest() {
    let (prices, latest) = hot("e").on_backpressure_latest();
    let (_running, downstream) = stalled(latest);
    idle().await;
    (1..=1000).for_each(|n| assert!(prices.offer(n).is_accepted()));
    std::thread::scope(|threads| {
        threads.spawn(|| downstream.request(1));
    });
    idle().await;
    assert_eq!(downstream.take(), [1000]);
}

#[tokio::test(start_paused = true)]
async fn pending_values_arrive_before_completion() {
    let ticks = from_iter([(1, 1), (2, 1), (1, 2)]);
    let (_running, downstream) = stalled(ticks.edge("e").on_backpressure_latest_by(
        capacity!(8),
        Wait,
        key,
    ));
    idle().await;
    assert_eq!(
        (downstream.pull(1).await, downstream.outcome()),
        (vec![(1, 2)], None)
    );
    assert_eq!(
        (downstream.pull(1).await, downstream.outcome()),
        (vec![(2, 1)], Some(Ok(())))
    );
}

#[tokio::test]
async fn nothing_is_taken_ahead_whatever_the_demand() {
    let (prices, latest) = hot("e").on_backpressure_latest_by(capacity!(8), Fail, key);
    prices.offer((1, 1));
    prices.offer((2, 1));
    let mut prices = Some(prices);
    let mut seen = Vec::new();
    let update_the_other = |tick| {
        seen.push(tick);
        if let Some(prices) = prices.take() {
            prices.offer((2, 2));
        }
    };
    latest.for_each(update_the_other).await.unwrap();
    assert_eq!(seen, [(1, 1), (2, 2)]);
}

#[tokio::test(start_paused = true)]
async fn a_new_key_at_the_bound_meets_the_policy() {
    let ticks = || from_iter([(1, 1), (2, 1), (3, 1), (2, 2)]).edge("e");
    let two = capacity!(2);
    let cases = [
        (
            ticks().on_backpressure_latest_by(two, Wait, key),
            vec![(1, 1), (2, 1), (3, 1), (2, 2)],
        ),
        (
            ticks().on_backpressure_latest_by(two, DropNewest, key),
            vec![(1, 1), (2, 2)],
        ),
        (
            ticks().on_backpressure_latest_by(two, DropOldest, key),
            vec![(2, 2), (3, 1)],
        ),
        (
            ticks().on_backpressure_latest_by(two, Fail, key),
            vec![(1, 1), (2, 1)],
        ),
    ];
    for (edge, expected) in cases {
        // What waits at the bound is the rest of one burst.
        let mut graph = in_bursts_of(capacity!(8));
        let downstream = add_probe(&mut graph, edge);
        let running = graph.run().unwrap();
        idle().await;
        assert_eq!(downstream.pull(10).await, expected);
        assert_eq!(ledger(&running, "e").high_water, 2);
    }
}

#[tokio::test(start_paused = true)]
async fn many_producers_at_the_key_bound_all_get_through() {
    let feeds = (0..40).map(|feed| from_iter((0..50).map(move |n| (feed * 100 + n % 5, n))));
    let latest = fan_in(feeds)
        .edge("e")
        .on_backpressure_latest_by(capacity!(3), Wait, key);
    let book = latest.fold(HashMap::new(), |mut book, (key, n)| {
        book.insert(key, n);
        book
    });
    let book = book.await.unwrap();
    assert_eq!(book.len(), 200);
    assert!(book.iter().all(|(key, n)| *n == 45 + key % 100));
}

#[tokio::test(start_paused = true)]
async fn keys_that_come_and_go_are_forgotten() {
    #[derive(Debug)]
    struct Key(dataflow_ops::testkit::Token);
    impl PartialEq for Key {
        fn eq(&self, other: &Self) -> bool {
            self.0.value() == other.0.value()
        }
    }
    impl Eq for Key {}
    impl std::hash::Hash for Key {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            self.0.value().hash(state);
        }
    }

    let keys = Tokens::default();
    let maker = keys.clone();
    let (prices, latest) = hot("e").on_backpressure_latest_by(
        capacity!(1_000_000),
        Fail,
        move |&n| Key(maker.make(n)),
    );
    let (_running, downstream) = stalled(latest);
    for batch in 0..2000 {
        (0..50).for_each(|n| assert!(prices.offer(batch * 50 + n).is_accepted()));
        assert_eq!(downstream.pull(50).await.len(), 50);
    }
    assert!(
        keys.peak() < 8000,
        "{} of 100,000 keys were kept",
        keys.peak()
    );
}

#[tokio::test(start_paused = true)]
async fn a_merge_function_sums_what_is_pending() {
    let add = |sum: &mut Tick, tick: Tick| sum.1 += tick.1;
    let volume =
        from_iter([(1, 5), (2, 1), (1, 6)])
            .edge("e")
            .conflate_by(capacity!(8), Wait, key, add);
    let (running, downstream) = stalled(volume);
    idle().await;
    assert_eq!(downstream.pull(10).await, [(1, 11), (2, 1)]);
    assert_eq!(ledger(&running, "e").discarded[Reason::Superseded], 1);
}

#[tokio::test(start_paused = true)]
async fn a_panic_under_the_lock_leaves_the_edge_sound() {
    let (source, upstream) = probe_publisher();
    upstream.push([(1, 1), (2, 1), (1, 2), (3, 1)]);
    let edge = source
        .edge("e")
        .conflate_by(capacity!(8), Wait, key, |_, _| panic!("no merge"));
    let (mut running, downstream) = stalled(edge);
    idle().await;
    assert_eq!(downstream.pull(10).await, [(1, 1), (2, 1)]);
    let error = running.wait().await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("e", ErrorKind::Panicked));
    assert_eq!(ledger(&running, "e").offered, upstream.emitted() as u64);
}

#[tokio::test(start_paused = true)]
async fn an_item_whose_key_panics_in_its_drop_is_failed_and_not_delivered() {
    /// All are equal, and one that is made of 2 panics.
    struct Key(u32);
    impl PartialEq for Key {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    impl Eq for Key {}
    impl std::hash::Hash for Key {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
    }
    impl Drop for Key {
        fn drop(&mut self) {
            assert_ne!(self.0, 2);
        }
    }

    let (source, upstream) = probe_publisher();
    let edge = source
        .edge("e")
        .on_backpressure_latest_by(capacity!(8), Wait, |&n| Key(n));
    let (mut running, downstream) = stalled(edge);
    upstream.push([1]);
    assert_eq!(downstream.pull(10).await, [1]);
    upstream.push([2]);
    assert_eq!(running.wait().await.unwrap_err().stage(), "e");
    assert!(downstream.take().is_empty());
    let ledger = ledger(&running, "e");
    assert_eq!((ledger.delivered, ledger.discarded[Reason::Failed]), (1, 1));
}
