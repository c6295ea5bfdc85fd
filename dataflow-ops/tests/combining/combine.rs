use std::iter::repeat;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;

use dataflow_ops::combine::{merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};

use crate::{discarded, let_it_run, run, run_with};

#[tokio::test(start_paused = true)]
async fn concat_reports_a_failure_of_the_input_that_waits() {
    let ((first, _quiet), (second, failing)) = (probe_publisher::<u8>(), probe_publisher());
    let (mut running, _downstream) = run(first.concat(second.named("second")));
    failing.fail("gone");
    assert_eq!(running.wait().await.unwrap_err().stage(), "second");
}

#[tokio::test(start_paused = true)]
async fn zip_takes_only_what_is_in_demand_and_counts_what_it_cannot_pair() {
    let ((left, fast), (right, slow)) = (probe_publisher(), probe_publisher());
    let (running, downstream) = run(left.zip(right));
    fast.push(0..100);
    slow.push(['a']);
    assert_eq!(downstream.pull(3).await, [(0, 'a')]);
    assert_eq!(fast.emitted(), 3);

    slow.complete();
    idle().await;
    assert_eq!(downstream.outcome(), Some(Ok(())));
    assert_eq!((fast.settled(), fast.abandoned()), (vec![0], vec![1, 2]));
    assert_eq!(discarded(&running, "zip", Reason::Cancelled), 2);
}

#[tokio::test(start_paused = true)]
async fn zip_leaves_a_conflated_value_in_its_edge_until_it_has_a_partner() {
    for is_left in [true, false] {
        let (prices, latest) = hot("prices").on_backpressure_latest();
        let (clock, beats) = hot("beats").bounded(capacity!(4), DropNewest);
        let (_running, downstream) = run(match is_left {
            true => latest.zip(beats).map(|(price, ())| price).boxed(),
            false => beats.zip(latest).map(|((), price)| price).boxed(),
        });
        downstream.request(10);
        for price in 1..=5 {
            prices.offer(price);
            idle().await;
        }
        clock.offer(());
        idle().await;
        assert_eq!(downstream.take(), [5]);
    }
}

#[tokio::test(start_paused = true)]
async fn with_latest_from_leaves_a_conflated_item_in_its_edge_until_it_has_a_value() {
    let ((prices, latest), (side, rates)) =
        (hot("prices").on_backpressure_latest(), probe_publisher());
    let (_running, downstream) = run(latest.with_latest_from(side, |price, rate| price * rate));
    downstream.request(10);
    for price in 1..=5 {
        prices.offer(price);
        idle().await;
    }
    rates.push([10]);
    idle().await;
    assert_eq!(downstream.take(), [50]);
}

#[tokio::test(start_paused = true)]
async fn a_value_that_stays_the_latest_is_acknowledged() {
    let ((left, bids), (right, asks)) = (probe_publisher(), probe_publisher());
    let (running, downstream) = run(left.combine_latest(right, |&bid, &ask| (bid, ask)));
    bids.push([1, 2]);
    assert_eq!(downstream.pull(9).await, []);
    assert_eq!((bids.settled(), bids.outstanding()), (vec![0], vec![1]));
    assert_eq!(discarded(&running, "combine_latest", Reason::Superseded), 1);

    asks.push([7, 8]);
    idle().await;
    assert_eq!(downstream.take(), [(2, 7), (2, 8)]);
    assert_eq!((bids.settled(), asks.settled()), (vec![0, 1], vec![0, 1]));
}

