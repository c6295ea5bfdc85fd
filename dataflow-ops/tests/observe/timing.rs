use dataflow_ops::prelude::*;
use dataflow_ops::{Monitor, Status, Timing};
use tokio::time::{Instant, sleep, timeout};

use crate::{assert_near, feed, millis, saving, work};

fn timing(graph: &Monitor, edge: &str) -> Timing {
    graph.snapshot().edge(edge).unwrap().timing.clone().unwrap()
}

fn mean_wait_millis(earlier: &Timing, later: &Timing) -> f64 {
    later
        .waits
        .mean_since(&earlier.waits)
        .unwrap()
        .as_secs_f64()
        * 1000.0
}

/// The timings of `edge` once it has settled, and twenty seconds later.
async fn steady(graph: &Monitor, edge: &str) -> (Timing, Timing) {
    let observer = graph.observe();
    sleep(millis(5000)).await;
    let earlier = timing(&observer, edge);
    sleep(millis(20_000)).await;
    (earlier, timing(&observer, edge))
}

fn live_tasks() -> usize {
    tokio::runtime::Handle::current()
        .metrics()
        .num_alive_tasks()
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_is_blocked_and_its_items_wait_for_all_ahead() {
    let running = saving(
        from_iter(0..u64::MAX)
            .edge("jobs")
            .bounded(capacity!(50), Wait),
        20,
    );
    let (earlier, later) = steady(&running, "jobs").await;
    assert_near(later.observed.as_secs_f64(), 25.0);
    assert_near(later.blocked.as_secs_f64(), 25.0);
    assert!(later.starved < millis(50));
    assert_near(mean_wait_millis(&earlier, &later), 1000.0);
    assert_near(later.oldest.as_secs_f64(), 1.0);
}

#[tokio::test(start_paused = true)]
async fn a_consumer_is_starved_for_the_time_that_it_does_not_work() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), Fail);
    feed(inlet, 1, 1, 10);
    let running = saving(jobs, 3);
    let (earlier, later) = steady(&running, "jobs").await;
    let starved = later.share_since(&earlier, |t| t.starved).unwrap();
    assert!((starved - 0.7).abs() < 0.001, "{starved}");
    assert!(later.blocked.is_zero());
    assert_eq!(mean_wait_millis(&earlier, &later), 0.0);
}

#[tokio::test(start_paused = true)]
async fn a_consumer_that_is_fed_on_every_tick_is_not_taken_for_busy() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), Fail);
    feed(inlet, 1, 1, 1);
    // It is still at work when the sampler has its turn, and finishes within the tick.
    let turns = async |()| {
        for _ in 0..3 {
            tokio::task::yield_now().await;
        }
    };
    let mut graph = Graph::new();
    graph.sink("quick", jobs.for_each_async(turns));
    let running = graph.run().unwrap();
    let observer = running.observe();
    sleep(millis(1000)).await;
    assert_near(timing(&observer, "jobs").starved.as_secs_f64(), 1.0);
}

#[tokio::test(start_paused = true)]
async fn eviction_ends_a_wait() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(100), DropOldest);
    feed(inlet, 1, 1, 2);
    let running = saving(jobs, 3000);
    let (earlier, later) = steady(&running, "jobs").await;
    assert_near(mean_wait_millis(&earlier, &later), 200.0);
}

#[tokio::test(start_paused = true)]
async fn a_key_is_pending_for_one_round() {
    let mut keys = (0..40).cycle();
    let quotes = interval("clock", millis(1)).bounded(capacity!(9), Fail);
    let quotes = quotes.map(move |_| keys.next()).edge("latest");
    let running = saving(
        quotes.on_backpressure_latest_by(capacity!(64), Wait, |&key| key),
        25,
    );
    let (earlier, later) = steady(&running, "latest").await;
    assert_near(mean_wait_millis(&earlier, &later), 1000.0);
}

#[tokio::test(start_paused = true)]
async fn a_stall_shows_as_the_oldest_wait_until_it_is_cancelled() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(10_000), Fail);
    feed(inlet, 1, 1, 10);
    let mut graph = Graph::new();
    graph.sink(
        "hang",
        jobs.take_until(sleep(millis(30_000)))
            .for_each_async(work(29_999)),
    );
    graph.sink("stay", once(()).for_each_async(work(99_000)));
    let running = graph.run().unwrap();
    let (_, later) = steady(&running, "jobs").await;
    assert_near(later.oldest.as_secs_f64(), 25.0);
    let observer = running.observe();
    sleep(millis(40_000)).await;
    assert!(timing(&observer, "jobs").oldest.is_zero());
}

#[tokio::test]
async fn a_call_waits_for_a_thread() {
    let call = |_| std::thread::sleep(millis(5));
    let calls = from_iter(0..u64::MAX).bounded_elastic("calls", capacity!(1), capacity!(8), call);
    let mut graph = Graph::new();
    graph.sink("count", calls.count());
    let running = graph.run().unwrap();
    let observer = running.observe();
    while timing(&observer, "calls").waits.count() < 20 {
        sleep(millis(10)).await;
    }
    let timing = timing(&observer, "calls");
    assert!(
        mean_wait_millis(&Timing::default(), &timing) >= 5.0,
        "{timing:?}"
    );
    assert!(!timing.blocked.is_zero());
}

#[tokio::test(start_paused = true)]
async fn only_an_observed_graph_has_a_timer() {
    let (_inlet, jobs) = hot::<()>("jobs").bounded(capacity!(1), Fail);
    let running = saving(jobs, 1);
    assert_eq!(running.snapshot().edges[0].timing, None);
    let unobserved = live_tasks();

    let observers = [running.observe(), running.observe()];
    assert_eq!(live_tasks(), unobserved + 1);
    sleep(millis(1000)).await;
    drop(observers);
    // Ten years, which would take hours in steps of 10 ms.
    sleep(millis(315_360_000_000)).await;
    assert_eq!(live_tasks(), unobserved);
    assert_near(timing(&running, "jobs").observed.as_secs_f64(), 1.0);

    let again = running.observe();
    sleep(millis(1000)).await;
    assert_near(timing(&again, "jobs").starved.as_secs_f64(), 2.0);
}

#[tokio::test(start_paused = true)]
async fn an_observer_does_not_hold_up_the_end() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(1), Fail);
    let mut running = saving(jobs, 33);
    let (observer, start) = (running.observe(), Instant::now());
    assert!(observer.plan().node("save").is_some());
    assert_eq!(observer.status(), Status::Running);
    _ = inlet.offer(());
    running.drain();
    assert_eq!(observer.status(), Status::Draining);
    timeout(millis(1000), running.wait())
        .await
        .unwrap()
        .unwrap();
    assert_eq!((start.elapsed(), live_tasks()), (millis(33), 0));

    drop(observer);
    let late = running.observe();
    running.wait().await.unwrap();
    drop(running);
    assert!(late.has_finished());
    assert_eq!((late.status(), live_tasks()), (Status::Completed, 0));
}
