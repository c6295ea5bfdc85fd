//! What is committed when a stream drains, fails or is cancelled.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::probe_subscriber;
use dataflow_ops::{ErrorKind, acknowledged};
use futures::StreamExt;

use crate::{Broker, Record, bound, offsets, run, wait_ms};

async fn slowly(record: Record) -> Record {
    wait_ms(10).await;
    record
}

fn refuse_five(record: Record) -> Result<Record, &'static str> {
    if *record == 5 {
        Err("five")
    } else {
        Ok(record)
    }
}

fn live_tasks() -> usize {
    tokio::runtime::Handle::current()
        .metrics()
        .num_alive_tasks()
}

#[tokio::test(start_paused = true)]
async fn a_drain_ends_once_all_that_was_read_is_committed() {
    let broker = Broker::endless();
    broker.log().linger = Duration::from_secs(3600);
    let queued = broker.source(1000).edge("queue").bounded(bound(16), Wait);
    let mut running = run(queued.map_async(bound(1), slowly).count()).unwrap();
    wait_ms(55).await;
    running.drain();
    let drained = tokio::time::timeout(Duration::from_secs(1), running.wait());
    drained.await.unwrap().unwrap();
    let read = broker.log().read.len() as u64;
    assert!(read > 16);
    assert_eq!(broker.committed(), offsets(read));
}

#[tokio::test(start_paused = true)]
async fn a_failure_commits_what_came_before_it_and_keeps_its_own_error() {
    let broker = Broker::endless();
    let queued = broker.source(64).edge("queue").bounded(bound(16), Wait);
    let mut running = run(queued.try_map(refuse_five).named("check").count()).unwrap();
    assert_eq!(running.wait().await.unwrap_err().stage(), "check");
    assert_eq!(broker.committed(), offsets(5));
    let source = running.snapshot().sources.remove(0);
    assert_eq!((source.abandoned, source.unsettled), (source.read - 5, 0));
}

#[tokio::test(start_paused = true)]
async fn take_commits_what_it_took_and_completes() {
    let broker = Broker::endless();
    let queued = broker.source(64).edge("first").bounded(bound(8), Wait);
    let queued = queued.edge("second").bounded(bound(8), Wait);
    let taken = queued.take(5).map_async(bound(5), |record| async {
        wait_ms(5000).await;
        record
    });
    run(taken.count()).unwrap().wait().await.unwrap();
    assert_eq!(broker.committed(), offsets(5));
}

#[tokio::test(start_paused = true)]
async fn a_cancel_commits_nothing_more_and_leaves_no_task() {
    let broker = Broker::endless();
    let (subscriber, _downstream) = probe_subscriber();
    let queued = broker.source(8).edge("queue").bounded(bound(8), Wait);
    let running = run(queued.subscribe(subscriber)).unwrap();
    wait_ms(10).await;
    let monitor = running.monitor();
    drop(running);
    wait_ms(10).await;
    assert_eq!((broker.committed(), live_tasks()), (vec![], 0));
    assert_eq!(monitor.snapshot().sources[0].abandoned, 8);
}

#[tokio::test(start_paused = true)]
async fn a_record_that_is_dropped_while_the_stream_goes_on_fails_the_source() {
    let broker = Broker::endless();
    let retry = Retry::new(bound(9), Duration::from_millis(1), Duration::from_millis(1));
    let supervised = broker
        .source(8)
        .restarting(retry, |log| log.try_map(refuse_five));
    let error = run(supervised.count()).unwrap().wait().await.unwrap_err();
    assert_eq!(error.stage(), "log");
    assert!(error.to_string().contains("dropped unsettled"), "{error}");
    assert!(!broker.committed().contains(&5));
}

#[tokio::test(start_paused = true)]
async fn one_lost_share_keeps_its_whole_record_from_being_committed() {
    let broker = Broker::with_records(8);
    let [all, some] = broker.source(8).fan_out(["all", "some"]);
    let mut graph = Graph::new();
    graph.sink("count", all.coupled(bound(8)).count());
    graph.sink("few", some.coupled(bound(8)).take(3).count());
    let _ = graph.run().unwrap().wait().await;
    assert_eq!(broker.committed(), offsets(3));
}

#[tokio::test(start_paused = true)]
async fn a_last_commit_that_fails_fails_the_run() {
    let refusing = || {
        let broker = Broker::with_records(3);
        broker.log().refuses_commits = true;
        broker.source(8)
    };
    let in_graph = run(refusing().count()).unwrap().wait().await.unwrap_err();
    let bare = refusing().count().await.unwrap_err();
    let mut streamed = refusing().into_stream().collect::<Vec<_>>().await;
    for error in [in_graph, bare, streamed.remove(3).unwrap_err()] {
        assert_eq!(error.to_string(), "`log` failed: the commit was refused");
    }
}

#[tokio::test(start_paused = true)]
async fn a_drivers_error_follows_its_records_and_a_stalled_sink_cannot_hide_it() {
    let failing = || {
        acknowledged("log", bound(4), |feeder| async move {
            feeder.deliver([(1, ()), (2, ())]);
            Err("the broker has gone".into())
        })
    };
    let items = failing().into_stream().collect::<Vec<_>>().await;
    assert!(matches!(items[..], [Ok(1), Ok(2), Err(_)]));

    let (subscriber, _downstream) = probe_subscriber();
    let error = run(failing().subscribe(subscriber))
        .unwrap()
        .wait()
        .await
        .unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("log", ErrorKind::Failed));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_is_dropped_commits_what_its_reader_had_finished() {
    let broker = Broker::endless();
    broker.log().linger = Duration::from_secs(1);
    let mut stream = broker.source(100).into_stream();
    for _ in 0..4 {
        stream.next().await.unwrap().unwrap();
    }
    drop(stream);
    wait_ms(10).await;
    assert_eq!((broker.committed(), live_tasks()), (offsets(3), 0));
}

#[tokio::test(start_paused = true)]
async fn a_bare_branch_does_not_wait_for_its_sibling() {
    let broker = Broker::with_records(6);
    let [first, second] = broker.source(8).fan_out(["first", "second"]);
    let (first, second) = (first.coupled(bound(8)), second.coupled(bound(8)));
    assert_eq!(first.count().await.unwrap(), 6);
    assert_eq!(second.count().await.unwrap(), 6);
    wait_ms(10).await;
    assert_eq!(broker.committed(), offsets(6));
}
