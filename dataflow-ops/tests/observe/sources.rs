//! The diagnosis of a group's lag. A sink that takes 10 ms serves 100 records a second.

use dataflow_ops::diagnosis::{Finding, Lever, State};
use dataflow_ops::prelude::*;
use tokio::time::sleep;

use crate::broker::Broker;
use crate::{Doctor, millis, saving, stages, work};

async fn finds(broker: Broker, state: State) -> Finding {
    let running = saving(broker.source(), 10);
    Doctor::new(&running).finds(20, state).await
}

#[tokio::test(start_paused = true)]
async fn the_lag_of_commits_and_of_long_batches_is_healthy() {
    let running = saving(Broker::new(&[(0, 45), (0, 45)]).source(), 10);
    assert_eq!(Doctor::new(&running).story(30).await, [State::Healthy]);

    let source = Broker::new(&[(0, 5), (0, 0)]).source();
    let running = saving(source.chunks_timeout(capacity!(150), millis(25_000)), 10);
    assert_eq!(Doctor::new(&running).story(60).await, [State::Healthy]);
}

#[tokio::test(start_paused = true)]
async fn a_burst_at_the_broker_is_absorbed() {
    let running = saving(Broker::new(&[(300, 5), (300, 5)]).source(), 10);
    let story = [State::Healthy, State::AbsorbingBurst, State::Healthy];
    assert_eq!(Doctor::new(&running).story(20).await, story);
}

#[tokio::test(start_paused = true)]
async fn the_slope_of_the_lag_tells_three_states_apart() {
    for (rate, state) in [
        (30, State::CatchingUp),
        (50, State::KeepingUp),
        (70, State::FallingBehind),
    ] {
        let finding = finds(Broker::new(&[(5000, rate), (5000, rate)]), state).await;
        assert_eq!(
            (&*finding.queue, stages(&finding)),
            ("orders", vec!["save"])
        );
        let more = Lever::AddConsumers { up_to: Some(2) };
        assert!(
            finding
                .levers
                .ends_with(&[Lever::Expire, Lever::Batch, Lever::Shed, more])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn lag_is_traced_past_an_edge_that_the_source_cannot_fill() {
    let source = Broker::new(&[(5000, 70), (5000, 70)]).source();
    let decoded = source.map(drop).named("decode").edge("decoded");
    let running = saving(decoded.bounded(capacity!(1000), Wait), 10);
    let diagnosis = Doctor::new(&running).after(20).await;
    assert_eq!(diagnosis.state(), &State::FallingBehind);
    assert_eq!(diagnosis.findings.len(), 1, "{diagnosis}");
    assert_eq!(stages(&diagnosis.findings[0]), ["save"]);
}

#[tokio::test(start_paused = true)]
async fn more_consumers_are_not_advised_where_they_would_get_no_work() {
    let mut broker = Broker::new(&[(5000, 70), (5000, 70)]);
    broker.consumers = Some(2);
    let finding = finds(broker, State::FallingBehind).await;
    assert_eq!(finding.levers.last(), Some(&Lever::AddPartitions));

    let finding = finds(Broker::new(&[(0, 10), (5000, 150)]), State::FallingBehind).await;
    assert_eq!(
        finding.levers.last(),
        Some(&Lever::SpreadKeys("orders/1".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn a_record_that_never_finishes_is_a_stuck_partition() {
    for (stuck, others) in [((0, 20), 20), ((500, 0), 20), ((500, 0), 0)] {
        let source = Broker::new(&[(0, others), stuck, (0, others)]).source();
        let call = |record| sleep(millis(if record == (1, 30) { 999_999 } else { 1 }));
        let running = saving(source.map_async(capacity!(4), call).unordered(), 1);
        let partitions = vec!["orders/1".into()];
        let state = State::StuckPartition { partitions };
        let finding = Doctor::new(&running).finds(25, state).await;
        assert_eq!(
            (finding.bottleneck, finding.levers),
            (None, vec![Lever::Unstick])
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_hang_on_every_partition_is_a_stall() {
    let mut graph = Graph::new();
    let source = Broker::new(&[(0, 20), (0, 20)]).source();
    graph.sink("save", source.for_each_async(work(999_999)));
    let running = graph.run().unwrap();
    assert_eq!(
        stages(&Doctor::new(&running).finds(20, State::Stalled).await),
        ["save"]
    );
}

#[tokio::test(start_paused = true)]
async fn consumers_beyond_the_partitions_are_idle_unless_they_share_a_stream() {
    let mut broker = Broker::new(&[(0, 10), (0, 10)]);
    broker.consumers = Some(5);
    let state = State::IdleConsumers {
        consumers: 5,
        partitions: 2,
    };
    assert_eq!(
        finds(broker.clone(), state).await.levers,
        [Lever::RemoveConsumers(3)]
    );

    broker.has_pending_list = true;
    let running = saving(broker.source(), 10);
    assert_eq!(Doctor::new(&running).story(15).await, [State::Healthy]);
}
