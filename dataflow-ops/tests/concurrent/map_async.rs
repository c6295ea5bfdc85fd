use std::future::{pending, poll_fn, ready};
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::resilience::Limiter;
use dataflow_ops::testkit::{assert_backpressured, idle, probe_publisher};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use crate::{all, assert_can_be_cancelled, discarded, ms, run, wait};

#[tokio::test(start_paused = true)]
async fn calls_overlap_and_results_keep_their_order() {
    let began = Instant::now();
    let results = from_iter([30, 10, 20]).map_async(capacity!(3), wait);
    assert_eq!(all(results).await, [30, 10, 20]);
    assert_eq!(began.elapsed(), ms(30));
}

#[tokio::test(start_paused = true)]
async fn unordered_a_slow_call_holds_back_no_other() {
    let results = from_iter([50, 10, 11, 12]).map_async(capacity!(2), wait);
    assert_eq!(all(results.unordered()).await, [10, 11, 12, 50]);
}

#[tokio::test(start_paused = true)]
async fn calls_of_one_key_never_overlap() {
    let began = Instant::now();
    let finished_at = from_iter([('a', 30), ('a', 1), ('b', 5), ('b', 5)])
        .map_async(capacity!(4), async |(key, millis)| {
            wait(millis).await;
            (key, began.elapsed().as_millis())
        })
        .ordered_by_key(|&(key, _)| key);
    let expected = [('b', 5), ('b', 10), ('a', 30), ('a', 31)];
    assert_eq!(all(finished_at).await, expected);
}

#[tokio::test(start_paused = true)]
async fn one_request_gives_one_item_and_the_limit_bounds_what_is_taken() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let (_running, downstream) = run(source.map_async(capacity!(4), ready));
    assert_eq!(downstream.pull(1).await, [0]);
    assert_eq!(upstream.emitted(), 5);
}

#[test]
fn a_hot_key_backpressures() {
    assert_backpressured(|source| source.map_async(capacity!(4), ready).ordered_by_key(|_| 0));
}

#[tokio::test(start_paused = true)]
async fn calls_go_on_at_zero_demand_so_a_later_stage_can_share_their_semaphore() {
    let connections = Semaphore::new(1);
    let query = async |n| {
        let _connection = connections.acquire().await.unwrap();
        wait(n).await
    };
    let both = from_iter(1..=20)
        .map_async(capacity!(8), &query)
        .map_async(capacity!(1), &query);
    let results = timeout(ms(10_000), all(both)).await.expect("no deadlock");
    assert_eq!(results, Vec::from_iter(1..=20));
}

#[tokio::test(start_paused = true)]
async fn only_futures_that_were_woken_are_polled() {
    let polls = AtomicUsize::new(0);
    let counted = async |millis| {
        let mut call = pin!(wait(millis));
        let poll = poll_fn(|cx| {
            polls.fetch_add(1, Relaxed);
            call.as_mut().poll(cx)
        });
        poll.await
    };
    all(from_iter(1..=200).map_async(capacity!(64), &counted)).await;
    assert_eq!(polls.into_inner(), 2 * 200);
}

#[test]
fn the_steady_state_allocates_nothing() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let allocations = |items| {
        let call = async |n: u64| {
            if n.is_multiple_of(2) {
                n
            } else {
                wait(1).await
            }
        };
        let in_order = from_iter(0..items).map_async(capacity!(8), call);
        let by_key = in_order
            .map_async(Limiter::bulkhead(capacity!(8)), call)
            .ordered_by_key(|n| n % 3);
        let run = || {
            runtime
                .block_on(by_key.for_each(drop).into_future())
                .unwrap();
        };
        allocation_counter::measure(run).count_total
    };
    let (few, many) = (allocations(1000), allocations(10_000));
    assert!(many < few + 20, "{few} allocations, and then {many}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_wake_from_another_thread_is_lost() {
    let elsewhere = |n| async move { tokio::spawn(ready(n)).await.unwrap() };
    let results = all(from_iter(0..20_000).map_async(capacity!(8), elsewhere)).await;
    assert_eq!(results, Vec::from_iter(0..20_000));
}