#[tokio::test(start_paused = true)]
async fn combine_latest_alternates_when_the_budget_or_the_demand_is_one() {
    for budget in [Capacity::ONE, capacity!(64)] {
        let both = from_iter(0..).combine_latest(from_iter(0..), |&a, &b| (a, b));
        let (_running, downstream) = run_with(budget, both);
        for expected in [(0, 0), (1, 0), (1, 1), (2, 1)] {
            assert_eq!(downstream.pull(1).await, [expected]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn with_latest_from_waits_for_a_first_value_and_then_uses_the_newest() {
    let (side, rates) = probe_publisher();
    let (running, downstream) = run(from_iter(1..).with_latest_from(side, |n, &rate| (n, rate)));
    assert_eq!(downstream.pull(1).await, []);
    rates.push([10]);
    idle().await;
    assert_eq!(downstream.take(), [(1, 10)]);

    rates.push([20, 30]);
    idle().await;
    assert_eq!(rates.settled(), [0, 1, 2]);
    assert_eq!(downstream.pull(1).await, [(2, 30)]);
    assert_eq!(
        discarded(&running, "with_latest_from", Reason::Superseded),
        1
    );
}

#[tokio::test(start_paused = true)]
async fn weights_hold_whatever_the_budget_and_the_demand() {
    for (budget, request) in [(capacity!(1), 12), (capacity!(64), 1), (capacity!(5), 4)] {
        let inputs = [
            (capacity!(3), 'a'),
            (capacity!(1), 'b'),
            (capacity!(2), 'c'),
        ];
        let merged = merge_weighted(inputs.map(|(weight, c)| (weight, from_iter(repeat(c)))));
        let (_running, downstream) = run_with(budget, merged);
        let mut seen = String::new();
        while seen.len() < 12 {
            seen.extend(downstream.pull(request).await);
        }
        assert_eq!(seen, "aaabccaaabcc");
    }
}

#[tokio::test(start_paused = true)]
async fn an_input_that_is_busy_but_gives_nothing_starves_no_other() {
    let nothing = || from_iter(0..).filter(|_| false);
    let unpaired = nothing().zip(from_iter(0..)).map(|(n, _): (u64, u64)| n);
    let merged = merge([
        nothing().boxed(),
        unpaired.boxed(),
        from_iter(1..=3).boxed(),
    ]);
    let (_running, downstream) = run_with(Capacity::ONE, merged);
    downstream.request(9);
    let_it_run().await;
    assert_eq!(downstream.take(), [1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_busy_merge_polls_no_more_for_having_more_inputs() {
    const ITEMS: usize = 100_000;
    let polls = Arc::new(AtomicUsize::new(0));
    let quiet = (0..1000).map(|_| {
        let polls = polls.clone();
        let count = futures::stream::poll_fn(move |_| {
            polls.fetch_add(1, Relaxed);
            Poll::Pending
        });
        from_stream(count).boxed()
    });
    let merged = merge(quiet.chain([from_iter(0..).boxed()]));
    let (mut running, downstream) = run_with(capacity!(30), merged.take(ITEMS));
    downstream.request(u64::MAX);
    running.wait().await.unwrap();
    assert_eq!(downstream.take(), Vec::from_iter(0..ITEMS));
    assert!(polls.load(Relaxed) < ITEMS / 10, "{polls:?} polls");
}

#[tokio::test(start_paused = true)]
async fn a_quiet_input_is_heard_while_another_is_busy_and_when_that_stops() {
    for busy_items in [1000, 100_000] {
        let (inputs, upstreams): (Vec<_>, Vec<_>) = (0..100).map(|_| probe_publisher()).unzip();
        let (_running, downstream) = run(merge(inputs));
        upstreams[0].push(0..busy_items);
        downstream.request(u64::MAX);
        while upstreams[0].emitted() < 100 {
            tokio::task::yield_now().await;
        }
        upstreams[1].push([-1]);
        idle().await;
        let position = downstream.take().iter().position(|&n| n == -1);
        assert!(position.is_some_and(|n| n < 100 * 32), "{position:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_urgent_item_overtakes_a_busy_input() {
    let ((first, urgent), (second, bulk)) = (probe_publisher(), probe_publisher());
    let (_running, downstream) = run(merge_by_priority([first, second]));
    bulk.push(0..);
    assert_eq!(downstream.pull(2).await, [0, 1]);
    urgent.push([-1, -2]);
    assert_eq!(downstream.pull(3).await, [-1, -2, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_sorted_merge_waits_for_a_quiet_input() {
    let ((first, busy), (second, quiet)) = (probe_publisher(), probe_publisher());
    let (_running, downstream) = run(merge_sorted_by_key([first, second], |&time| time));
    busy.push([1, 3, 5]);
    quiet.push([2]);
    assert_eq!(downstream.pull(9).await, [1, 2]);
    quiet.complete();
    idle().await;
    assert_eq!(downstream.take(), [3, 5]);
}

#[tokio::test]
async fn a_merge_of_no_inputs_completes() {
    let none = || Vec::<Edge<u8>>::new();
    assert_eq!(merge(none()).for_each(drop).await, Ok(()));
    let sorted = merge_sorted_by_key(none(), |&n| n);
    assert_eq!(sorted.for_each(drop).await, Ok(()));
}
