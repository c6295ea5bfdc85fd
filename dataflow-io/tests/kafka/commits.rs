//! What is read, and what is committed.

use std::sync::Arc;
use std::time::Duration;

use dataflow_io::kafka::{KafkaError, OffsetRange};
use dataflow_ops::Eta;
use dataflow_ops::prelude::*;
use parking_lot::Mutex;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use test_servers::eventually;

use crate::cluster::{Cluster, PATIENCE, config};
use crate::hand::{Hand, settle};

crate::on_every_broker!(
    a_commit_waits_for_the_lowest_unsettled_record_of_its_partition,
    after_a_drain_the_next_member_goes_on_from_the_next_record,
    a_stalled_lossy_branch_holds_back_no_commit,
    a_skip_gives_and_counts_the_ranges,
    lag_is_given_for_each_partition_with_its_rates,
);

fn range(topic: &str, partition: i32, offsets: std::ops::Range<i64>) -> OffsetRange {
    OffsetRange {
        topic: topic.to_owned(),
        partition,
        offsets,
    }
}

async fn a_commit_waits_for_the_lowest_unsettled_record_of_its_partition(cluster: Cluster) {
    let topic = cluster.topic_of(2, 50);
    let mut hand = Hand::on(cluster.source(&topic, capacity!(8)));
    let mut stuck = Vec::new();
    for _ in 0..25 {
        let (late, done): (Vec<_>, _) = (hand.take(4).into_iter())
            .partition(|(record, _)| (record.partition(), record.offset()) == (1, 7));
        settle(done.into_iter().rev());
        stuck.extend(late);
    }
    cluster.await_commit(&topic, 0, 50);
    cluster.await_commit(&topic, 1, 7);

    settle(stuck);
    hand.drain().await.unwrap();
    assert_eq!(cluster.committed(&topic, 1), 50);
}

async fn after_a_drain_the_next_member_goes_on_from_the_next_record(cluster: Cluster) {
    let cluster = cluster.set("auto.commit.interval.ms", "3600000");
    let topic = cluster.topic_of(1, 100);
    let mut first = Hand::on(cluster.source(&topic, capacity!(64)));
    let held = first.take(30);
    first.running.drain();
    assert_eq!(settle(held), Vec::from_iter(0..30));
    first.running.wait().await.unwrap();
    let counts = first.snapshot();
    assert_eq!((counts.read, counts.settled, counts.unsettled), (30, 30, 0));

    let rest = cluster.source(&topic, capacity!(64)).records().take(70);
    let rest = rest.map(|record| record.offset()).fold(0, |sum, n| sum + n);
    assert_eq!(rest.await.unwrap(), (30..100).sum::<i64>());
    assert_eq!(cluster.committed(&topic, 0), 100);
}

async fn a_stalled_lossy_branch_holds_back_no_commit(cluster: Cluster) {
    let topic = cluster.topic_of(1, 300);
    let records = cluster.source(&topic, capacity!(32)).records();
    let [book, screen] = records.fan_out(["book", "screen"]);
    let mut graph = Graph::new();
    graph.sink("keep", book.coupled(capacity!(8)).for_each(drop));
    let screen = screen.decoupled().bounded(capacity!(8), DropOldest);
    graph.sink("show", screen.for_each_async(|_| std::future::pending()));
    let _running = graph.run().unwrap();
    cluster.await_commit(&topic, 0, 300);
}

async fn a_skip_gives_and_counts_the_ranges(cluster: Cluster) {
    let topic = cluster.topic(2);
    cluster.append(&topic, 0..1, 0..500, 0);
    let source = cluster.source(&topic, capacity!(16));
    let skipper = source.skipper();
    let mut hand = Hand::on(source);
    let held = hand.take(10);
    cluster.append(&topic, 1..2, 0..20, 0);

    let mut skipped = skipper.skip_to_end().await.unwrap();
    skipped.sort_by_key(|range| range.partition);
    assert_eq!(
        skipped,
        [range(&topic, 0, 10..500), range(&topic, 1, 0..20)]
    );
    assert_eq!(skipper.skip_to_end().await.unwrap(), []);
    cluster.await_commit(&topic, 1, 20);
    assert_eq!(cluster.committed(&topic, 0), 0);
    settle(held);
    cluster.await_commit(&topic, 0, 500);

    cluster.append(&topic, 0..1, 500..503, 0);
    assert_eq!(settle(hand.take(3)), [500, 501, 502]);
    hand.drain().await.unwrap();
    let counts = hand.snapshot();
    assert_eq!((counts.read, counts.skipped, counts.lost), (13, 510, 0));
    assert_eq!(skipper.skip_to_end().await, Err(KafkaError::Ended));
}

