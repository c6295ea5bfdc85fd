use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::resilience::{Aimd, DeadLetter, Failure, Jitter, Limiter, Retry};
use dataflow_ops::testkit::{idle, probe_publisher, probe_subscriber};
use tokio::time::Instant;

use crate::{all, assert_can_be_cancelled, discarded, ms, run, wait};

fn steady(attempts: Capacity) -> Retry {
    Retry::new(attempts, ms(10), ms(50)).with_jitter(Jitter::None)
}

#[tokio::test(start_paused = true)]
async fn the_backoff_doubles_up_to_its_cap_and_none_follows_the_last_attempt() {
    let (began, mut attempts_at) = (Instant::now(), Vec::new());
    let call = |()| {
        attempts_at.push(began.elapsed().as_millis());
        ready(Err::<(), _>(Failure::Transient(attempts_at.len())))
    };
    let letter = steady(capacity!(6)).run((), call).await.unwrap_err();
    assert_eq!((letter.error, letter.attempts), (6, 6));
    assert_eq!(attempts_at, [0, 10, 30, 70, 120, 170]);
    assert_eq!(began.elapsed(), ms(170));
}

#[test]
fn a_long_backoff_saturates() {
    let retry = Retry::new(Capacity::MAX, Duration::from_nanos(1), Duration::MAX);
    assert!(retry.backoff(1 << 20).is_some());
    let exact = retry.with_jitter(Jitter::None);
    assert_eq!(exact.backoff(1 << 20), Some(Duration::MAX));
}

#[test]
fn jitter_covers_its_range_and_repeats_with_its_seed() {
    let waits = |jitter, seed| {
        let retry = steady(capacity!(9)).with_jitter(jitter).with_seed(seed);
        Vec::from_iter((0..1000).map(|_| retry.clone().backoff(3).unwrap().as_millis()))
    };
    let range = |waits: Vec<_>| (waits.iter().copied().min(), waits.into_iter().max());
    assert_eq!(range(waits(Jitter::Full, 1)), (Some(0), Some(39)));
    assert_eq!(range(waits(Jitter::Equal, 1)), (Some(20), Some(39)));
    assert_eq!(waits(Jitter::Full, 1), waits(Jitter::Full, 1));
    assert_ne!(waits(Jitter::Full, 1), waits(Jitter::Full, 2));
}

#[tokio::test(start_paused = true)]
async fn a_permanent_failure_is_not_tried_again() {
    let call = |_| ready(Err::<(), _>(Failure::Permanent("malformed")));
    let letter = steady(capacity!(5)).run(7, call).await.unwrap_err();
    assert_eq!(letter.to_string(), "gave up after attempt 1: malformed");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_refused_and_then_succeeds_still_lowers_the_limit() {
    let limiter = Limiter::aimd(Aimd::new(capacity!(10), ms(999)).with_initial(capacity!(10)));
    let attempts = AtomicUsize::new(0);
    let refused_every_other_time = |n| match attempts.fetch_add(1, Relaxed) % 2 {
        0 => ready(Err(Failure::Overloaded("429"))),
        _ => ready(Ok(n)),
    };
    let retry = steady(capacity!(3));
    let result = retry.run_limited(&limiter, 7, refused_every_other_time);
    assert_eq!((result.await, limiter.limit()), (Ok(7), 8));

    let results = from_iter([7]).map_async_retry(limiter.clone(), retry, refused_every_other_time);
    assert_eq!((all(results).await, limiter.limit()), (vec![Ok(7)], 6));
}

#[tokio::test(start_paused = true)]
async fn an_item_in_backoff_holds_its_place_but_no_permit() {
    let limiter = Limiter::bulkhead(capacity!(2));
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let down = |_| ready(Err::<(), _>(Failure::Transient("down")));
    let (_running, _seen) =
        run(source.map_async_retry(limiter.clone(), steady(capacity!(3)), down));
    idle().await;
    assert_eq!((upstream.emitted(), limiter.in_flight()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_poison_item_gets_exactly_its_attempts_and_one_dead_letter() {
    let ((source, upstream), attempts) = (probe_publisher(), Arc::new(AtomicUsize::new(0)));
    let count = attempts.clone();
    let call = move |item| {
        if item != "poison" {
            return ready(Ok(item));
        }
        count.fetch_add(1, Relaxed);
        ready(Err(Failure::Transient("no")))
    };
    let results = source.map_async_retry(capacity!(2), steady(capacity!(4)), call);
    let (done, dead) = results.dead_letters(["done", "dead"]);
    let (subscriber, letters) = probe_subscriber();
    let mut graph = Graph::new();
    let done = graph.sink(
        "count",
        done.bounded(capacity!(4), Wait).fold(0, |n, _| n + 1),
    );
    graph.sink(
        "keep",
        dead.bounded(capacity!(4), Wait).subscribe(subscriber),
    );
    let mut running = graph.run().unwrap();

    upstream.push(["a", "poison", "b"]);
    upstream.complete();
    wait(1000).await;
    assert_eq!(done.await, Ok(2));
    assert_eq!(
        (upstream.settled(), upstream.outstanding()),
        (vec![0, 2], vec![1])
    );

    let letter = DeadLetter {
        item: "poison",
        error: "no",
        attempts: 4,
    };
    assert_eq!(letters.pull(9).await, [letter]);
    running.wait().await.unwrap();
    assert_eq!(attempts.load(Relaxed), 4);
    assert_eq!(upstream.settled(), [0, 1, 2]);
    assert_eq!(discarded(&running, "dead"), [(Reason::DeadLettered, 1)]);
}

#[tokio::test]
async fn endless_failures_with_no_backoff_leave_the_thread_free() {
    let retry = Retry::new(Capacity::MAX, Duration::ZERO, Duration::ZERO);
    let down = |_| ready(Err::<(), _>(Failure::Transient("down")));
    assert_can_be_cancelled(from_iter(0_u64..).map_async_retry(capacity!(2), retry, down)).await;
}
