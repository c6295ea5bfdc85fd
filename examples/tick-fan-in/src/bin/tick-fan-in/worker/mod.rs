//! `worker`: one member of a consumer group, which reads frames and writes quotes at least once.

mod kafka;
mod normaliser;
mod redis;
mod report;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use dataflow_ops::prelude::*;
use dataflow_ops::{Ack, Acknowledged};
use tick_fan_in::feed::Format;

use self::normaliser::{Dead, Normalised, Normaliser, Record};
use self::report::{Report, show_progress};
use crate::broker::{self, Broker, QUEUED};
use crate::console::{self, Style};
use crate::supervise::Supervision;
use crate::values::period;
use crate::{Usage, reference};

/// For each partition or stream. Past it, the worker forgets them and starts again.
const MAX_LISTINGS: u32 = 100_000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The topic or stream to read. Dead letters go to NAME.dead
    #[arg(long, value_name = "NAME")]
    from: String,
    /// The topic or stream for the quotes
    #[arg(long, value_name = "NAME")]
    to: String,
    /// The topic or stream for the trades [default: they are only counted]
    #[arg(long, value_name = "NAME")]
    trades_to: Option<String>,
    /// The consumer group. A new one starts at the beginning
    #[arg(long)]
    group: String,
    /// What the frames are: binance, coinbase, kraken, okx or bybit
    #[arg(long, ignore_case = true, hide_possible_values = true)]
    format: Format,
    /// The most records that are read and not yet done with
    #[arg(long, value_name = "N", default_value = "8192")]
    max_unsettled: Capacity,
    #[command(flatten)]
    supervision: Supervision,

    #[command(flatten)]
    broker: broker::Options,
    /// Read only these of the shards, such as 0,3 [default: all]
    #[arg(long, value_name = "I", value_delimiter = ',', requires = "shards")]
    shard: Vec<usize>,
    /// Take over the Redis entries of a worker that has been silent for this long
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = period)]
    claim_after: Duration,
    /// This worker's name in the Redis group, with which it takes up its own entries at once
    #[arg(long, value_name = "NAME", conflicts_with = "kafka")]
    consumer: Option<String>,
    /// Remove the Redis entries that every group has settled
    #[arg(long, conflicts_with = "kafka")]
    trim: bool,

    #[command(flatten)]
    reference: reference::Options,
}

impl Options {
    fn dead_letters(&self) -> String {
        format!("{}.dead", self.from)
    }

    fn check(&self) -> Result<()> {
        broker::check_format(self.format)?;
        let mut taken = self.broker.streams(&self.from);
        taken.push(self.dead_letters());
        for output in [&self.to].into_iter().chain(&self.trades_to) {
            let clash =
                format!("`{output}` is the input or its dead letters, so it cannot be an output");
            ensure!(!taken.contains(output), Usage(clash));
        }
        Ok(())
    }
}

pub async fn run(options: &Options, style: Style) -> Result<()> {
    options.check()?;
    let counts = Arc::default();
    let normaliser = Normaliser {
        format: options.format,
        name: options.from.as_str().into(),
        reading: options.reference.reading(MAX_LISTINGS)?,
        pricer: options.reference.pricer()?,
        counts: Arc::clone(&counts),
        lanes: Default::default(),
    };
    let graph = match options.broker.broker()? {
        Broker::Kafka(kafka) => kafka::graph(&kafka, options, normaliser)?,
        Broker::Redis(redis) => redis::graph(&redis, options, normaliser)?,
    };

    let started = Instant::now();
    let end = options.supervision.run(graph, show_progress).await?;
    let report = Report::new(end, started.elapsed(), &options.from, *counts.lock());
    console::print(&report, style)?;
    report.ending.into_result()
}

/// A sink's name, where it writes, and what.
type Output<'a> = (&'static str, &'a str, Edge<Normalised, Ack>);

/// All that lies between the source and the sinks. Every edge waits, so nothing is lost.
fn route<R: Record + Send + 'static>(
    records: Acknowledged<R>,
    mut normaliser: Normaliser,
    options: &Options,
) -> (Vec<Output<'_>>, Edge<Dead<R>, Ack>) {
    let keeps_trades = options.trades_to.is_some();
    let is_kept = move |result: &Result<Normalised, _>| {
        keeps_trades || !result.as_ref().is_ok_and(|tick| tick.is_trade)
    };
    // The edge asks for many at once, which makes the reads large.
    let results = records
        .edge("frames")
        .bounded(QUEUED, Wait)
        .try_map(move |record| normaliser.normalise(record))
        .named("normalise")
        .flat_map(move |results| results.into_iter().filter(is_kept))
        .named("no output");
    let good = if keeps_trades { "ticks" } else { "quotes" };
    let (ticks, dead) = results.dead_letters([good, "dead"]);
    let ticks = ticks.bounded(QUEUED, Wait);
    let outputs = match &options.trades_to {
        None => vec![("write", &*options.to, ticks)],
        Some(trades_to) => {
            let parts = ticks.partition(["quotes", "trades"], |tick| tick.is_trade.into());
            let [quotes, trades] = parts.map(|part| part.bounded(QUEUED, Wait));
            vec![("write", &*options.to, quotes), ("tape", trades_to, trades)]
        }
    };
    (outputs, dead.bounded(QUEUED, Wait))
}
