//! The sink, and what a record carries.

use std::time::{Duration, SystemTime};

use dataflow_io::kafka::{ErrorCode, KafkaError, KafkaExt, Message};
use dataflow_ops::prelude::*;
use rdkafka::Message as _;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use test_servers::eventually;

use crate::cluster::Cluster;
use crate::hand::cause;

crate::on_every_broker!(
    every_part_of_a_message_comes_back,
    keys_are_placed_as_java_clients_place_them,
);

fn numbered(count: u64) -> impl Publisher<Item = Message, Receipt = ()> + Send {
    from_iter(0..count).map(|number| Message::new(number.to_string()).with_key("key"))
}

fn numbers(cluster: &Cluster, topic: &str, partition: i32) -> Vec<u64> {
    let contents = cluster.contents(topic, partition);
    let texts = contents.iter().map(|one| one.payload_view::<str>());
    texts
        .map(|text| text.unwrap().unwrap().parse().unwrap())
        .collect()
}

async fn every_part_of_a_message_comes_back(cluster: Cluster) {
    let topic = cluster.topic(1);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(now - 60);
    let mut random = fastrand::Rng::with_seed(5);
    let mut bytes = |most| Vec::from_iter((0..random.usize(1..most)).map(|_| random.u8(..)));
    let mut sent = vec![
        Message::new("quote")
            .with_key("BTC")
            .with_header("hop", "a")
            .with_header("hop", "b"),
        Message::default().with_key("tombstone"),
        Message::new(""),
        // Larger than a page.
        Message::new(vec![7; 20_000]),
    ];
    sent.extend((0..200).map(|_| Message::new(bytes(400)).with_header("é", bytes(9))));
    let sent = Vec::from_iter(sent.into_iter().map(|message| message.with_time(time)));
    let sink = cluster.kafka.sink(&topic, capacity!(16)).unwrap();
    assert_eq!(from_iter(sent.clone()).into_kafka(sink).await.unwrap(), 204);

    let records = cluster.source(&topic, capacity!(256));
    let records = records
        .records()
        .take(204)
        .collect(capacity!(204))
        .await
        .unwrap();
    let first = &records[0];
    assert_eq!(
        (first.topic(), first.partition(), first.offset()),
        (&*topic, 0, 0)
    );
    assert_eq!(
        (first.key(), first.payload()),
        (Some(&b"BTC"[..]), Some(&b"quote"[..]))
    );
    assert_eq!(
        (first.header("hop"), first.time()),
        (Some(&b"b"[..]), Some(time))
    );
    assert!(records.into_iter().map(Message::from).eq(sent));
}

