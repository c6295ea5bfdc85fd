use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{ProbePublisher, Upstream, idle, probe_publisher};
use futures::StreamExt as _;

use crate::{add_probe, stalled};

const TWO: Capacity = capacity!(2);

fn counting(items: u32) -> (ProbePublisher<u32>, Upstream<u32>) {
    let (source, upstream) = probe_publisher();
    upstream.push(0..items);
    (source, upstream)
}

#[tokio::test(start_paused = true)]
async fn a_sink_a_filter_and_a_policy_each_settle() {
    let (source, upstream) = counting(6);
    let (_running, downstream) = stalled(
        source
            .filter(|&n| n != 5)
            .edge("e")
            .bounded(TWO, DropOldest),
    );
    idle().await;
    assert_eq!(upstream.settled(), [0, 1, 2, 5]);
    downstream.pull(1).await;
    assert_eq!(
        (upstream.settled(), upstream.outstanding()),
        (vec![0, 1, 2, 3, 5], vec![4])
    );
}

#[tokio::test(start_paused = true)]
async fn a_merged_value_carries_the_receipts_of_all_its_parts() {
    let (source, upstream) = counting(3);
    let (_running, downstream) = stalled(source.edge("e").conflate(|sum, n| *sum += n));
    idle().await;
    assert_eq!(upstream.settled(), [0; 0]);
    assert_eq!(
        (downstream.pull(1).await, upstream.settled()),
        (vec![3], vec![0, 1, 2])
    );
}

#[tokio::test(start_paused = true)]
async fn a_record_waits_for_every_coupled_branch_and_for_no_decoupled_one() {
    let (source, upstream) = counting(2);
    let [a, lossy, b] = source.fan_out(["a", "lossy", "b"]);
    let mut graph = Graph::new();
    let [a, b] = [a, b].map(|branch| add_probe(&mut graph, branch.coupled(TWO)));
    add_probe(&mut graph, lossy.decoupled().bounded(TWO, DropNewest));
    let _running = graph.run().unwrap();
    a.pull(2).await;
    assert_eq!(upstream.settled(), [0; 0]);
    b.pull(1).await;
    assert_eq!(upstream.settled(), [0]);
}

#[tokio::test(start_paused = true)]
async fn cancellation_and_panics_do_not_settle() {
    let (source, upstream) = counting(3);
    let (running, downstream) = stalled(source.edge("e").bounded(TWO, Wait));
    downstream.pull(1).await;
    drop(running);
    idle().await;
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0], vec![1, 2])
    );

    let (source, upstream) = counting(3);
    assert!(source.for_each(|n| assert_eq!(n, 0)).await.is_err());
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0], vec![1])
    );
}

#[tokio::test]
async fn a_stream_settles_an_item_when_the_next_is_asked_for() {
    let (source, upstream) = counting(3);
    let mut stream = source.into_stream();
    stream.next().await;
    stream.next().await;
    drop(stream);
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0], vec![1])
    );
}

#[tokio::test(start_paused = true)]
async fn nothing_is_settled_without_a_coupled_branch_that_has_failed() {
    let (source, upstream) = counting(50);
    let [archive, screen] = source
        .edge("in")
        .bounded(capacity!(64), Wait)
        .fan_out(["archive", "screen"]);
    let mut graph = Graph::new();
    graph.sink(
        "db",
        archive
            .coupled(TWO)
            .try_map(|_| Err::<(), _>("disk full"))
            .for_each(drop),
    );
    graph.sink(
        "ui",
        screen.decoupled().on_backpressure_latest().for_each(drop),
    );
    graph.run().unwrap().wait().await.unwrap_err();
    assert_eq!(
        (upstream.settled().len(), upstream.outstanding().len()),
        (0, 0)
    );
}
