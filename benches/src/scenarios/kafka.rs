//! Reads ticks from eight partitions, sums them, and commits them, at least once.
//!
//! Each run has a mock cluster of its own on loopback. It is timed from its first record to its
//! last, so filling the topic, joining and leaving are left out. The offsets that the group ends on
//! are part of its result. The peers block a thread on `BaseConsumer`, rdkafka's fastest client.

use std::time::{Duration, Instant};

use dataflow_io::kafka::Kafka;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::message::BorrowedMessage;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use test_servers::MockKafka;
use tokio::runtime::Handle;

use crate::scenario::Computed;
use crate::tick::Tick;
use crate::{Contender, Measure, Scenario};

const TOPIC: &str = "ticks";
const GROUP: &str = "pricers";
const PARTITIONS: i32 = 8;
const BATCH: u64 = 10_000;
const PATIENCE: Duration = Duration::from_secs(120);
/// For everyone. The protocol joins at once, and the waits are those that dataflow prefers.
const SETTINGS: [(&str, &str); 3] = [
    ("group.protocol", "consumer"),
    ("fetch.queue.backoff.ms", "1"),
    ("fetch.wait.max.ms", "50"),
];

/// The work on each record, and the clock around it.
struct Tally {
    left: u64,
    sum: u64,
    began: Option<Instant>,
    took: Option<Duration>,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, payload: Option<&[u8]>) {
        let began = *self.began.get_or_insert_with(Instant::now);
        let (words, _) = payload.expect("a tick has a payload").as_chunks();
        let add = |sum: u64, word: &[u8; 8]| sum.wrapping_add(u64::from_le_bytes(*word));
        self.sum = words.iter().fold(self.sum, add);
        self.left -= 1;
        if self.left == 0 {
            self.took = Some(began.elapsed());
        }
    }
}

fn ours(brokers: &str, tally: Tally) -> Tally {
    use dataflow_ops::prelude::*;
    let set = |kafka: Kafka, (name, value)| kafka.set(name, value);
    let kafka = SETTINGS.into_iter().fold(Kafka::new(brokers), set);
    // As many as librdkafka buffers for the peers.
    let source = kafka.source(GROUP, [TOPIC], capacity!(100_000));
    // The peers do not look for headers either.
    let records = source
        .expect("the settings are allowed")
        .without_headers()
        .records();
    let summed = records
        .take(tally.left as usize)
        .fold(tally, |mut tally, record| {
            tally.add(record.payload());
            tally
        });
    let mut graph = Graph::new();
    let tally = graph.sink("sink", summed);
    let mut running = graph.run().expect("the graph starts");
    let committed = async { running.wait().await.and(tally.await) };
    Handle::current()
        .block_on(committed)
        .expect("the graph completes")
}

