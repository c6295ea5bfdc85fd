use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use dataflow_ops::{Boxed, ErrorKind, Outcome};
use tokio::time::{Instant, sleep, timeout};

use crate::{live_tasks, stalled};

const EIGHT: Capacity = capacity!(8);
const MINUTE: Duration = Duration::from_secs(60);

/// Forks `source`, puts `stages` on one branch, and zips the two again.
fn diamond(source: Boxed<u32>, stages: impl FnOnce(Edge<u32>) -> Boxed<u32>) -> Boxed<(u32, u32)> {
    let [all, some] = source
        .fan_out(["all", "some"])
        .map(|branch| branch.coupled(EIGHT));
    all.zip(stages(some)).boxed()
}

fn numbers() -> Boxed<u32> {
    from_iter(0..200).boxed()
}

fn few(branch: Edge<u32>) -> Boxed<u32> {
    branch.filter(|n| n % 100 == 0).boxed()
}

async fn run(chain: Boxed<(u32, u32)>) -> Outcome {
    let mut graph = Graph::new();
    graph.sink("sink", chain.for_each(drop));
    timeout(10_000 * MINUTE, graph.run().unwrap().wait())
        .await
        .expect("it ends")
}

#[tokio::test(start_paused = true)]
async fn a_fork_with_a_filter_before_a_zip_is_reported() {
    let start = Instant::now();
    let error = run(diamond(numbers(), few)).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "`all` is deadlocked: tasks wait only on each other: `all` is full, `some` is empty"
    );
    assert_eq!((start.elapsed().as_secs(), live_tasks()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_longer_ring_is_named_whole_without_what_waits_behind_it() {
    let source = numbers().edge("before").bounded(EIGHT, Wait).boxed();
    let hop = |branch| few(branch).edge("hop").bounded(EIGHT, Wait).boxed();
    let chain = diamond(source, hop).edge("after").bounded(EIGHT, Wait);
    let error = run(chain.boxed()).await.unwrap_err().to_string();
    assert!(
        error.ends_with(": `all` is full, `hop` is empty, `some` is empty"),
        "{error}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_ring_is_found_through_operators_that_are_at_rest() {
    let stages: [fn(Edge<u32>) -> Boxed<u32>; 5] = [
        |branch| {
            few(branch)
                .bounded_elastic("call", EIGHT, EIGHT, |n| n)
                .boxed()
        },
        |branch| few(branch).map_async(EIGHT, async |n| n).boxed(),
        |branch| {
            few(branch)
                .map_async(EIGHT, async |n| (sleep(MINUTE).await, n).1)
                .boxed()
        },
        |branch| {
            few(branch)
                .chunks_timeout(EIGHT, MINUTE)
                .flat_map(|chunk| chunk)
                .boxed()
        },
        |branch| few(branch).debounce(MINUTE).boxed(),
    ];
    for stages in stages {
        assert_eq!(
            run(diamond(numbers(), stages)).await.unwrap_err().kind(),
            ErrorKind::Deadlock
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_ring_is_found_although_its_last_wake_up_came_from_another_thread() {
    // The woken task races with the rest of the worker's call to `wake`.
    for _ in 0..50 {
        let call = |branch| few(branch).bounded_elastic("call", EIGHT, EIGHT, |n| n);
        let ended = run(diamond(numbers(), |branch| call(branch).boxed())).await;
        assert_eq!(ended.unwrap_err().kind(), ErrorKind::Deadlock);
    }
}

#[tokio::test(start_paused = true)]
async fn a_ring_is_found_while_the_rest_of_the_graph_is_busy() {
    let (prices, source) = hot("prices").bounded(EIGHT, DropOldest);
    let (mut running, downstream) = stalled(diamond(source.boxed(), few));
    downstream.request(u64::MAX);
    tokio::spawn(async move {
        for n in (1..100).cycle() {
            prices.offer(n);
            sleep(Duration::from_millis(10)).await;
        }
    });
    let outcome = timeout(MINUTE, running.wait()).await.expect("it ends");
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Deadlock);
}

#[tokio::test(start_paused = true)]
async fn a_concat_of_two_coupled_branches_is_reported() {
    let [first, second] = numbers()
        .fan_out(["first", "second"])
        .map(|b| b.coupled(EIGHT));
    let error = run(first.concat(second).map(|n| (n, n)).boxed())
        .await
        .unwrap_err()
        .to_string();
    assert!(
        error.ends_with(": `second` is full, `first` is empty"),
        "{error}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_wait_on_a_timer_is_no_deadlock() {
    let slow = |branch: Edge<u32>| {
        branch
            .map_async(capacity!(1), async |n| (sleep(MINUTE).await, n).1)
            .boxed()
    };
    assert_eq!(run(diamond(numbers(), slow)).await, Ok(()));
    // This ring is real until the timer breaks it.
    assert_eq!(
        run(diamond(numbers(), |b| few(b)
            .take_until(sleep(MINUTE))
            .boxed()))
        .await,
        Ok(())
    );
}

#[tokio::test(start_paused = true)]
async fn a_wait_on_a_future_a_subscriber_or_an_inlet_is_no_deadlock() {
    let (release, released) = tokio::sync::oneshot::channel::<()>();
    let (mut on_future, downstream) =
        stalled(diamond(numbers(), |b| few(b).take_until(released).boxed()));
    downstream.request(u64::MAX);
    let (mut on_demand, undemanding) = stalled(diamond(numbers(), Edge::boxed));
    let (prices, edge) = hot("prices").bounded(EIGHT, DropNewest);
    let (mut on_inlet, third) = stalled(diamond(numbers(), |b| {
        merge([few(b), edge.boxed()]).boxed()
    }));
    third.request(u64::MAX);

    sleep(10 * MINUTE).await;
    release.send(()).unwrap();
    undemanding.request(u64::MAX);
    while !matches!(prices.offer(0), Offer::Closed(_)) {
        idle().await;
    }
    for running in [&mut on_future, &mut on_demand, &mut on_inlet] {
        assert_eq!(running.wait().await, Ok(()));
    }
}

#[tokio::test(start_paused = true)]
async fn one_full_and_one_empty_branch_are_no_ring_while_the_subscriber_asks_for_nothing() {
    let [all, some] = numbers().fan_out(["all", "some"]).map(|b| b.coupled(EIGHT));
    let none = some.filter(|_| false).edge("none").bounded(EIGHT, Wait);
    let (mut running, downstream) = stalled(merge([all, none]));
    sleep(MINUTE).await;
    assert_eq!(downstream.pull(u64::MAX).await.len(), 200);
    assert_eq!(running.wait().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_ring_is_found_after_its_task_has_finished_with_another_edge() {
    let history = once(0).edge("history").bounded(EIGHT, Wait);
    let ended = run(diamond(numbers(), |b| history.concat(few(b)).boxed())).await;
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::Deadlock);
}

#[tokio::test(start_paused = true)]
async fn a_ring_is_found_once_a_waker_is_dropped_after_the_last_poll() {
    let outside = std::sync::Arc::new(std::sync::Mutex::new(None));
    let lent = outside.clone();
    let lend_waker = std::future::poll_fn(move |cx| {
        *lent.lock().unwrap() = Some(cx.waker().clone());
        std::task::Poll::<()>::Pending
    });
    let ring = tokio::spawn(run(diamond(numbers(), few).take_until(lend_waker).boxed()));
    sleep(MINUTE).await;
    assert!(!ring.is_finished());
    outside.lock().unwrap().take();
    assert_eq!(ring.await.unwrap().unwrap_err().kind(), ErrorKind::Deadlock);
}
