//! How much is read, when it is committed, and what the snapshot says.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::probe_subscriber;
use dataflow_ops::{ErrorKind, Eta, Feeder, Pace, PartitionReading, acknowledged, fan_in};
use futures::future::Either;

use crate::{Broker, bound, offsets, run, wait_ms};

#[tokio::test(start_paused = true)]
async fn it_reads_only_what_is_asked_for() {
    let broker = Broker::endless();
    let (subscriber, downstream) = probe_subscriber();
    let _running = run(broker.source(100).subscribe(subscriber)).unwrap();
    wait_ms(10).await;
    assert!(broker.log().reads.is_empty());
    for wanted in [3, 1, 20] {
        downstream.request(wanted);
        wait_ms(10).await;
    }
    assert_eq!(broker.log().reads, [3, 1, 20]);
    assert_eq!(broker.committed(), offsets(24));
}

#[tokio::test(start_paused = true)]
async fn an_idle_route_does_not_keep_the_reads_small() {
    for is_split in [true, false] {
        let broker = Broker::with_records(10_000);
        let (source, names) = (broker.source(4096), ["busy", "idle"]);
        let routes = match is_split {
            true => Vec::from(<[_; 2]>::from(fan_in([source]).split(names, Either::Left))),
            false => dataflow_ops::partition(source, names, |_| 0),
        };
        let mut graph = Graph::new().with_pace(Pace::Count(bound(1024)));
        for route in routes {
            graph.sink("sink", route.bounded(bound(512), Wait).count());
        }
        graph.run().unwrap().wait().await.unwrap();
        assert_eq!(broker.log().reads.iter().max(), Some(&512));
    }
}

#[tokio::test(start_paused = true)]
async fn at_the_bound_it_stops_reading_whatever_the_demand() {
    let broker = Broker::endless();
    let (subscriber, downstream) = probe_subscriber();
    let queued = broker.source(10).edge("queue").bounded(bound(1000), Wait);
    let running = run(queued.subscribe(subscriber)).unwrap();
    wait_ms(1000).await;
    let source = running.snapshot().sources.remove(0);
    assert_eq!(
        (source.read, source.unsettled, source.max_unsettled),
        (10, 10, 10)
    );

    downstream.request(4);
    wait_ms(1000).await;
    let source = running.snapshot().sources.remove(0);
    assert_eq!((source.read, source.settled, source.unsettled), (14, 4, 10));
}

#[tokio::test(start_paused = true)]
async fn commits_wait_for_the_linger_or_a_quarter_of_the_bound() {
    let broker = Broker::endless();
    broker.log().linger = Duration::from_millis(100);
    let (subscriber, downstream) = probe_subscriber();
    let _running = run(broker.source(40).subscribe(subscriber)).unwrap();
    for _ in 0..3 {
        wait_ms(30).await;
        downstream.request(1);
    }
    wait_ms(30).await;
    assert!(broker.log().commits.is_empty());
    wait_ms(20).await;
    assert_eq!(broker.log().commits, [3]);

    for _ in 0..2 {
        downstream.request(5);
        wait_ms(10).await;
    }
    assert_eq!(broker.log().commits, [3, 10]);
}

#[tokio::test(start_paused = true)]
async fn a_driver_that_reads_past_the_bound_fails() {
    let greedy = acknowledged("log", bound(2), |feeder| async move {
        feeder.deliver([(1, ()), (2, ()), (3, ())]);
        Ok(())
    });
    let error = greedy.count().await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("log", ErrorKind::Panicked));
}

#[tokio::test(start_paused = true)]
async fn a_partitions_rates_follow_its_last_ten_seconds() {
    let source = acknowledged("log", bound(1), |feeder: Feeder<(), ()>| async move {
        let (mut done, mut lag) = (7000, 0);
        for second in 0.. {
            feeder.report_partitions([PartitionReading {
                name: "ticks/0".into(),
                is_assigned: true,
                lag,
                done,
            }]);
            wait_ms(1000).await;
            // 250 arrive each second. For 20 s nothing is served, and then 300 a second.
            let served = if second < 20 { 0 } else { 300 };
            (done, lag) = (done + served, lag + 250 - served);
        }
        Ok(())
    });
    let running = run(source.count()).unwrap();
    let backlog = || running.snapshot().sources[0].partitions[0].backlog;
    wait_ms(500).await;
    assert_eq!(backlog(), None);
    wait_ms(10_000).await;
    let growing = backlog().unwrap();
    assert_eq!(
        (growing.surplus(), growing.time_to_clear()),
        (-250.0, Eta::Never)
    );
    wait_ms(20_000).await;
    let clearing = backlog().unwrap();
    assert_eq!(clearing.items, 4500);
    assert_eq!(clearing.time_to_clear(), Eta::In(Duration::from_secs(90)));
    assert_eq!(
        clearing.wait_of_new_arrival(),
        Eta::In(Duration::from_secs(15))
    );
}

#[tokio::test(start_paused = true)]
async fn records_that_wait_for_the_next_burst_count_against_the_demand() {
    let broker = Broker::endless();
    let (subscriber, downstream) = probe_subscriber();
    let mut graph = Graph::new().with_pace(Pace::Count(bound(2)));
    graph.sink("sink", broker.source(100).subscribe(subscriber));
    let _running = graph.run().unwrap();
    assert_eq!(downstream.pull(20).await.len(), 20);
    assert_eq!(broker.log().reads, [20]);
}
