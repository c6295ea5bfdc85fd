//! Backpressure, as librdkafka's own figures and the process's memory show it.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use dataflow_io::kafka::Statistics;
use dataflow_ops::prelude::*;
use parking_lot::Mutex;
use test_servers::eventually;

use crate::cluster::Cluster;
use crate::hand::{Hand, settle};

#[derive(Clone, Copy, Default)]
struct Figures {
    readings: usize,
    fetched: i64,
    most_buffered_bytes: u64,
    rebalances: i64,
}

impl Figures {
    fn add(&mut self, statistics: &Statistics) {
        let partitions = statistics
            .topics
            .values()
            .flat_map(|one| one.partitions.values());
        // Each partition gives the size of the queue that they share.
        let buffered = partitions.map(|partition| partition.fetchq_size).max();
        self.most_buffered_bytes = self.most_buffered_bytes.max(buffered.unwrap_or(0));
        self.readings += 1;
        self.fetched = statistics.rxmsgs;
        self.rebalances = statistics.cgrp.as_ref().unwrap().rebalance_cnt;
    }
}

/// A source with a bound of 256 records, and so of 64 KiB, and a way to get its next figures.
fn watched(cluster: &Cluster, topic: &str) -> (Hand, impl Fn() -> Figures + use<>) {
    let kafka = cluster.kafka.clone().set("statistics.interval.ms", "50");
    let source = kafka
        .source(&cluster.group, [topic], capacity!(256))
        .unwrap();
    let figures = Arc::new(Mutex::new(Figures::default()));
    let shared = figures.clone();
    let hand = Hand::on(source.on_statistics(move |statistics| shared.lock().add(statistics)));
    (hand, move || {
        let old = figures.lock().readings + 2;
        eventually("figures come", || {
            Some(*figures.lock()).filter(|new| new.readings > old)
        })
    })
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn partitions_that_are_assigned_at_zero_demand_start_paused() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(2, 100);
    let (hand, figures) = watched(&cluster, &topic);
    hand.await_partitions(2);
    assert_eq!(figures().fetched, 0);
    assert_eq!(settle(hand.take(200)).len(), 200);
}

fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"));
    let kibibytes = line.unwrap().trim().trim_end_matches(" kB");
    kibibytes.parse::<u64>().unwrap() << 10
}

/// Runs the calling test in a process of its own, unless this is that process.
fn has_run_alone() -> bool {
    const ALONE: &str = "DATAFLOW_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return false;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command
        .args([&test, "--exact", "--ignored"])
        .env(ALONE, "1")
        .output();
    let report = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(report.contains("1 passed"), "{report}");
    true
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs 15 s, and Linux"]
async fn a_sink_stalled_beyond_the_poll_interval_keeps_its_place_in_flat_memory() {
    if has_run_alone() {
        return;
    }
    let cluster = Cluster::classic_mock().set("max.poll.interval.ms", "6000");
    let topic = cluster.topic(8);
    // 32 MB, all of which librdkafka would fetch if it were left to itself.
    cluster.append(&topic, 0..8, 0..4000, 1000);
    let before = resident_bytes();
    let (mut hand, figures) = watched(&cluster, &topic);
    let held = hand.take(10);
    std::thread::sleep(Duration::from_secs(8));

    let stalled = figures();
    let grown = resident_bytes().saturating_sub(before);
    assert!(grown < 8 << 20, "memory grew by {grown} bytes");
    // The buffer and one more fetch, which ends with a whole batch of 16 KiB.
    let bound = (64 + 64 + 16) << 10;
    assert!(
        stalled.fetched * 1000 <= 10 * 1000 + bound,
        "{} fetched",
        stalled.fetched
    );
    assert_eq!((stalled.rebalances, hand.snapshot().read), (1, 10));

    let mut next = [0; 8];
    let mut check = |records: Vec<(dataflow_io::kafka::Record, _)>| {
        for (record, _) in &records {
            assert_eq!(record.offset(), next[record.partition() as usize]);
            next[record.partition() as usize] += 1;
        }
        settle(records);
    };
    check(held);
    (0..10).for_each(|_| check(hand.take(200)));
    let resumed = figures();
    assert!((1..=bound as u64).contains(&resumed.most_buffered_bytes));
    assert_eq!(resumed.rebalances, 1);
    hand.drain().await.unwrap();
    assert!(
        (0..8)
            .map(|partition| cluster.committed(&topic, partition))
            .eq(next)
    );
}
