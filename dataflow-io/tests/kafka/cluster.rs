//! A broker, and plain clients with which to set it up and to see what it holds.

use std::ops::Range;
use std::time::Duration;

use dataflow_io::kafka::{Kafka, Source};
use dataflow_ops::Capacity;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::OwnedMessage;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use test_servers::{MockKafka, Tansu, eventually};

/// Long enough for a machine that is busy with other work.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Cluster {
    /// First, so that it closes while the broker is there.
    witness: BaseConsumer,
    pub server: Server,
    pub brokers: String,
    /// Unlike any other test's, on a broker that they share.
    pub group: String,
    pub kafka: Kafka,
}

pub enum Server {
    Mock(MockKafka),
    Tansu(Box<Tansu>),
    Other,
}

impl Cluster {
    /// With the group protocol that joins at once. The classic one takes the mock three seconds.
    pub fn mock() -> Self {
        let mut cluster = Self::start_mock();
        cluster.kafka = cluster.kafka.set("group.protocol", "consumer");
        cluster
    }

    pub fn classic_mock() -> Self {
        Self::start_mock().with_quick_rebalances()
    }

    pub fn real() -> Self {
        match std::env::var("KAFKA_BROKERS") {
            Ok(brokers) => Self::new(brokers, Server::Other).with_quick_rebalances(),
            Err(_) => Self::tansu(),
        }
    }

    pub fn tansu() -> Self {
        let tansu = Box::new(Tansu::start());
        Self::new(tansu.brokers(), Server::Tansu(tansu)).with_quick_rebalances()
    }

    fn start_mock() -> Self {
        let mock = MockKafka::new(1).unwrap();
        Self::new(mock.bootstrap_servers(), Server::Mock(mock))
    }

    fn new(brokers: String, server: Server) -> Self {
        let group = format!("dataflow-{:016x}", fastrand::u64(..));
        let kafka = Kafka::new(&brokers).with_timeout(PATIENCE);
        let witness = config(&brokers).set("group.id", &group).create().unwrap();
        Self {
            witness,
            server,
            brokers,
            group,
            kafka: kafka.set("auto.commit.interval.ms", "200"),
        }
    }

    fn with_quick_rebalances(self) -> Self {
        self.set("session.timeout.ms", "6000")
            .set("heartbeat.interval.ms", "300")
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.kafka = self.kafka.set(name, value);
        self
    }

    pub fn faults(&self) -> &MockKafka {
        match &self.server {
            Server::Mock(mock) => mock,
            _ => panic!("only the mock cluster takes faults"),
        }
    }

    /// Makes a topic, and gives its name.
    pub fn topic(&self, partitions: i32) -> String {
        let name = format!("{}-{:08x}", self.group, fastrand::u32(..));
        match &self.server {
            Server::Mock(mock) => mock.create_topic(&name, partitions, 1).unwrap(),
            Server::Tansu(tansu) => tansu.create_topic(&name, partitions as usize),
            Server::Other => {
                let admin: AdminClient<_> = config(&self.brokers).create().unwrap();
                let topic = NewTopic::new(&name, partitions, TopicReplication::Fixed(1));
                let made = admin.create_topics([&topic], &AdminOptions::new());
                futures::executor::block_on(made).unwrap()[0]
                    .clone()
                    .unwrap();
            }
        }
        name
    }

    /// A topic whose every partition holds the numbers below `records`.
    pub fn topic_of(&self, partitions: i32, records: i64) -> String {
        let topic = self.topic(partitions);
        self.append(&topic, 0..partitions, 0..records, 0);
        topic
    }

    /// Writes `numbers` to each of `partitions`, as text of at least `width` bytes.
    pub fn append(&self, topic: &str, partitions: Range<i32>, numbers: Range<i64>, width: usize) {
        let mut config = config(&self.brokers);
        let producer: BaseProducer = config.set("batch.size", "16384").create().unwrap();
        for partition in partitions {
            for number in numbers.clone() {
                let payload = format!("{number:0width$}");
                let record = BaseRecord::<(), _>::to(topic).payload(&payload);
                producer.send(record.partition(partition)).unwrap();
            }
            producer.flush(PATIENCE).unwrap();
        }
    }

    pub fn source(&self, topic: &str, max_unsettled: Capacity) -> Source {
        let source = self.kafka.source(&self.group, [topic], max_unsettled);
        source.unwrap()
    }

    pub fn log(&self, topic: &str, partition: i32) -> Range<i64> {
        let ask = || self.witness.fetch_watermarks(topic, partition, PATIENCE);
        let (start, end) = eventually("the broker gives the watermarks", || ask().ok());
        start..end
    }

    /// The group's offset, or 0 if it has none.
    pub fn committed(&self, topic: &str, partition: i32) -> i64 {
        let mut list = TopicPartitionList::new();
        list.add_partition(topic, partition);
        let ask = || self.witness.committed_offsets(list.clone(), PATIENCE);
        let list = eventually("the broker gives the offsets", || ask().ok());
        list.elements()[0].offset().to_raw().unwrap().max(0)
    }

    #[track_caller]
    pub fn await_commit(&self, topic: &str, partition: i32, offset: i64) {
        eventually(&format!("{offset} is committed"), || {
            let committed = self.committed(topic, partition);
            assert!(committed <= offset, "{committed} is past {offset}");
            (committed == offset).then_some(())
        });
    }

    /// All that a partition holds, as another program sees it.
    pub fn contents(&self, topic: &str, partition: i32) -> Vec<OwnedMessage> {
        let log = self.log(topic, partition);
        let mut list = TopicPartitionList::new();
        let start = Offset::Offset(log.start);
        list.add_partition_offset(topic, partition, start).unwrap();
        self.witness.assign(&list).unwrap();
        let next = || Some(self.witness.poll(PATIENCE)?.ok()?.detach());
        log.map(|_| eventually("a record comes", next)).collect()
    }
}

pub fn config(brokers: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", brokers)
        .set("enable.auto.commit", "false")
        .set("fetch.wait.max.ms", "10");
    config
}
