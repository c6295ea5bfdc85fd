//! A source as its driver sees it, and what becomes of a driver that fails or hangs.

use std::future::pending;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Downstream, idle, probe_subscriber};
use dataflow_ops::{
    Acknowledged, Bypassed, ErrorKind, Feeder, PartitionReading, PendingEntries, Running,
    acknowledged,
};
use futures::{FutureExt, StreamExt};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use crate::{bound, run, wait_ms};

const GRACE: Duration = Duration::from_secs(5);

/// Runs a source that the test drives by hand.
async fn driven() -> (Feeder<u8, u8>, Downstream<u8>, Running) {
    let (sender, feeder) = oneshot::channel();
    let source = acknowledged("log", bound(8), |feeder| async move {
        let _ = sender.send(feeder);
        pending().await
    });
    let (subscriber, downstream) = probe_subscriber();
    let running = run(source.subscribe(subscriber)).unwrap();
    (feeder.await.unwrap(), downstream, running)
}

/// Its driver delivers one record, and never returns.
fn hanging() -> Acknowledged<u8> {
    acknowledged("log", bound(8), |feeder| async move {
        feeder.deliver([(1, ())]);
        pending().await
    })
}

#[tokio::test(start_paused = true)]
async fn it_wants_what_downstream_does_within_its_bound_until_it_is_stopped() {
    let (feeder, downstream, running) = driven().await;
    assert_eq!((&**feeder.name(), feeder.wanted()), ("log", 0));
    downstream.pull(3).await;
    assert_eq!(feeder.wanted(), 3);
    feeder.deliver((0..3).map(|n| (n, n)));
    downstream.pull(100).await;
    assert_eq!(feeder.wanted(), 5);
    assert_eq!(feeder.stopped().now_or_never(), None);

    let watcher = feeder.clone();
    let stopped = tokio::spawn(async move { watcher.stopped().await });
    idle().await;
    running.drain();
    idle().await;
    assert_eq!((stopped.is_finished(), feeder.wanted()), (true, 0));
}

#[tokio::test(start_paused = true)]
async fn records_that_were_never_emitted_do_not_hold_up_the_last_commit() {
    let (feeder, downstream, running) = driven().await;
    for records in [0..3, 3..5] {
        feeder.deliver(records.map(|n| (n, n)));
        idle().await;
    }
    assert_eq!(downstream.pull(2).await, [0, 1]);
    downstream.cancel();
    idle().await;
    feeder.deliver([(5, 5)]);

    let next = || timeout(GRACE, feeder.settled(Duration::ZERO));
    let mut settled = next().await.unwrap().unwrap();
    settled.reverse();
    assert_eq!(*settled, [1, 0]);
    assert!(next().await.unwrap().is_none());
    drop(settled);
    drop(feeder);
    let snapshot = running.snapshot();
    let source = snapshot.source("log").unwrap();
    assert_eq!((source.read, source.settled, source.abandoned), (6, 2, 4));
}

#[tokio::test(start_paused = true)]
async fn what_it_reports_is_in_the_snapshot() {
    let (feeder, _downstream, running) = driven().await;
    for _ in 0..2 {
        feeder.count(Bypassed::Lost, 1);
        feeder.count(Bypassed::Skipped, 2);
        feeder.count(Bypassed::DeadLettered, 3);
    }
    let pending = PendingEntries {
        count: 7,
        ..PendingEntries::default()
    };
    feeder.report_consumers(Some(3));
    feeder.report_pending(pending.clone());
    let log = running.snapshot().sources.remove(0);
    assert_eq!((log.lost, log.skipped, log.dead_lettered), (2, 4, 6));
    assert_eq!((log.consumers, log.pending), (Some(3), Some(pending)));
}

#[tokio::test(start_paused = true)]
async fn a_rate_is_the_mean_of_its_window_and_starts_afresh_after_a_rewind() {
    let (feeder, _downstream, running) = driven().await;
    let drain_rate = async |done, lag| {
        wait_ms(1000).await;
        feeder.report_partitions([PartitionReading {
            name: "ticks/0".into(),
            is_assigned: true,
            lag,
            done,
        }]);
        let backlog = running.snapshot().sources[0].partitions[0].backlog;
        backlog.map(|backlog| backlog.drain_rate)
    };
    assert_eq!(drain_rate(100, 50).await, None);
    assert_eq!(drain_rate(110, 40).await, Some(10.0));
    assert_eq!(drain_rate(140, 10).await, Some(20.0));
    assert_eq!(drain_rate(0, 150).await, None, "it was rewound");
    assert_eq!(drain_rate(5, 0).await, None, "it was truncated");
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_hangs_has_only_the_grace_once_its_chain_has_failed_or_gone() {
    let start = Instant::now();
    let failing = hanging().try_map(|_| Err::<u8, _>("no price")).count();
    let error = timeout(2 * GRACE, failing).await.unwrap().unwrap_err();
    assert_eq!((error.stage(), start.elapsed()), ("try_map", GRACE));

    assert_eq!(hanging().into_stream().next().await, Some(Ok(1)));
    tokio::time::sleep(2 * GRACE).await;
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_fails_after_its_stream_has_gone_fails_the_run() {
    let source = acknowledged("log", bound(8), |feeder| async move {
        feeder.deliver([(1, ())]);
        feeder.stopped().await;
        Err("the commit was refused".into())
    });
    assert_eq!(source.take(1).count().await.unwrap_err().stage(), "log");
}

#[tokio::test(start_paused = true)]
async fn the_error_of_an_inner_source_can_be_recovered_from() {
    let failing = |ends_first| {
        acknowledged("log", bound(8), move |feeder: Feeder<u8, ()>| async move {
            if ends_first {
                feeder.end(Err("the broker has gone".into()));
            }
            Err("the broker has gone".into())
        })
    };
    for ends_first in [false, true] {
        let recovered = once(ends_first).concat_map(failing).recover(|_| Ok(None));
        assert_eq!(run(recovered.count()).unwrap().wait().await, Ok(()));
    }
}

#[test]
fn a_driver_whose_runtime_has_gone_ends_its_stream_as_cancelled() {
    let runtime = || Builder::new_current_thread().enable_time().build().unwrap();
    let mut stream = hanging().into_stream();
    assert_eq!(runtime().block_on(stream.next()), Some(Ok(1)));
    let error = runtime().block_on(stream.next()).unwrap().unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("log", ErrorKind::Cancelled));
}
