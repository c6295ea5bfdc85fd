//! What the other ends of an edge see when a producer, a branch or a whole runtime goes.

use std::time::Duration;

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use futures::{FutureExt, StreamExt};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use crate::{Bin, add_probe, stalled};

const ONE: Capacity = capacity!(1);
const FOUR: Capacity = capacity!(4);

fn runtime() -> Runtime {
    let mut builder = Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap()
}

#[tokio::test(start_paused = true)]
async fn an_input_that_fails_ends_a_bare_fan_in_whose_other_input_is_idle() {
    let (sender, failing) = inlet::<u8>("failing").bounded(ONE, Wait);
    let (_sender, quiet) = inlet("quiet").bounded(ONE, Wait);
    sender.fail("line down");
    let all = fan_in([failing, quiet]).edge("all").bounded(ONE, Wait);
    let ended = timeout(Duration::from_secs(1), all.count()).await;
    assert_eq!(ended.unwrap().unwrap_err().stage(), "failing");
}

#[tokio::test(start_paused = true)]
async fn no_record_is_settled_once_a_coupled_branch_has_left() {
    let (source, upstream) = probe_publisher();
    let mut graph = Graph::new();
    let branches = source.fan_out(["stays", "leaves"]);
    let [stays, leaves] = branches.map(|branch| add_probe(&mut graph, branch.coupled(FOUR)));
    let _running = graph.run().unwrap();
    upstream.push([0]);
    leaves.pull(1).await;
    leaves.cancel();
    idle().await;
    upstream.push([1, 2]);
    assert_eq!(stays.pull(9).await, [0, 1, 2]);
    assert_eq!(upstream.settled(), [0]);
}

#[tokio::test(start_paused = true)]
async fn a_balance_gives_nothing_to_an_edge_that_has_left() {
    let (source, upstream) = probe_publisher();
    let mut graph = Graph::new();
    let edges = source.balance(["stays", "leaves"]);
    let [stays, leaves] = edges.map(|edge| add_probe(&mut graph, edge.bounded(FOUR, Wait)));
    let _running = graph.run().unwrap();
    leaves.cancel();
    idle().await;
    upstream.push(0..6);
    assert_eq!(stays.pull(9).await, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_task_that_is_dropped_with_its_runtime_gives_up_what_it_had_staged() {
    let bin = Bin::new();
    let edge = from_iter(0..2).edge("e").on_discard(bin.hook());
    let keyed = edge.on_backpressure_latest_by(ONE, Wait, |&n| n);
    let _kept = runtime().block_on(async {
        let running = stalled(keyed);
        idle().await;
        running
    });
    let mut discarded = bin.take();
    discarded.sort_unstable();
    assert_eq!(discarded, [(0, Reason::Cancelled), (1, Reason::Cancelled)]);
}

#[test]
fn a_task_that_is_dropped_before_it_has_run_ends_its_edge_as_cancelled() {
    let mut stream = from_iter(0..9).edge("e").bounded(FOUR, Wait).into_stream();
    runtime().block_on(async { assert!(stream.next().now_or_never().is_none()) });
    let error = runtime().block_on(stream.next()).unwrap().unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("e", ErrorKind::Cancelled));
}

#[tokio::test(start_paused = true)]
async fn a_drain_outlasts_the_grace_and_a_later_cancel_changes_nothing() {
    let mut graph = Graph::new();
    let branches = from_iter(0..).fan_out(["a", "b"]);
    let sinks = branches.map(|branch| add_probe(&mut graph, branch.coupled(FOUR)));
    let mut running = graph.run().unwrap();
    idle().await;
    running.drain();
    tokio::time::sleep(Duration::from_secs(60)).await;
    for sink in sinks {
        assert_eq!(sink.pull(9).await, [0, 1, 2, 3]);
    }
    assert_eq!(running.wait().await, Ok(()));
    running.cancel();
    assert_eq!(running.wait().await, Ok(()));
}