/// How a loop acknowledges a message that it has processed, with so many left.
type Acknowledge = fn(&BaseConsumer, &BorrowedMessage<'_>, u64) -> rdkafka::error::KafkaResult<()>;

fn by_hand(name: &str, auto_commit: bool, acknowledge: Acknowledge) -> Contender {
    contender(name, move |brokers, mut tally| {
        let consumer: BaseConsumer = config(brokers)
            .set("auto.offset.reset", "earliest")
            .set("enable.auto.commit", auto_commit.to_string())
            // Without auto-commit, a stored offset is committed only when the loop says so.
            .set("enable.auto.offset.store", (!auto_commit).to_string())
            .create()
            .expect("the settings are valid");
        consumer.subscribe(&[TOPIC]).expect("it can subscribe");
        while tally.left > 0 {
            if let Some(message) = consumer.poll(PATIENCE) {
                let message = message.expect("the broker is healthy");
                tally.add(message.payload());
                acknowledge(&consumer, &message, tally.left).expect("the broker is healthy");
            }
        }
        tally
    })
}

fn contender(
    name: &str,
    read: impl Fn(&str, Tally) -> Tally + Copy + Send + Sync + 'static,
) -> Contender {
    Contender::new(name, move |items| async move {
        let run = tokio::task::spawn_blocking(move || run(items, read));
        run.await.expect("the job does not panic")
    })
}

fn run(items: u64, read: impl Fn(&str, Tally) -> Tally) -> Computed {
    let cluster = MockKafka::new(1).expect("the mock cluster starts");
    let made = cluster.create_topic(TOPIC, PARTITIONS, 1);
    made.expect("the topic is new");
    let brokers = cluster.bootstrap_servers();
    publish(&brokers, items);
    let tally = Tally {
        left: items,
        sum: 0,
        began: None,
        took: None,
    };
    let tally = read(&brokers, tally);
    Computed {
        took: tally.took,
        ..tally.sum.wrapping_add(committed(&brokers)).into()
    }
}

fn config(brokers: &str) -> ClientConfig {
    let own = [("bootstrap.servers", brokers), ("group.id", GROUP)];
    let settings = own.into_iter().chain(SETTINGS);
    settings
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

fn publish(brokers: &str, items: u64) {
    let producer: BaseProducer = ClientConfig::new()
        .set("bootstrap.servers", brokers)
        .set("queue.buffering.max.messages", "0")
        // Batches of one size in every run.
        .set("batch.num.messages", "1000")
        .set("linger.ms", "100")
        .create()
        .expect("the settings are valid");
    for tick in (0..items).map(Tick::new) {
        let Tick {
            sequence,
            instrument,
            bid,
            ask,
            bid_size,
            ask_size,
        } = tick;
        let words = [sequence, instrument, bid, ask, bid_size, ask_size].map(u64::to_le_bytes);
        let record = BaseRecord::<(), _>::to(TOPIC).payload(words.as_flattened());
        let sent = producer.send(record.partition(sequence as i32 % PARTITIONS));
        sent.expect("the queue has no limit");
    }
    producer.flush(PATIENCE).expect("the broker is healthy");
}

/// The sum of the group's offsets.
fn committed(brokers: &str) -> u64 {
    let consumer: BaseConsumer = config(brokers).create().expect("the settings are valid");
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_range(TOPIC, 0, PARTITIONS - 1);
    let offsets = consumer.committed_offsets(partitions, PATIENCE);
    let offsets = offsets.expect("the broker is healthy").to_topic_map();
    let count = |offset| match offset {
        Offset::Offset(offset) => offset as u64,
        _ => 0,
    };
    offsets.into_values().map(count).sum()
}

fn scenario(name: &'static str, items: u64, peers: Vec<Contender>) -> Scenario {
    Scenario {
        name,
        measure: Measure::Throughput,
        items,
        ours: contender("dataflow", ours),
        peers,
    }
}

/// Beside the loops that commit many records at once.
pub fn batched() -> Scenario {
    let by_batch: Acknowledge = |consumer, _, left| match left {
        0 => consumer.commit_consumer_state(CommitMode::Sync),
        _ if left % BATCH == 0 => consumer.commit_consumer_state(CommitMode::Async),
        _ => Ok(()),
    };
    let store: Acknowledge = |consumer, message, _| consumer.store_offset_from_message(message);
    let peers = vec![
        by_hand("hand-batched: a commit for each 10,000", false, by_batch),
        by_hand("store_offset for each record, auto-commit", true, store),
    ];
    scenario("kafka", 400_000, peers)
}

/// Beside the loops that send a commit for each record, which need a shorter run. The async one is
/// not charged for the commits that are still queued at its last record.
pub fn plain() -> Scenario {
    let wait: Acknowledge =
        |consumer, message, _| consumer.commit_message(message, CommitMode::Sync);
    let go_on: Acknowledge = |consumer, message, left| match left {
        0 => consumer.commit_consumer_state(CommitMode::Sync),
        _ => consumer.commit_message(message, CommitMode::Async),
    };
    let peers = vec![
        by_hand("plain: a commit for each record", false, wait),
        by_hand("an async commit for each record", false, go_on),
    ];
    scenario("kafka_plain", 20_000, peers)
}
