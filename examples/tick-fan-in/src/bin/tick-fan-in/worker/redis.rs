//! A worker's ends in Redis.

use anyhow::{Context, Result};
use dataflow_io::redis::{Entry, NewEntry, Redis, RedisExt};
use dataflow_ops::prelude::*;
use smallvec::smallvec;
use smol_str::SmolStr;

use super::normaliser::{Normalised, Normaliser, Position, Record};
use super::{Options, route};
use crate::Usage;
use crate::broker::{FRAME, IN_FLIGHT, ONLY};

pub fn graph(redis: &Redis, options: &Options, normaliser: Normaliser) -> Result<Graph> {
    let mut source = redis
        .source(&options.group, streams(options)?, options.max_unsettled)
        .with_claim_after(options.claim_after)
        .with_dead_letters(options.dead_letters());
    if let Some(name) = &options.consumer {
        source = source.with_consumer(name);
    }
    if options.trim {
        source = source.with_trimming();
    }
    if options.format.has_deltas() {
        source = source.with_gap_detection();
    }

    let mut graph = Graph::new();
    let (outputs, dead) = route(
        source.entries().named(options.from.clone()),
        normaliser,
        options,
    );
    for (sink_name, stream, ticks) in outputs {
        let sink = redis.sink([stream], IN_FLIGHT);
        graph.sink(sink_name, ticks.map(entry).into_redis(sink));
    }
    graph.sink("bury", dead.into_redis_dead_letters(redis, IN_FLIGHT));
    Ok(graph)
}

/// The shards that this worker reads.
fn streams(options: &Options) -> Result<Vec<String>> {
    let all = options.broker.streams(&options.from);
    if options.shard.is_empty() {
        return Ok(all);
    }
    let stream = |&shard: &usize| {
        let missing = || {
            Usage(format!(
                "there is no shard {shard}: they count from 0 to {}",
                all.len() - 1
            ))
        };
        all.get(shard).cloned().with_context(missing)
    };
    options.shard.iter().map(stream).collect()
}

fn entry(tick: Normalised) -> NewEntry {
    NewEntry::new(if tick.is_trade { "trade" } else { "quote" }, tick.json)
}

impl Record for Entry {
    fn source(&self) -> SmolStr {
        self.stream().into()
    }

    fn position(&self) -> Position {
        smallvec![self.id().millis, self.id().sequence]
    }

    fn follows(&self, previous: &Position) -> bool {
        self.previous()
            .is_some_and(|id| previous[..] == [id.millis, id.sequence])
    }

    fn frame(&self) -> Result<&[u8], &'static str> {
        self.get(FRAME).ok_or("the entry has no field `frame`")
    }

    fn only(&self) -> Option<&[u8]> {
        self.get(ONLY)
    }
}
