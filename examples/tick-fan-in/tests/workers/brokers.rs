//! The brokers behind one interface, as a test's own client sees them.

use std::collections::HashMap;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use redis::Commands;
use redis::streams::StreamRangeReply;
use serde_json::Value;
use test_servers::{MockKafka, Redis, Tansu};

use crate::support::{PATIENCE, eventually};

const PARTITIONS: usize = 4;
const TOPICS: [&str; 4] = ["ticks", "ticks.dead", "quotes", "trades"];

pub trait Broker {
    /// What tells a command where it is.
    fn options(&self) -> String;

    /// What makes a worker notice soon that another has died.
    fn worker_options(&self) -> &str;

    /// Writes `frame` to `ticks` as it is.
    fn inject(&self, frame: &str);

    /// All that has been written to `name`: each Kafka payload, or each Redis `field`.
    fn read(&mut self, name: &str, field: &str) -> Vec<String>;

    fn restart(&mut self);

    fn json(&mut self, name: &str, field: &str) -> Vec<Value> {
        let parse = |text: &String| serde_json::from_str(text).unwrap();
        self.read(name, field).iter().map(parse).collect()
    }

    fn quotes(&mut self) -> Vec<Value> {
        self.json("quotes", "quote")
    }

    fn dead_letters(&mut self) -> Vec<String> {
        self.read("ticks.dead", "frame")
    }

    /// Waits until `quotes` and the dead letters have `records` between them.
    #[track_caller]
    fn await_records(&mut self, records: usize) {
        eventually(|| self.read("quotes", "quote").len() + self.dead_letters().len() >= records);
    }
}

pub struct Streams {
    pub server: Redis,
    shards: usize,
    read: HashMap<String, (String, Vec<String>)>,
}

impl Streams {
    pub fn new(shards: usize) -> Self {
        let server = Redis::start(&["--appendonly", "yes", "--appendfsync", "always"]);
        let read = HashMap::new();
        Self {
            server,
            shards,
            read,
        }
    }
}

impl Broker for Streams {
    fn options(&self) -> String {
        match self.shards {
            1 => format!("--redis {}", self.server.url()),
            shards => format!("--redis {} --shards {shards}", self.server.url()),
        }
    }

    fn worker_options(&self) -> &str {
        "--claim-after 2s"
    }

    fn inject(&self, frame: &str) {
        let stream = if self.shards == 1 { "ticks" } else { "ticks.0" };
        let _: String = self
            .server
            .connect()
            .xadd(stream, "*", &[("frame", frame)])
            .unwrap();
    }

    fn read(&mut self, name: &str, field: &str) -> Vec<String> {
        let new = || ("-".to_owned(), Vec::new());
        let (start, values) = self.read.entry(name.to_owned()).or_insert_with(new);
        let reply: StreamRangeReply = self.server.connect().xrange(name, &*start, "+").unwrap();
        for entry in reply.ids {
            *start = format!("({}", entry.id);
            values.push(entry.get(field).unwrap_or_default());
        }
        values.clone()
    }

    fn restart(&mut self) {
        self.server.restart();
    }
}

enum Cluster {
    Mock(MockKafka),
    Tansu(Box<Tansu>),
}

pub struct Topics {
    read: HashMap<String, (BaseConsumer, Vec<String>)>,
    brokers: String,
    cluster: Cluster,
}

impl Topics {
    pub fn mock() -> Self {
        let mock = MockKafka::new(1).unwrap();
        for topic in TOPICS {
            mock.create_topic(topic, PARTITIONS as i32, 1).unwrap();
        }
        Self::on(mock.bootstrap_servers(), Cluster::Mock(mock))
    }

    pub fn tansu() -> Self {
        let tansu = Tansu::start();
        TOPICS
            .iter()
            .for_each(|topic| tansu.create_topic(topic, PARTITIONS));
        Self::on(tansu.brokers(), Cluster::Tansu(tansu.into()))
    }

    fn on(brokers: String, cluster: Cluster) -> Self {
        let read = HashMap::new();
        Self {
            read,
            brokers,
            cluster,
        }
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.brokers);
        config
    }
}

impl Broker for Topics {
    fn options(&self) -> String {
        format!("--kafka {}", self.brokers)
    }

    fn worker_options(&self) -> &str {
        "-X session.timeout.ms=6000 -X heartbeat.interval.ms=500"
    }

    fn inject(&self, frame: &str) {
        let producer: BaseProducer = self.config().create().unwrap();
        let record = BaseRecord::<(), _>::to("ticks").partition(0).payload(frame);
        producer.send(record).unwrap();
        producer.flush(PATIENCE).unwrap();
    }

    fn read(&mut self, name: &str, _: &str) -> Vec<String> {
        let mut config = self.config();
        let (consumer, values) = self.read.entry(name.to_owned()).or_insert_with(|| {
            config
                .set("group.id", "test")
                .set("enable.auto.commit", "false");
            let consumer: BaseConsumer = config.create().unwrap();
            let mut partitions = TopicPartitionList::new();
            partitions.add_partition_range(name, 0, PARTITIONS as i32 - 1);
            partitions.set_all_offsets(Offset::Offset(0)).unwrap();
            consumer.assign(&partitions).unwrap();
            (consumer, Vec::new())
        });
        // An error is an outage, which the client rides out.
        let messages = std::iter::from_fn(|| consumer.poll(Duration::from_millis(50))).flatten();
        values.extend(messages.map(|it| String::from_utf8_lossy(it.payload().unwrap()).into()));
        values.clone()
    }

    fn restart(&mut self) {
        match &mut self.cluster {
            Cluster::Tansu(tansu) => tansu.restart(),
            Cluster::Mock(mock) => {
                mock.broker_down(1).unwrap();
                std::thread::sleep(Duration::from_millis(500));
                mock.broker_up(1).unwrap();
            }
        }
    }
}