async fn lag_is_given_for_each_partition_with_its_rates(cluster: Cluster) {
    let topic = cluster.topic(2);
    cluster.append(&topic, 0..1, 0..100, 0);
    let hand = Hand::on(cluster.source(&topic, capacity!(64)));
    hand.await_partitions(2);
    let [behind, empty] = &hand.snapshot().partitions[..] else {
        panic!("the topic has two partitions");
    };
    assert_eq!((&behind.name, behind.lag), (&format!("{topic}/0"), 100));
    assert_eq!(empty.lag, 0);

    settle(hand.take(40));
    let draining = hand.until("the lag falls", |source| source.partitions[0].lag == 60);
    let backlog = draining.partitions[0].backlog.unwrap();
    assert!(backlog.drain_rate > 0.0 && backlog.arrival_rate == 0.0);
    assert!(matches!(backlog.time_to_clear(), Eta::In(time) if time > Duration::ZERO));

    cluster.append(&topic, 1..2, 0..5, 0);
    let growing = hand.until("the lag rises", |source| source.partitions[1].lag == 5);
    let backlog = growing.partitions[1].backlog.unwrap();
    assert_eq!(backlog.time_to_clear(), Eta::Never);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn reading_stops_at_the_bound_on_unsettled_records() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 100);
    let hand = Hand::on(cluster.source(&topic, capacity!(10)));
    hand.request(1000);
    let mut held = hand.take(10);
    settle(held.drain(..3));
    cluster.await_commit(&topic, 0, 3);
    assert_eq!(hand.take(3).len(), 3);
    assert_eq!(hand.snapshot().read, 13);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn commits_cross_the_gaps_and_the_last_marker_of_transactions() {
    let cluster = Cluster::mock();
    let topic = cluster.topic(1);
    let mut config = config(&cluster.brokers);
    let producer: BaseProducer = config.set("transactional.id", "t").create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    for _ in 0..4 {
        producer.begin_transaction().unwrap();
        (producer.send(BaseRecord::<(), _>::to(&topic).payload("x"))).unwrap();
        producer.commit_transaction(PATIENCE).unwrap();
    }
    assert_eq!(cluster.log(&topic, 0), 0..8);

    let hand = Hand::on(cluster.source(&topic, capacity!(8)));
    let [first, second, third, fourth] = hand.take(4).try_into().unwrap();
    assert_eq!(settle([fourth, first]), [6, 0]);
    cluster.await_commit(&topic, 0, 2);
    assert_eq!(settle([third, second]), [4, 2]);
    cluster.await_commit(&topic, 0, 7);

    hand.request(1);
    cluster.await_commit(&topic, 0, 8);
    let caught_up = hand.until("there is no lag", |source| {
        source.partitions.first().is_some_and(|only| only.lag == 0)
    });
    assert_eq!(caught_up.lost, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_skip_that_is_asked_for_before_joining_comes_before_any_record() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 100);
    let source = cluster.source(&topic, capacity!(8));
    let skipper = source.skipper();
    let mut skip = Box::pin(skipper.skip_to_end());
    assert!(futures::poll!(&mut skip).is_pending());
    let hand = Hand::on(source);
    hand.request(1);
    assert_eq!(skip.await.unwrap(), [range(&topic, 0, 0..100)]);
    cluster.append(&topic, 0..1, 100..102, 0);
    assert_eq!(settle(hand.take(1))[0], 100);
}

/// The mock cluster keeps the last 5 MiB of a partition.
fn overflow(cluster: &Cluster, topic: &str) -> i64 {
    cluster.append(topic, 0..1, 0..120, 50_000);
    cluster.log(topic, 0).start
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn records_deleted_while_the_group_was_away_are_reported() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 10);
    let source = cluster.source(&topic, capacity!(8));
    source.clone().records().take(4).count().await.unwrap();
    let start = overflow(&cluster, &topic);

    let losses = Arc::new(Mutex::new(Vec::new()));
    let reported = losses.clone();
    let mut hand = Hand::on(source.on_loss(move |lost| reported.lock().push(lost.clone())));
    assert_eq!(settle(hand.take(1)), [start]);
    hand.drain().await.unwrap();
    assert_eq!(*losses.lock(), [range(&topic, 0, 4..start)]);
    assert_eq!(hand.snapshot().lost, start as u64 - 4);
    assert_eq!(cluster.committed(&topic, 0), start + 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn records_deleted_during_a_stall_are_reported_during_it() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 10);
    let hand = Hand::on(cluster.source(&topic, capacity!(8)));
    settle(hand.take(4));
    let start = overflow(&cluster, &topic);
    hand.until("the loss is counted", |source| {
        source.lost == start as u64 - 4
    });
    assert_eq!(settle(hand.take(1)), [start]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn what_was_deleted_before_a_group_began_is_no_loss() {
    let cluster = Cluster::mock();
    let topic = cluster.topic(1);
    let start = overflow(&cluster, &topic);
    let mut hand = Hand::on(cluster.source(&topic, capacity!(8)));
    assert_eq!(settle(hand.take(1)), [start]);
    hand.drain().await.unwrap();
    assert_eq!(hand.snapshot().lost, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn when_a_log_goes_back_so_does_the_commit() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 10);
    let hand = Hand::on(cluster.source(&topic, capacity!(16)));
    let mut before = hand.take(10);
    settle(before.drain(..8));
    cluster.await_commit(&topic, 0, 8);

    let out_of_range = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE];
    (cluster.faults()).request_errors(RDKafkaApiKey::Fetch, &out_of_range);
    let mut again = hand.take(10);
    assert_eq!(settle(before), [8, 9]);
    assert_eq!(settle(again.drain(..3)), [0, 1, 2]);
    eventually("the commit goes back", || {
        (cluster.committed(&topic, 0) == 3).then_some(())
    });
    settle(again.drain(..5));
    cluster.await_commit(&topic, 0, 8);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_partitions_of_several_topics_are_kept_apart() {
    let cluster = Cluster::mock();
    let (short, long) = (cluster.topic_of(2, 3), cluster.topic_of(1, 7));
    let source = cluster
        .kafka
        .source(&cluster.group, [&short, &long], capacity!(16));
    let mut hand = Hand::on(source.unwrap());
    let records = hand.take(13);
    let of_long = records.iter().filter(|(record, _)| record.topic() == long);
    assert!(of_long.map(|(record, _)| record.offset()).eq(0..7));
    settle(records);
    hand.await_partitions(3);
    hand.drain().await.unwrap();
    let partitions = [(&short, 0), (&short, 1), (&long, 0)];
    assert_eq!(
        partitions.map(|(topic, number)| cluster.committed(topic, number)),
        [3, 3, 7]
    );
}
