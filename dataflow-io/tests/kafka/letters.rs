//! The dead-letter topic. Its headers are a stored format.

use std::time::Duration;

use dataflow_io::kafka::{KafkaExt, Message, Record};
use dataflow_ops::prelude::*;
use rdkafka::message::{Headers, Message as _, OwnedMessage};

use crate::cluster::Cluster;

crate::on_every_broker!(a_poison_record_is_dead_lettered_and_its_partition_goes_on);

fn headers(message: &OwnedMessage) -> Vec<String> {
    let headers = message.headers().unwrap().iter();
    let text = |value: Option<&[u8]>| String::from_utf8(value.unwrap().to_vec()).unwrap();
    headers
        .map(|one| format!("{}={}", one.key, text(one.value)))
        .collect()
}

async fn publish(cluster: &Cluster, messages: Vec<Message>) -> String {
    let topic = cluster.topic(1);
    let sink = cluster.kafka.sink(&topic, capacity!(8)).unwrap();
    from_iter(messages).into_kafka(sink).await.unwrap();
    topic
}

/// Gives up the one record of `from`, and gives the topic of its letter.
async fn bury(cluster: &Cluster, from: &str, error: String) -> String {
    let dead = cluster.topic(1);
    let records = cluster.source(from, capacity!(1)).records().take(1);
    let letters = records.map(|item| DeadLetter {
        item,
        error: &error,
        attempts: 1,
    });
    let sink = cluster.kafka.sink(&dead, capacity!(1)).unwrap();
    letters.into_kafka(sink).await.unwrap();
    dead
}

async fn a_poison_record_is_dead_lettered_and_its_partition_goes_on(cluster: Cluster) {
    let poison = Message::new("x")
        .with_key("BTC")
        .with_header("venue", "okx");
    let from = publish(&cluster, vec![Message::new("1"), poison, Message::new("3")]).await;
    let (to, dead) = (cluster.topic(1), cluster.topic(1));
    let retry = Retry::new(
        capacity!(3),
        Duration::from_millis(1),
        Duration::from_millis(2),
    );
    let (done, letters) = (cluster.source(&from, capacity!(8)).records())
        .map_async_retry(capacity!(2), retry, async |record: Record| {
            match record.payload() {
                Some(b"x") => Err(Failure::Transient("not a number")),
                _ => Ok(record),
            }
        })
        .dead_letters(["done", "dead"]);
    let sink = |topic| cluster.kafka.sink(topic, capacity!(4)).unwrap();
    let mut graph = Graph::new();
    graph.sink(
        "out",
        done.bounded(capacity!(4), Wait).into_kafka(sink(&to)),
    );
    graph.sink(
        "bury",
        letters.bounded(capacity!(4), Wait).into_kafka(sink(&dead)),
    );
    let _running = graph.run().unwrap();
    cluster.await_commit(&from, 0, 3);

    assert_eq!(cluster.contents(&to, 0).len(), 2);
    let [letter] = cluster.contents(&dead, 0).try_into().unwrap();
    assert_eq!(
        (letter.key(), letter.payload()),
        (Some(&b"BTC"[..]), Some(&b"x"[..]))
    );
    let time = cluster.contents(&from, 0)[1]
        .timestamp()
        .to_millis()
        .unwrap();
    assert_eq!(
        headers(&letter),
        [
            "venue=okx",
            "dataflow.dead.error=not a number",
            "dataflow.dead.attempts=3",
            &format!("dataflow.dead.topic={from}"),
            "dataflow.dead.partition=0",
            "dataflow.dead.offset=1",
            &format!("dataflow.dead.time={time}"),
        ]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_letter_over_the_limit_is_sent_without_the_record() {
    let cluster = Cluster::mock().set("message.max.bytes", "3000");
    let from = publish(&cluster, vec![Message::new(vec![0; 2900])]).await;
    let dead = bury(&cluster, &from, "€".repeat(2000)).await;
    let [letter] = cluster.contents(&dead, 0).try_into().unwrap();
    let headers = headers(&letter);
    assert_eq!(letter.payload(), None);
    assert_eq!(
        headers[0],
        format!("dataflow.dead.error={}", "€".repeat(341))
    );
    assert_eq!(headers[4], "dataflow.dead.offset=0");
    assert_eq!(headers[6], "dataflow.dead.omitted=2900");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_letter_that_dies_again_tells_of_its_last_death() {
    let cluster = Cluster::mock();
    let again = Message::new("x").with_header("dataflow.dead.error", "first");
    let dead = bury(
        &cluster,
        &publish(&cluster, vec![again]).await,
        "second".into(),
    )
    .await;
    let headers = headers(&cluster.contents(&dead, 0)[0]);
    assert_eq!(
        (&*headers[0], headers.len()),
        ("dataflow.dead.error=second", 6)
    );
}
