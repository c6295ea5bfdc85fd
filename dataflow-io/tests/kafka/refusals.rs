//! What is refused before anything runs, or at first contact.

use std::time::Duration;

use dataflow_io::kafka::{Kafka, KafkaError, KafkaExt, Message};
use dataflow_ops::prelude::*;
use rdkafka::types::RDKafkaRespErr;

use crate::cluster::Cluster;
use crate::hand::{Hand, cause};

/// Nothing is run with it, so it never connects.
fn with(name: &str, value: &str) -> Kafka {
    Kafka::new("127.0.0.1:9092").set(name, value)
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, KafkaError>) -> String {
    match result {
        Err(KafkaError::Setting { name, .. }) => name,
        other => panic!("{other:?}"),
    }
}

/// The errors of a source and of a sink.
async fn failures(kafka: &Kafka, topic: &str) -> [KafkaError; 2] {
    let source = kafka.source("group", [topic], capacity!(8)).unwrap();
    let sink = kafka.sink(topic, capacity!(8)).unwrap();
    let (read, sent) = tokio::join!(
        source.records().count(),
        once(Message::new("x")).into_kafka(sink)
    );
    [cause(read), cause(sent)]
}

#[test]
fn a_setting_that_breaks_the_guarantee_is_refused_under_any_name() {
    for (name, value) in [
        ("enable.auto.offset.store", "true"),
        ("enable.auto.offset.store", "1"),
        ("enable.auto.commit", "true"),
        ("auto.commit.enable", "true"),
        ("topic.enable.auto.commit", "true"),
        ("auto.offset.reset", "latest"),
        ("topic.auto.offset.reset", "end"),
        ("queued.min.messages", "100000"),
        ("queued.max.messages.kbytes", "65536"),
        ("fetch.max.bytes", "52428800"),
        ("group.id", "other"),
        ("metadata.broker.list", "127.0.0.1:9093"),
    ] {
        assert_eq!(
            refused(with(name, value).source("g", ["t"], capacity!(8))),
            name
        );
    }
    for (name, value) in [
        ("acks", "1"),
        ("request.required.acks", "0"),
        ("topic.acks", "1"),
        ("enable.idempotence", "false"),
        ("partitioner", "random"),
        ("delivery.report.only.error", "true"),
        ("transactional.id", "t"),
        ("queue.buffering.max.messages", "1"),
    ] {
        assert_eq!(refused(with(name, value).sink("t", capacity!(8))), name);
    }
}

#[test]
fn any_other_setting_passes_through() {
    for (name, value) in [
        ("security.protocol", "sasl_ssl"),
        ("sasl.mechanism", "SCRAM-SHA-256"),
        ("acks", "ALL"),
        ("topic.auto.offset.reset", "beginning"),
        ("enable.auto.offset.store", "false"),
        ("topic.metadata.refresh.interval.ms", "1000"),
        ("queue.buffering.max.ms", "20"),
    ] {
        let kafka = with(name, value);
        assert!(kafka.source("g", ["t"], capacity!(8)).is_ok(), "{name}");
        assert!(kafka.sink("t", capacity!(8)).is_ok(), "{name}");
    }
}

#[test]
fn no_secret_is_shown() {
    for (name, value) in [("sasl.pasword", "hunter2"), ("sasl.password", "hunter2\0")] {
        let error = with(name, value).sink("t", capacity!(8)).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"));
        assert_eq!(refused::<()>(Err(error)), name);
    }
    let kafka = with("ssl.key.pem", "hunter2");
    let source = kafka.source("g", ["t"], capacity!(8)).unwrap();
    let sink = kafka.sink("t", capacity!(8)).unwrap();
    assert!(!format!("{kafka:?} {source:?} {sink:?}").contains("hunter2"));
}

#[test]
fn names_that_kafka_does_not_allow_are_refused() {
    let kafka = with("client.id", "test");
    for name in ["", "^ticks.*", "a b", "a\0", &"x".repeat(250)] {
        let error = KafkaError::TopicName(name.to_owned());
        assert_eq!(kafka.source("g", [name], capacity!(8)).unwrap_err(), error);
        assert_eq!(kafka.sink(name, capacity!(8)).unwrap_err(), error);
    }
    assert!(kafka.source("g", [""; 0], capacity!(8)).is_err());
    assert_eq!(refused(kafka.source("", ["t"], capacity!(8))), "group.id");
    assert_eq!(
        refused(Kafka::new(" ").sink("t", capacity!(8))),
        "bootstrap.servers"
    );
}

#[tokio::test]
async fn brokers_that_are_down_are_an_error_at_the_start() {
    let cluster = Cluster::mock();
    cluster.faults().broker_down(1).unwrap();
    let kafka = cluster
        .kafka
        .clone()
        .with_timeout(Duration::from_millis(100));
    for error in failures(&kafka, "ticks").await {
        assert!(
            matches!(&error, KafkaError::Connect { brokers, .. } if *brokers == cluster.brokers)
        );
    }
}

#[tokio::test]
async fn a_login_that_fails_is_an_error_at_once() {
    let cluster = (Cluster::mock().set("security.protocol", "sasl_plaintext"))
        .set("sasl.mechanism", "SCRAM-SHA-256")
        .set("sasl.username", "pricer")
        .set("sasl.password", "hunter2");
    let kafka = cluster.kafka.clone().with_timeout(Duration::MAX);
    for error in failures(&kafka, "ticks")
        .await
        .map(|error| error.to_string())
    {
        assert!(
            error.contains("SASL") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_topic_that_is_missing_or_forbidden_is_an_error_at_the_start() {
    let cluster = Cluster::mock();
    let missing = RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    cluster.faults().topic_error("tick", missing).unwrap();
    for error in failures(&cluster.kafka, "tick").await {
        assert_eq!(error.to_string(), "the topic `tick` does not exist");
    }
    let forbidden = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    cluster.faults().topic_error("pay", forbidden).unwrap();
    for error in failures(&cluster.kafka, "pay")
        .await
        .map(|error| error.to_string())
    {
        assert!(
            error.contains("`pay`") && error.contains("authorization"),
            "{error}"
        );
    }
}

#[tokio::test]
#[ignore = "needs tansu, or KAFKA_BROKERS"]
async fn a_real_broker_says_that_a_topic_is_missing() {
    let cluster = Cluster::real().set("allow.auto.create.topics", "false");
    for error in failures(&cluster.kafka, &cluster.group).await {
        assert_eq!(error, KafkaError::NoTopic(cluster.group.clone()));
    }
}

#[tokio::test]
async fn a_drain_does_not_wait_for_first_contact() {
    let cluster = Cluster::mock();
    cluster.faults().broker_down(1).unwrap();
    let mut hand = Hand::on(cluster.source("ticks", capacity!(8)));
    assert_eq!(hand.drain().await, Ok(()));
}
