//! Kafka: a source that reads on demand and commits what the pipeline has settled, and a sink that
//! settles what the broker has confirmed. Together they deliver at least once.
//!
//! ```no_run
//! use dataflow_io::kafka::{Kafka, KafkaExt, Message};
//! use dataflow_ops::prelude::*;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let kafka = Kafka::new("localhost:9092");
//! kafka
//!     .source("shouters", ["words"], capacity!(4096))?
//!     .records()
//!     .map(|record| Message::new(record.payload().unwrap_or_default().to_ascii_uppercase()))
//!     .into_kafka(kafka.sink("shouts", capacity!(1024))?)
//!     .await?;
//! # Ok(()) }
//! ```
//!
//! Each source and sink calls librdkafka's blocking functions on threads of its own, never on the
//! runtime's.

mod client;
mod dead_letter;
mod error;
mod message;
mod record;
mod settings;
mod sink;
mod source;

pub use error::KafkaError;
pub use message::Message;
pub use rdkafka::Statistics;
pub use rdkafka::error::RDKafkaErrorCode as ErrorCode;
pub use record::Record;
pub use settings::Kafka;
pub use sink::{KafkaExt, Sending, Sink};
pub use source::{OffsetRange, Skipper, Source};
