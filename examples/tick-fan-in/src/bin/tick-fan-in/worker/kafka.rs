//! A worker's ends in Kafka.

use anyhow::Result;
use dataflow_io::kafka::{self, Kafka, KafkaExt, Message};
use dataflow_ops::prelude::*;
use smallvec::smallvec;
use smol_str::{SmolStr, format_smolstr};

use super::normaliser::{Normalised, Normaliser, Position, Record};
use super::{Options, route};
use crate::Usage;
use crate::broker::{IN_FLIGHT, ONLY};

pub fn graph(kafka: &Kafka, options: &Options, normaliser: Normaliser) -> Result<Graph> {
    let sink = |topic: &str| kafka.sink(topic, IN_FLIGHT).map_err(Usage::of);
    let source = kafka.source(&options.group, [&options.from], options.max_unsettled);
    let records = source.map_err(Usage::of)?.records();

    let mut graph = Graph::new();
    let (outputs, dead) = route(records, normaliser, options);
    for (sink_name, topic, ticks) in outputs {
        graph.sink(sink_name, ticks.map(message).into_kafka(sink(topic)?));
    }
    graph.sink("bury", dead.into_kafka(sink(&options.dead_letters())?));
    Ok(graph)
}

fn message(tick: Normalised) -> Message {
    Message::new(tick.json).with_key(tick.symbol.to_string())
}

impl Record for kafka::Record {
    fn source(&self) -> SmolStr {
        format_smolstr!("{}/{}", self.topic(), self.partition())
    }

    fn position(&self) -> Position {
        smallvec![self.offset().unsigned_abs()]
    }

    /// A transaction's marker looks like a gap, which errs on the safe side.
    fn follows(&self, previous: &Position) -> bool {
        previous.first().map(|offset| offset + 1) == Some(self.offset().unsigned_abs())
    }

    fn frame(&self) -> Result<&[u8], &'static str> {
        self.payload().ok_or("the record has no payload")
    }

    fn only(&self) -> Option<&[u8]> {
        self.header(ONLY)
    }
}
