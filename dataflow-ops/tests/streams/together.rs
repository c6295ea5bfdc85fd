//! Features in combination.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dataflow_ops::Warning;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use tokio::time::{Instant, sleep};

use crate::stalled;

const SECOND: Duration = Duration::from_secs(1);
const EIGHT: Capacity = capacity!(8);

fn one_a_second() -> TokenBucket {
    TokenBucket::new(Rate::per_second(capacity!(1), capacity!(1)))
}

#[tokio::test(start_paused = true)]
async fn idle_stages_do_not_pass_a_shared_permit_back_and_forth() {
    let (limiter, polls) = (
        Limiter::bulkhead(capacity!(1)),
        Arc::new(AtomicUsize::new(0)),
    );
    let silent = || {
        let polls = polls.clone();
        from_stream(futures::stream::poll_fn(move |_| {
            assert!(
                polls.fetch_add(1, SeqCst) < 100,
                "an idle graph keeps polling"
            );
            std::task::Poll::Pending
        }))
    };
    let (prices, latest) = hot("latest").on_backpressure_latest();
    let first =
        merge([latest.boxed(), silent().boxed()]).map_async(limiter.clone(), async |n: u8| n);
    let second = merge([first.boxed(), silent().boxed()]).map_async(limiter, async |n| n);
    let (_running, downstream) = stalled(second);
    for n in 0..3 {
        assert!(downstream.pull(1).await.is_empty());
        prices.offer(n);
        idle().await;
        assert_eq!((downstream.take(), downstream.outcome()), (vec![n], None));
    }
}

#[tokio::test(start_paused = true)]
async fn a_throttle_behind_conflation_delivers_fresh_values_at_its_rate() {
    let latest = interval("ticks", Duration::from_millis(10)).on_backpressure_latest();
    let start = Instant::now();
    let ages = latest
        .throttle(one_a_second())
        .map(|tick| tick.elapsed())
        .take(5)
        .collect(EIGHT);
    assert!(ages.await.unwrap().iter().all(|age| age.as_millis() <= 10));
    assert_eq!(start.elapsed().as_secs(), 4);
}

#[test]
fn the_plan_knows_that_a_throttle_sets_the_pace() {
    let throttled = || {
        let chain = from_iter(0..)
            .edge("e")
            .bounded(capacity!(1000), Wait)
            .throttle(one_a_second());
        let mut graph = Graph::new().with_service_rate("sink", 1e6);
        graph.sink("sink", chain.for_each(drop::<u8>));
        graph
    };
    assert_eq!(throttled().plan().paths()[0].delay(), None);
    let stated = throttled().with_service_rate("throttle", 1.0);
    assert_eq!(stated.plan().paths()[0].delay(), Some(1001 * SECOND));

    let latest = from_iter(0..9).edge("latest").on_backpressure_latest();
    let mut graph = Graph::new();
    graph.sink(
        "sink",
        latest
            .throttle_by(one_a_second(), |&n| ((), n))
            .for_each(drop),
    );
    assert!(matches!(
        graph.plan().warnings()[..],
        [Warning::QueueBehindConflation { .. }]
    ));
}

#[tokio::test(start_paused = true)]
async fn dead_letters_can_go_to_a_lossless_sink() {
    let letter = DeadLetter {
        item: 2,
        error: "poison",
        attempts: 3,
    };
    let (done, dead) = from_iter([Ok(1), Err(letter)]).dead_letters(["done", "dead"]);
    let mut graph = Graph::new();
    graph.sink("use", done.bounded(EIGHT, Wait).for_each(drop));
    let kept = graph.sink("keep", dead.bounded(EIGHT, Wait).count().lossless());
    graph.run().unwrap().wait().await.unwrap();
    assert_eq!(kept.await, Ok(1));
}

#[tokio::test(start_paused = true)]
async fn a_drain_stops_the_endless_last_stream_of_a_switch() {
    let (choices, chosen) = hot("choices").on_backpressure_latest();
    let ticks = chosen.switch_map(|()| interval("ticks", SECOND).on_backpressure_latest());
    let (mut running, downstream) = stalled(ticks);
    downstream.request(u64::MAX);
    choices.offer(());
    sleep(10 * SECOND).await;
    running.drain();
    let outcome = tokio::time::timeout(SECOND, running.wait()).await;
    assert_eq!((outcome, downstream.take().is_empty()), (Ok(Ok(())), false));
}
