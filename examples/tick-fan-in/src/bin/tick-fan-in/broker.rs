//! Which broker `worker` and `publish` talk to, and how frames are laid out in it.

use std::num::NonZeroU16;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use dataflow_io::kafka::Kafka;
use dataflow_io::redis::Redis;
use dataflow_ops::{Capacity, capacity};
use tick_fan_in::feed::Format;

use crate::Usage;

/// The bound of each edge, and that of each sink on its unconfirmed writes.
pub const QUEUED: Capacity = capacity!(1024);
pub const IN_FLIGHT: Capacity = capacity!(4096);

/// The Redis field that holds a frame. In Kafka it is the payload.
pub const FRAME: &str = "frame";
/// The field or header of a frame that was copied for each of its symbols: this copy's symbol.
pub const ONLY: &str = "only";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Broker")]
#[command(group = ArgGroup::new("broker").args(["redis", "kafka"]).required(true))]
pub struct Options {
    /// A Redis server, such as redis://127.0.0.1:6379
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    /// Spread the frames over N Redis streams, NAME.0 and up, by symbol
    #[arg(long, value_name = "N", conflicts_with = "kafka")]
    pub shards: Option<NonZeroU16>,
    /// Kafka brokers, as HOST:PORT with commas between
    #[arg(long, value_name = "BROKERS")]
    kafka: Option<String>,
    /// A librdkafka setting, such as security.protocol=ssl
    #[arg(long, short = 'X', value_name = "NAME=VALUE", conflicts_with = "redis")]
    kafka_setting: Vec<String>,
}

pub enum Broker {
    Kafka(Kafka),
    Redis(Redis),
}

impl Options {
    pub fn broker(&self) -> Result<Broker> {
        if let Some(url) = &self.redis {
            return Ok(Broker::Redis(Redis::new(url.as_str()).map_err(Usage::of)?));
        }
        let mut kafka = Kafka::new(self.kafka.clone().unwrap_or_default());
        for setting in &self.kafka_setting {
            // The text is not shown, since it may be a secret.
            let shape = || Usage("a --kafka-setting is NAME=VALUE".into());
            let (name, value) = setting.split_once('=').with_context(shape)?;
            kafka = kafka.set(name, value);
        }
        Ok(Broker::Kafka(kafka))
    }

    /// The Redis streams that `name` stands for.
    pub fn streams(&self, name: &str) -> Vec<String> {
        match self.shards {
            Some(shards) => Vec::from_iter((0..shards.get()).map(|n| format!("{name}.{n}"))),
            None => vec![name.to_owned()],
        }
    }
}

/// A record has to be readable by itself, since any worker may get it.
pub fn check_format(format: Format) -> Result<()> {
    ensure!(
        format.venue().is_some(),
        Usage(format!(
            "a {format} record means nothing without the start of its file, so it cannot go \
             through a broker: use a venue's JSON frames"
        ))
    );
    Ok(())
}
