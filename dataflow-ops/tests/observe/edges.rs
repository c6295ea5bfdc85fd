//! The diagnosis of edges. A sink that takes 10 ms serves 100 items a second.

use dataflow_ops::diagnosis::{Diagnosis, Lever, Sample, Severity, State, diagnose};
use dataflow_ops::prelude::*;
use dataflow_ops::{Eta, LossCause, Running};
use tokio::time::sleep;

use crate::{Doctor, assert_near, feed, millis, saving, stages, work};

const MORE: Lever = Lever::AddConsumers { up_to: None };

/// A backlog of `items`, and then `per_second` arrivals.
fn loaded(items: usize, per_second: usize) -> Running {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(10_000), DropOldest);
    feed(inlet, items, per_second / 10, 100);
    saving(jobs, 10)
}

fn endless() -> Edge<u64> {
    from_iter(0..u64::MAX)
        .edge("first")
        .bounded(capacity!(16), Wait)
}

#[tokio::test(start_paused = true)]
async fn healthy_at_any_load_that_it_can_serve() {
    for per_second in [0, 10, 50, 90, 100] {
        let running = loaded(0, per_second);
        assert_eq!(Doctor::new(&running).story(30).await, [State::Healthy]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_is_absorbed_and_then_over() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(1000), DropOldest);
    let running = saving(jobs, 10);
    let mut doctor = Doctor::new(&running);
    doctor.after(12).await;
    tokio::spawn(async move {
        for _ in 0..900 {
            _ = inlet.offer(());
            sleep(millis(3)).await;
        }
        std::future::pending::<()>().await;
    });
    let finding = doctor.finds(6, State::AbsorbingBurst).await;
    assert_eq!(finding.levers, [Lever::Wait]);
    assert_eq!(
        doctor.story(20).await,
        [State::AbsorbingBurst, State::Healthy]
    );
}

#[tokio::test(start_paused = true)]
async fn a_burst_between_two_samples_shows() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(100), DropOldest);
    let running = saving(jobs, 1);
    let mut doctor = Doctor::new(&running);
    doctor.after(2).await;
    (0..80).for_each(|_| _ = inlet.offer(()));
    assert_eq!(
        doctor.finds(5, State::AbsorbingBurst).await.backlog.items,
        0
    );
}

#[tokio::test(start_paused = true)]
async fn catching_up_gives_two_different_times() {
    let running = loaded(5000, 80);
    let finding = Doctor::new(&running).finds(15, State::CatchingUp).await;
    let seconds = |eta| match eta {
        Eta::In(time) => time.as_secs_f64(),
        Eta::Never => f64::INFINITY,
    };
    assert_near(seconds(finding.backlog.time_to_clear()), 4700.0 / 20.0);
    assert_near(
        seconds(finding.backlog.wait_of_new_arrival()),
        4700.0 / 100.0,
    );
    let (text, backlog) = (finding.to_string(), finding.backlog);
    let (clears, waits) = (backlog.time_to_clear(), backlog.wait_of_new_arrival());
    assert!(text.ends_with(&format!("clears in {clears}. A new item waits {waits}.")));
}

#[tokio::test(start_paused = true)]
async fn a_flat_backlog_is_keeping_up_but_not_catching_up() {
    let running = loaded(5000, 100);
    let finding = Doctor::new(&running).finds(20, State::KeepingUp).await;
    assert_eq!(finding.backlog.time_to_clear(), Eta::Never);
    assert_eq!(
        finding.levers,
        [Lever::Expire, Lever::Batch, Lever::Shed, MORE]
    );
}

#[tokio::test(start_paused = true)]
async fn a_burst_that_goes_on_is_falling_behind_before_anything_is_lost() {
    let running = loaded(0, 150);
    let mut doctor = Doctor::new(&running);
    let story = [State::Healthy, State::AbsorbingBurst, State::FallingBehind];
    assert_eq!(doctor.story(20).await, story);
    let finding = doctor.finds(5, State::FallingBehind).await;
    assert_near(finding.backlog.arrival_rate, 150.0);
    assert_near(finding.backlog.drain_rate, 100.0);
    assert_eq!(
        (stages(&finding), doctor.after(0).await.losses),
        (vec!["save"], vec![])
    );
}