#[tokio::test(start_paused = true)]
async fn behind_a_conflating_edge_no_item_waits_for_a_permit() {
    let limiter = Limiter::bulkhead(capacity!(2));
    let elsewhere = [limiter.try_acquire(), limiter.try_acquire()];
    let (prices, latest) = hot("prices").on_backpressure_latest();
    let (_running, downstream) = run(latest.map_async(limiter, ready));
    for price in 1..=5 {
        prices.offer(price);
        idle().await;
    }
    drop(elsewhere);
    assert_eq!(downstream.pull(9).await, [5]);
}

#[tokio::test(start_paused = true)]
async fn behind_a_conflating_edge_a_busy_key_queues_no_stale_items() {
    let (prices, latest) = hot("prices").on_backpressure_latest();
    let calls = latest.map_async(capacity!(8), wait).ordered_by_key(|_| 0);
    let (_running, downstream) = run(calls);
    for price in 21..=27 {
        prices.offer(price);
        idle().await;
    }
    wait(100).await;
    assert_eq!(downstream.pull(9).await, [21, 22, 27]);
}

#[tokio::test(start_paused = true)]
async fn cancelling_counts_what_is_held_and_settles_none_of_it() {
    let (source, upstream) = probe_publisher();
    upstream.push([1, 500, 1, 1]);
    let (mut running, _downstream) = run(source.map_async(capacity!(3), wait));
    wait(5).await;
    running.cancel();
    running.wait().await.unwrap_err();
    assert_eq!(discarded(&running, "map_async"), [(Reason::Cancelled, 3)]);
    assert_eq!(upstream.abandoned(), [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn a_panic_names_the_stage_and_each_item_is_counted_once() {
    let calls = from_iter([9, 1, 9]).map_async(capacity!(3), async |n| {
        assert_ne!(wait(n).await, 1);
    });
    let (mut running, _downstream) = run(calls.named("lookup").map(drop));
    let error = running.wait().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panicked);
    assert_eq!(error.stage(), "lookup");
    let expected = [(Reason::Failed, 1), (Reason::Cancelled, 2)];
    assert_eq!(discarded(&running, "lookup"), expected);
}

#[tokio::test(start_paused = true)]
async fn a_stuck_call_does_not_hide_an_upstream_error() {
    let (source, upstream) = probe_publisher();
    upstream.push([1]);
    upstream.fail("the feed broke");
    let (mut running, _downstream) = run(source.map_async(capacity!(2), |_| pending::<()>()));
    assert_eq!(running.wait().await.unwrap_err().stage(), "probe");
}

#[tokio::test]
async fn an_endless_source_and_a_restless_future_leave_the_thread_free() {
    let ready_at_once = from_iter(0_u64..).map_async(capacity!(4), ready);
    assert_can_be_cancelled(ready_at_once.filter(|_| false)).await;

    let restless = |_| {
        poll_fn(|cx| {
            cx.waker().wake_by_ref();
            std::task::Poll::<()>::Pending
        })
    };
    assert_can_be_cancelled(from_iter(0_u64..).map_async(capacity!(4), restless)).await;
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_the_closure_or_in_any_poll_of_the_future_can_be_skipped() {
    let (source, upstream) = probe_publisher();
    upstream.push([9, 1, 2, 3, 4]);
    let calls = source.map_async(capacity!(8), |n| {
        assert_ne!(n, 1);
        async move {
            assert_ne!(n, 2);
            assert_ne!(wait(n).await, 3);
            n
        }
    });
    let (running, downstream) = run(calls.skip_panics());
    wait(20).await;
    assert_eq!(upstream.settled(), [1, 2, 3]);
    assert_eq!(downstream.pull(9).await, [9, 4]);
    assert_eq!(discarded(&running, "map_async"), [(Reason::Failed, 3)]);
}

#[tokio::test(start_paused = true)]
async fn skipped_places_behind_a_stuck_call_count_against_the_limit() {
    let (source, upstream) = probe_publisher();
    upstream.push([1000, 1, 1, 1, 1]);
    let calls = source.map_async(capacity!(3), async |n| assert_ne!(wait(n).await, 1));
    let (_running, _downstream) = run(calls.skip_panics());
    wait(100).await;
    assert_eq!(upstream.emitted(), 3);
}
