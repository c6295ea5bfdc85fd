use std::sync::mpsc::sync_channel;

use dataflow_ops::ErrorKind;
use dataflow_ops::errors::Termination;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Upstream, idle, probe_publisher, probe_subscriber};

use crate::{pass_millis, probe};

#[tokio::test(start_paused = true)]
async fn an_error_on_its_way_to_recover_does_not_fail_the_graph() {
    let (source, upstream) = probe_publisher();
    let queued = source.edge("queue").bounded(capacity!(8), Wait);
    let (mut running, downstream) = probe(queued.recover(|_| Ok(Some(9))));
    upstream.push([1, 2]);
    upstream.fail("broken");
    pass_millis(60_000).await;
    assert_eq!(downstream.pull(2).await, [1, 2]);
    assert_eq!(downstream.outcome(), None);
    assert_eq!(downstream.pull(1).await, [9]);
    assert_eq!(running.wait().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn recover_does_not_swallow_a_failure_elsewhere() {
    let (healthy, _upstream) = probe_publisher::<u8>();
    let mut graph = Graph::new();
    let count = graph.sink("healthy", healthy.recover(|_| Ok(None)).count());
    let broken = from_iter(["x"]).try_map(str::parse::<u8>).named("parse");
    graph.sink("broken", broken.count());
    graph.run().unwrap().wait().await.unwrap_err();
    assert_eq!(count.await.unwrap_err().stage(), "parse");
}

#[tokio::test]
async fn recover_swallows_neither_a_cancellation_nor_a_panic() {
    let cancelled = || Error::new("elsewhere", ErrorKind::Cancelled, "it had not finished");
    let failing = from_iter(["x"]).try_map(str::parse::<u8>);
    let recovered = failing.recover(|_| Err(cancelled())).recover(|_| Ok(None));
    assert_eq!(
        recovered.count().await.unwrap_err().kind(),
        ErrorKind::Cancelled
    );

    let panicking = from_iter([0])
        .map(|n| 1 / n)
        .edge("e")
        .bounded(capacity!(1), Wait);
    let recovered = panicking.recover(|_| Ok(None));
    assert_eq!(
        recovered.count().await.unwrap_err().kind(),
        ErrorKind::Panicked
    );
}

#[tokio::test(start_paused = true)]
async fn a_diverted_error_is_settled_by_the_side_output() {
    let (source, upstream) = probe_publisher();
    let (good, bad) = source.divert_errors(["good", "bad"]);
    let (subscriber, rejects) = probe_subscriber();
    let mut graph = Graph::new();
    graph.sink("use", good.bounded(capacity!(4), Wait).count());
    graph.sink("log", bad.bounded(capacity!(4), Wait).subscribe(subscriber));
    let _running = graph.run().unwrap();
    upstream.push([Ok(1), Err("no"), Ok(3)]);
    idle().await;
    assert_eq!(upstream.settled(), [0, 2]);
    assert_eq!(rejects.pull(1).await, ["no"]);
    assert_eq!(upstream.settled(), [0, 1, 2]);
}

/// All that `on_terminate` reports when `end` is done to its source and the graph is then dropped.
async fn terminations(end: impl FnOnce(&Upstream<u8>)) -> Vec<Termination> {
    let (source, upstream) = probe_publisher();
    let (report, reports) = sync_channel(2);
    let (running, _downstream) = probe(source.on_terminate(move |how| report.send(how).unwrap()));
    end(&upstream);
    idle().await;
    drop(running);
    idle().await;
    reports.try_iter().collect()
}

#[tokio::test(start_paused = true)]
async fn on_terminate_is_called_once_however_the_stream_ends() {
    assert_eq!(
        terminations(Upstream::complete).await,
        [Termination::Completed]
    );
    assert_eq!(terminations(|_| ()).await, [Termination::Cancelled]);
    let failed = terminations(|upstream| upstream.fail("broken")).await;
    assert!(matches!(&failed[..], [Termination::Failed(error)] if error.stage() == "probe"));
}

#[tokio::test(start_paused = true)]
async fn an_error_that_queues_behind_items_fails_the_graph_as_it_is_mapped() {
    let (source, upstream) = probe_publisher();
    let queued = source.edge("queue").bounded(capacity!(8), Wait);
    let mapped = queued.map_err(|error| format!("{}, twice", error.cause()));
    let (mut running, downstream) = probe(mapped.map_err(|error| format!("{}!", error.cause())));
    upstream.push([1, 2]);
    upstream.fail("broken");
    idle().await;
    assert_eq!(downstream.pull(9).await, [1, 2]);
    let error = running.wait().await.unwrap_err();
    assert_eq!(error.to_string(), "`probe` failed: broken, twice!");
    assert_eq!(downstream.outcome(), Some(Err(error)));
}
