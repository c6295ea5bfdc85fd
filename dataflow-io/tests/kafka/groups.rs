//! Members that join and leave.

use std::collections::BTreeSet;

use dataflow_ops::prelude::*;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use test_servers::eventually;

use crate::cluster::Cluster;
use crate::hand::{Hand, settle};

const STRATEGY: &str = "partition.assignment.strategy";

/// A member that is stalled, with unsettled records, loses a partition and then regains it.
async fn a_partition_comes_back(cluster: Cluster) {
    let topic = cluster.topic_of(2, 10);
    let mut first = Hand::on(cluster.source(&topic, capacity!(64)));
    let stale = first.take(20);

    let mut second = Hand::on(cluster.source(&topic, capacity!(64)));
    let moved = second.await_partitions(1)[0];
    assert_eq!(first.await_partitions(1), [1 - moved]);
    assert_eq!(settle(second.take(4)), [0, 1, 2, 3]);
    second.drain().await.unwrap();
    assert_eq!(cluster.committed(&topic, moved), 4);

    // It was paused when it was revoked, and there is demand when it returns.
    first.request(64);
    let mut fresh = Vec::new();
    eventually("the partition is read again", || {
        let (again, other): (Vec<_>, _) =
            (first.received().into_iter()).partition(|(record, _)| record.partition() == moved);
        settle(other);
        fresh.extend(again);
        (fresh.len() == 6).then_some(())
    });

    // The same offsets are settled under the old assignment, which says nothing of these.
    settle(stale);
    assert_eq!(settle(fresh.drain(..2)), [4, 5]);
    cluster.await_commit(&topic, moved, 6);
    settle(fresh);
    cluster.await_commit(&topic, moved, 10);
    eventually("the other partition is done", || {
        settle(first.received());
        (cluster.committed(&topic, 1 - moved) == 10).then_some(())
    });
    first.drain().await.unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs 15 s"]
async fn commits_go_on_after_an_eager_rebalance() {
    a_partition_comes_back(Cluster::classic_mock().set(STRATEGY, "range")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs 20 s"]
async fn commits_go_on_after_a_cooperative_rebalance() {
    a_partition_comes_back(Cluster::classic_mock().set(STRATEGY, "cooperative-sticky")).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs tansu, or KAFKA_BROKERS"]
async fn commits_go_on_after_a_rebalance_on_a_real_broker() {
    a_partition_comes_back(Cluster::real()).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs 10 s"]
async fn a_late_settlement_does_not_rewind_the_new_owner() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(2, 10);
    let mut first = Hand::on(cluster.source(&topic, capacity!(64)));
    let late = first.take(20);
    cluster.append(&topic, 0..2, 10..15, 0);
    let second = Hand::on(cluster.source(&topic, capacity!(64)));
    let taken = second.take(15);
    let partitions = BTreeSet::from_iter(taken.iter().map(|(record, _)| record.partition()));
    let [moved] = Vec::from_iter(partitions).try_into().unwrap();
    settle(taken);
    cluster.await_commit(&topic, moved, 15);

    settle(late);
    first.drain().await.unwrap();
    assert_eq!(cluster.committed(&topic, moved), 15);
    assert_eq!(cluster.committed(&topic, 1 - moved), 10);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs 15 s"]
async fn a_member_that_the_group_has_given_up_joins_again_and_goes_on() {
    let cluster = Cluster::classic_mock();
    let topic = cluster.topic_of(1, 10);
    let mut hand = Hand::on(cluster.source(&topic, capacity!(64)));
    let mut stale = hand.take(10);
    settle(stale.drain(..4));
    cluster.await_commit(&topic, 0, 4);

    let unknown = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID];
    cluster
        .faults()
        .request_errors(RDKafkaApiKey::Heartbeat, &unknown);
    let mut again = hand.take(6);
    settle(stale);
    assert_eq!(settle(again.drain(..2)), [4, 5]);
    cluster.await_commit(&topic, 0, 6);
    settle(again);
    hand.drain().await.unwrap();
    assert_eq!(cluster.committed(&topic, 0), 10);
}
