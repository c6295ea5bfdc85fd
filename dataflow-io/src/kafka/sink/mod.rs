mod producer;
mod sending;

use std::fmt;
use std::sync::Arc;

use dataflow_ops::{Capacity, Publisher, Terminal};
use rdkafka::ClientConfig;
pub use sending::Sending;

use super::settings::{Rule, topic_name};
use super::{Kafka, KafkaError, Message};

const RULES: &[Rule] = &[
    Rule::one_of(
        &["enable.idempotence"],
        &["true", "t", "1"],
        "without idempotence a retry can reorder the messages of a key",
    ),
    Rule::one_of(
        &["acks", "request.required.acks"],
        &["all", "-1"],
        "unless it is `all`, a confirmed message can be lost with its leader",
    ),
    Rule::one_of(
        &["partitioner"],
        &[
            "murmur2_random",
            "murmur2",
            "consistent_random",
            "consistent",
            "fnv1a_random",
            "fnv1a",
        ],
        "only one that hashes keys keeps their order",
    ),
    Rule::one_of(
        &["delivery.report.only.error"],
        &["false", "f", "0"],
        "an item is settled by the report of its delivery",
    ),
    Rule::reserved(&["transactional.id"], "the sink opens no transactions"),
    Rule::reserved(
        &["queue.buffering.max.messages", "queue.buffering.max.kbytes"],
        "`max_in_flight` bounds the producer's queue",
    ),
    // The sink can send no more than its bound in each wait.
    Rule::preferring(&["linger.ms", "queue.buffering.max.ms"], "1"),
];

/// A topic to write to, for [`into_kafka`](KafkaExt::into_kafka).
#[derive(Clone)]
pub struct Sink {
    kafka: Kafka,
    config: ClientConfig,
    topic: Arc<str>,
    max_in_flight: Capacity,
}

impl Kafka {
    /// A sink for `topic`, with at most `max_in_flight` messages unconfirmed.
    ///
    /// # Errors
    ///
    /// If a setting is unknown or would break the guarantee, or `topic` is no topic name.
    pub fn sink(&self, topic: &str, max_in_flight: Capacity) -> Result<Sink, KafkaError> {
        let mut config = self.config(RULES)?;
        // librdkafka frees a place only after its report, so a limit there would refuse sends that
        // are within the bound.
        config
            .set("queue.buffering.max.messages", "0")
            .set("queue.buffering.max.kbytes", i32::MAX.to_string());
        Ok(Sink {
            kafka: self.clone(),
            config,
            topic: topic_name(topic)?,
            max_in_flight,
        })
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sink")
            .field("kafka", &self.kafka)
            .field("topic", &self.topic)
            .field("max_in_flight", &self.max_in_flight)
            .finish()
    }
}

/// Ends a stream in a topic.
pub trait KafkaExt: Publisher<Item: Into<Message>> + Sized {
    /// Sends each item, and settles it when every in-sync replica has it. Gives their number.
    ///
    /// An item is a [`Message`], a [`Record`](super::Record) to copy, or the
    /// [`DeadLetter`](dataflow_ops::resilience::DeadLetter) of one. Those of one key stay in order,
    /// in the partition that a Java client would choose.
    ///
    /// - **Backpressures** until it has connected, and while it **holds** `max_in_flight` items.
    /// - **Completes** once every item is confirmed.
    /// - **Fails** if it cannot connect, or a message is refused or outlasts `message.timeout.ms`.
    ///   During a drain it waits only for [the timeout](Kafka::with_timeout).
    /// - **Cancels** by settling nothing more. What was in flight may still be written.
    fn into_kafka(self, sink: Sink) -> Terminal<Self, Sending<Self::Receipt>> {
        Terminal::new("into_kafka", self, Sending::new(sink))
    }
}

impl<P: Publisher<Item: Into<Message>>> KafkaExt for P {}