#[tokio::test(start_paused = true)]
async fn a_full_edge_that_drops_is_falling_behind_with_or_without_timings() {
    let running = loaded(10_000, 300);
    let mut doctor = Doctor::new(&running);
    let finding = doctor.finds(15, State::FallingBehind).await;
    assert_near(finding.backlog.arrival_rate, 300.0);
    let diagnosis = doctor.after(0).await;
    assert_eq!(
        diagnosis.losses[0].cause,
        LossCause::Discarded(Reason::Overflow)
    );
    assert_near(diagnosis.losses[0].items as f64, 2000.0);

    let samples = doctor.series.iter_mut();
    samples.for_each(|sample| sample.snapshot.edges[0].timing = None);
    assert_eq!(doctor.after(0).await, diagnosis);
}

#[tokio::test(start_paused = true)]
async fn bursts_that_do_not_fit_need_room_and_no_more_consumers() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(20), DropNewest);
    feed(inlet, 0, 50, 2500);
    let running = saving(jobs, 10);
    let finding = Doctor::new(&running).finds(20, State::Overflowing).await;
    assert_eq!(finding.levers, [Lever::RaiseCapacity, Lever::Batch]);
}

#[tokio::test(start_paused = true)]
async fn conflation_names_its_bottleneck_and_loses_nothing() {
    let (inlet, quotes) = hot("latest").on_backpressure_latest();
    feed(inlet, 0, 5, 1);
    let running = saving(quotes.map(drop).named("fx"), 10);
    let mut doctor = Doctor::new(&running);
    assert_eq!(
        stages(&doctor.finds(15, State::Conflating).await),
        ["fx", "save"]
    );
    assert_eq!(doctor.after(0).await.severity(), Severity::Notice);
}

#[tokio::test(start_paused = true)]
async fn the_slow_one_of_three_stages_is_named_and_only_that() {
    for (slow, name) in ["decode", "enrich", "save"].into_iter().enumerate() {
        let time = |stage| if stage == slow { 20 } else { 2 };
        let decoded = endless()
            .map_async(capacity!(1), work(time(0)))
            .named("decode");
        let decoded = decoded.edge("second").bounded(capacity!(16), Wait);
        let enriched = decoded
            .map_async(capacity!(1), work(time(1)))
            .named("enrich");
        let running = saving(enriched.edge("third").bounded(capacity!(16), Wait), time(2));
        let finding = Doctor::new(&running).finds(20, State::Backpressuring).await;
        assert_eq!(stages(&finding), [name]);
        assert_eq!(finding.queue, ["first", "second", "third"][slow]);
    }
}

#[tokio::test(start_paused = true)]
async fn loss_upstream_is_traced_to_a_slow_branch_which_may_lose_nothing() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), DropOldest);
    feed(inlet, 0, 3, 10);
    let [screen, archive] = jobs.fan_out(["screen", "archive"]);
    let mut graph = Graph::new();
    graph.sink(
        "show",
        screen.coupled(capacity!(16)).for_each_async(work(1)),
    );
    graph.sink(
        "save",
        archive.coupled(capacity!(16)).for_each_async(work(10)),
    );
    let running = graph.run().unwrap();
    let finding = Doctor::new(&running).finds(20, State::FallingBehind).await;
    assert_eq!((&*finding.queue, stages(&finding)), ("jobs", vec!["save"]));

    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), Reject);
    feed(inlet, 0, 3, 10);
    let mut graph = Graph::new();
    graph.sink("save", jobs.for_each_async(work(10)).lossless());
    let running = graph.run().unwrap();
    let finding = Doctor::new(&running).finds(20, State::FallingBehind).await;
    assert_eq!(finding.levers, [Lever::Batch, MORE]);
}

