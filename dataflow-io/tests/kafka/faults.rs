//! Brokers that go away, or refuse.

use std::time::Duration;

use dataflow_io::kafka::{KafkaError, KafkaExt, Message};
use dataflow_ops::prelude::*;
use rdkafka::Message as _;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use test_servers::eventually;

use crate::cluster::{Cluster, Server};
use crate::hand::{Hand, cause, settle};

/// Copies a topic, with `interrupt` half way.
async fn copy_across(mut cluster: Cluster, interrupt: impl FnOnce(&mut Server)) {
    let (from, to) = (cluster.topic_of(1, 100), cluster.topic(1));
    let mut graph = Graph::new();
    let sink = cluster.kafka.sink(&to, capacity!(16)).unwrap();
    let records = cluster.source(&from, capacity!(32)).records();
    graph.sink("copy", records.into_kafka(sink));
    let mut running = graph.run().unwrap();
    eventually("some are copied", || {
        (cluster.log(&to, 0).end > 0).then_some(())
    });
    interrupt(&mut cluster.server);
    cluster.append(&from, 0..1, 100..200, 0);
    let end = cluster.log(&from, 0).end;
    cluster.await_commit(&from, 0, end);
    running.drain();
    running.wait().await.unwrap();

    let copies = cluster.contents(&to, 0);
    for number in (0..200).map(|number| number.to_string()) {
        let is_copy =
            |copy: &rdkafka::message::OwnedMessage| copy.payload() == Some(number.as_bytes());
        assert!(copies.iter().any(is_copy), "{number} is lost");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn nothing_is_lost_when_the_connections_break() {
    copy_across(Cluster::mock(), |server| {
        let Server::Mock(mock) = server else {
            unreachable!()
        };
        mock.broker_down(1).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        mock.broker_up(1).unwrap();
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs tansu"]
async fn nothing_is_lost_when_the_broker_is_killed_and_restarted() {
    copy_across(Cluster::tansu(), |server| {
        let Server::Tansu(tansu) = server else {
            unreachable!()
        };
        tansu.restart();
    })
    .await;
}

/// Commits only at the end, and does not wait long for that.
fn impatient() -> Cluster {
    let mut cluster = Cluster::mock().set("auto.commit.interval.ms", "3600000");
    cluster.kafka = cluster.kafka.with_timeout(Duration::from_secs(4));
    cluster
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_source_that_drains_with_the_broker_down_fails_in_time() {
    let cluster = impatient();
    let topic = cluster.topic_of(1, 10);
    let mut hand = Hand::on(cluster.source(&topic, capacity!(8)));
    let held = hand.take(5);
    cluster.faults().broker_down(1).unwrap();
    settle(held);
    let error = cause(hand.drain().await).to_string();
    assert!(error.contains("the last commit"), "{error}");
    cluster.faults().broker_up(1).unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_sink_that_drains_with_the_broker_down_fails_in_time() {
    let cluster = impatient();
    let topic = cluster.topic(1);
    let mut graph = Graph::new();
    let sink = cluster.kafka.sink(&topic, capacity!(4)).unwrap();
    let endless = from_iter(std::iter::repeat(Message::new("x")));
    let queued = endless.edge("queue").bounded(capacity!(16), Wait);
    graph.sink("out", queued.into_kafka(sink));
    let mut running = graph.run().unwrap();
    eventually("some are sent", || {
        (cluster.log(&topic, 0).end > 0).then_some(())
    });
    cluster.faults().broker_down(1).unwrap();
    running.drain();
    let error = cause(running.wait().await);
    assert!(matches!(error, KafkaError::Unconfirmed { .. }), "{error}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_refusal_to_fetch_or_to_commit_ends_the_stream() {
    use RDKafkaRespErr::*;
    for (request, refusal) in [
        (
            RDKafkaApiKey::Fetch,
            RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
        ),
        (
            RDKafkaApiKey::OffsetCommit,
            RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED,
        ),
    ] {
        let cluster = Cluster::mock();
        let topic = cluster.topic_of(1, 10);
        cluster.faults().request_errors(request, &[refusal; 100]);
        let records = cluster.source(&topic, capacity!(8)).records();
        let error = cause(records.count().await).to_string();
        assert!(error.contains("authorization failed"), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_record_that_a_panic_dropped_comes_again() {
    let cluster = Cluster::mock();
    let topic = cluster.topic_of(1, 10);
    let source = cluster.source(&topic, capacity!(8));
    let records = source.clone().records();
    let failed = records.for_each(|record| assert_ne!(record.offset(), 6, "on purpose"));
    assert_eq!(failed.await.unwrap_err().stage(), "for_each");
    cluster.await_commit(&topic, 0, 6);
    assert_eq!(source.records().first().await.unwrap().unwrap().offset(), 6);
}