async fn keys_are_placed_as_java_clients_place_them(cluster: Cluster) {
    let topic = cluster.topic(7);
    let murmur2: [(_, i32); 3] = [
        ("21", -973932308),
        ("foobar", -790332482),
        ("abc", 479470107),
    ];
    let messages = from_iter(murmur2).map(|(key, _)| Message::new("").with_key(key));
    let sink = cluster.kafka.sink(&topic, capacity!(4)).unwrap();
    messages.into_kafka(sink).await.unwrap();
    for (key, hash) in murmur2 {
        let contents = cluster.contents(&topic, (hash & i32::MAX) % 7);
        assert!(
            contents.iter().any(|one| one.key() == Some(key.as_bytes())),
            "{key}"
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn retries_keep_the_order_of_a_key() {
    let cluster = Cluster::mock().set("batch.num.messages", "7");
    let topic = cluster.topic(1);
    let passing = RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS;
    let none = RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR;
    let errors = [none, passing, none, none, passing, passing];
    (cluster.faults()).request_errors(RDKafkaApiKey::Produce, &errors);
    let sink = cluster.kafka.sink(&topic, capacity!(64)).unwrap();
    numbered(300).into_kafka(sink).await.unwrap();
    assert_eq!(numbers(&cluster, &topic, 0), Vec::from_iter(0..300));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn nothing_is_settled_or_read_beyond_the_bound_until_the_broker_confirms() {
    let input = Cluster::mock();
    let output = Cluster::mock().set("retry.backoff.ms", "20");
    let (from, to) = (input.topic_of(1, 100), output.topic(1));
    let errors = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS; 1000];
    (output.faults()).request_errors(RDKafkaApiKey::Produce, &errors);
    let mut graph = Graph::new();
    let sink = output.kafka.sink(&to, capacity!(8)).unwrap();
    let records = input.source(&from, capacity!(64)).records();
    graph.sink("copy", records.into_kafka(sink));
    let running = graph.run().unwrap();
    let counts = || running.snapshot().sources.remove(0);
    let stalled = eventually("the lag has been read twice", || {
        let counts = counts();
        (counts.read > 0 && counts.partitions.first()?.backlog.is_some()).then_some(counts)
    });
    assert_eq!((stalled.read, stalled.settled), (8, 0));
    assert_eq!(input.committed(&from, 0), 0);

    output.faults().clear_request_errors(RDKafkaApiKey::Produce);
    input.await_commit(&from, 0, 100);
    assert_eq!(numbers(&output, &to, 0), Vec::from_iter(0..100));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_over_the_limit_fails_the_stream_behind_those_before_it() {
    let cluster = Cluster::mock().set("message.max.bytes", "2000");
    let (from, to) = (cluster.topic_of(1, 10), cluster.topic(1));
    let sink = cluster.kafka.sink(&to, capacity!(8)).unwrap();
    let records = cluster.source(&from, capacity!(64)).records();
    let messages = records.map(|record| match record.offset() {
        5 => Message::new(vec![0; 3000]),
        _ => record.into(),
    });
    let error = cause(messages.into_kafka(sink).await);
    let too_large = Some(ErrorCode::MessageSizeTooLarge);
    assert!(matches!(error, KafkaError::Client { code, .. } if code == too_large));
    assert!(error.to_string().contains(&format!("3000 bytes to `{to}`")));
    assert_eq!(numbers(&cluster, &to, 0), [0, 1, 2, 3, 4]);
    cluster.await_commit(&from, 0, 5);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_message_that_the_broker_refuses_fails_the_stream_and_is_counted() {
    let cluster = Cluster::mock();
    let topic = cluster.topic(1);
    let forbidden = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED];
    (cluster.faults()).request_errors(RDKafkaApiKey::Produce, &forbidden);
    let mut graph = Graph::new();
    let sink = cluster.kafka.sink(&topic, capacity!(1)).unwrap();
    graph.sink("out", numbered(5).into_kafka(sink));
    let mut running = graph.run().unwrap();
    let error = cause(running.wait().await).to_string();
    assert!(error.contains("Topic authorization failed"), "{error}");
    let snapshot = running.snapshot();
    assert_eq!(snapshot.stage("out").unwrap().discarded[Reason::Failed], 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_record_larger_than_a_fetch_is_read() {
    let cluster = Cluster::mock();
    let topic = cluster.topic(1);
    cluster.append(&topic, 0..1, 0..2, 50_000);
    let source = cluster.source(&topic, capacity!(8)).with_prefetch_bytes(0);
    let sizes = source
        .records()
        .map(|record| record.payload().unwrap().len());
    assert_eq!(
        sizes.take(2).collect(capacity!(2)).await.unwrap(),
        [50_000; 2]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn headers_can_be_left_unread() {
    let cluster = Cluster::mock();
    let topic = cluster.topic(1);
    let sink = cluster.kafka.sink(&topic, capacity!(1)).unwrap();
    let message = Message::new("quote").with_header("hop", "a");
    once(message).into_kafka(sink).await.unwrap();
    let source = cluster.source(&topic, capacity!(8)).without_headers();
    let record = source.records().first().await.unwrap().unwrap();
    assert_eq!(
        (record.payload(), record.headers().count()),
        (Some(&b"quote"[..]), 0)
    );
}