#[tokio::test(start_paused = true)]
async fn more_consumers_are_never_advised_for_a_shared_dependency() {
    let bucket = TokenBucket::new(Rate::per_second(capacity!(100), capacity!(1)));
    let throttled = saving(endless().throttle(bucket).named("db"), 1);
    let calls = endless().map_async(Limiter::bulkhead(capacity!(2)), work(20));
    let limited = saving(calls.named("db"), 1);
    let mut graph = Graph::new().with_shared_dependency("db");
    graph.sink("db", endless().for_each_async(work(10)));
    for running in [throttled, limited, graph.run().unwrap()] {
        let finding = Doctor::new(&running).finds(10, State::Backpressuring).await;
        let relieve = Lever::RelieveDependency("db".into());
        assert_eq!(finding.levers, [Lever::Wait, Lever::Batch, relieve]);
    }
    let misspelt = Graph::new().with_shared_dependency("bd").run();
    assert_eq!(misspelt.err().unwrap().stage(), "bd");
}

#[tokio::test(start_paused = true)]
async fn a_hang_is_found_behind_the_queues_that_it_has_filled() {
    let running = saving(
        endless().edge("second").bounded(capacity!(16), Wait),
        999_999,
    );
    let finding = Doctor::new(&running).finds(20, State::Stalled).await;
    assert_eq!(
        (&*finding.queue, stages(&finding)),
        ("second", vec!["save"])
    );
    assert_eq!(finding.levers, [Lever::FindHang]);
}

#[tokio::test(start_paused = true)]
async fn loss_in_a_stage_is_no_health() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), Fail);
    feed(inlet, 0, 1, 100);
    let long_ago = tokio::time::Instant::now();
    let running = saving(
        jobs.expire_by(millis(1), move |()| long_ago).named("stale"),
        1,
    );
    let diagnosis = Doctor::new(&running).after(11).await;
    assert_eq!(
        diagnosis.to_string(),
        "Losing items\n`stale` lost 100 (expired) in 10s.\n"
    );
}

#[tokio::test(start_paused = true)]
async fn a_slow_subscriber_is_no_bottleneck() {
    let (inlet, jobs) = hot("jobs").bounded(capacity!(50), Fail);
    feed(inlet, 0, 1, 10);
    let (screens, into) = hub("screens", capacity!(4)).bounded(capacity!(8), DropOldest);
    let slow = screens.subscribe().unwrap().for_each_async(work(50));
    tokio::spawn(slow.into_future());
    let mut graph = Graph::new();
    graph.sink("publish", jobs.into_hub(into));
    let running = graph.run().unwrap();
    let finding = Doctor::new(&running)
        .finds(10, State::SlowSubscribers)
        .await;
    assert_eq!(finding.bottleneck, None);
}

#[tokio::test]
async fn a_bridge_is_the_bottleneck_when_its_calls_are() {
    let call = |_| std::thread::sleep(millis(50));
    let running = saving(
        endless().bounded_elastic("calls", capacity!(1), capacity!(4), call),
        0,
    );
    let (mut doctor, mut seconds) = (Doctor::new(&running), 0..120);
    while doctor
        .after(1)
        .await
        .bottleneck()
        .is_none_or(|slow| slow.stages != ["calls"])
    {
        assert!(seconds.next().is_some(), "{}", doctor.after(0).await);
    }
}

#[tokio::test(start_paused = true)]
async fn any_series_has_a_diagnosis() {
    let running = loaded(10_000, 300);
    let mut doctor = Doctor::new(&running);
    doctor.after(15).await;
    let plan = running.plan();
    assert_eq!(diagnose(plan, &[]), Diagnosis::default());
    assert_eq!(diagnose(plan, &doctor.series[..1]), Diagnosis::default());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut sample = |_| Sample {
            at: millis(5000 * random.u64(..4)),
            snapshot: random.choice(&doctor.series).unwrap().snapshot.clone(),
        };
        let series: Vec<_> = (0..6).map(&mut sample).collect();
        let text = diagnose(plan, &series).to_string();
        assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
    }
}
