//! What `replay`, `live` and `serve` share: all that comes after their feeds.

mod files;
mod lookalikes;
mod options;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use dataflow_ops::{Graph, Publisher, Snapshot};
use tick_fan_in::book::Book;
use tick_fan_in::feed::{Counters, FeedError};
use tick_fan_in::fx::Pricer;
use tick_fan_in::graph::{self, Delivery, Setup, Work};
use tick_fan_in::market::Tick;
use tick_fan_in::record::WriteError;

use self::lookalikes::warn_of_lookalikes;
pub use self::options::Options;
use crate::console::{self, count};
use crate::replay::PlayError;
use crate::report::Report;
use crate::supervise::Ending;
use crate::throttle::Throttle;

/// One run of the graph: what its report is made from.
pub struct Session {
    book: Book,
    pricer: Pricer,
    started: Instant,
}

impl Session {
    /// Loads the rates, creates the output files, and builds the graph from `feeds` to `book`.
    pub fn build<Feed>(
        options: &Options,
        feeds: impl IntoIterator<Item = Feed>,
        book: Book,
    ) -> Result<(Self, Graph)>
    where
        Feed: Publisher<Item = Tick, Receipt = ()> + Send + 'static,
    {
        let pricer = options.reference.pricer()?;
        let [quotes_out, trades_out] = options.create_outputs()?;
        let setup = Setup {
            delivery: Delivery::lossless_if(options.lossless),
            pricer: pricer.clone(),
            work: options.consumer_delay.and_then(delay),
            quotes_out,
            trades_out,
        };
        let graph = graph::build(feeds, book.clone(), setup);
        let session = Self {
            book,
            pricer,
            started: Instant::now(),
        };
        Ok((session, graph))
    }

    /// Gives the warnings about `feeds`, and then the report or the failure.
    pub fn conclude(self, end: Result<(Ending, Snapshot)>, feeds: &[Counters]) -> Result<Report> {
        let elapsed = self.started.elapsed();
        let end = conclude(end, feeds)?;
        let report = Report::new(end, elapsed, feeds, &self.book, &self.pricer);
        warn_of_lookalikes(report.book.iter().map(|entry| &*entry.quote().listing));
        Ok(report)
    }
}

/// Gives the warnings about `feeds`, and then how their run ended.
pub fn conclude<End>(end: Result<End>, feeds: &[Counters]) -> Result<End> {
    feeds.iter().for_each(warn_of_malformed);
    let end = end.map_err(without_stage)?;
    feeds.iter().for_each(warn_of_silence);
    Ok(end)
}

/// Each feed has a short name and a long one. Where two short ones are alike it gets the long one,
/// and where those are too, `#2` and so on.
pub fn distinct_names(feeds: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let (feeds, mut taken) = (Vec::from_iter(feeds), HashSet::new());
    let name = |(short, long): &(String, String)| {
        let has_namesake = feeds.iter().any(|it| it.0 == *short && it.1 != *long);
        let stem = if has_namesake { long } else { short };
        let (mut name, mut copy) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            copy += 1;
            name = format!("{stem}#{copy}");
        }
        name
    };
    feeds.iter().map(name).collect()
}

fn delay(time: Duration) -> Option<Work> {
    let mut throttle = Throttle::default();
    (!time.is_zero()).then(|| Box::new(move |_: &_| throttle.spend(time)) as Work)
}

fn warn_of_malformed(feed: &Counters) {
    let samples = feed.samples();
    for sample in &samples {
        console::note("malformed", sample);
    }
    let more = feed.counts().malformed.saturating_sub(samples.len() as u64);
    if more > 0 {
        let (name, more) = (feed.feed(), count(more));
        console::note("malformed", format_args!("{name}: and {more} more"));
    }
}

fn warn_of_silence(feed: &Counters) {
    if !feed.counts().has_ticks() {
        let name = feed.feed();
        console::note("warning", format_args!("{name}: no quotes or trades"));
    }
}

/// An error that names its feed or file has no need of the stage's name as well.
fn without_stage(error: anyhow::Error) -> anyhow::Error {
    let plain = error.downcast_ref::<dataflow_ops::Error>().and_then(|it| {
        (it.downcast_ref::<PlayError>().map(ToString::to_string))
            .or_else(|| it.downcast_ref::<FeedError>().map(ToString::to_string))
            .or_else(|| it.downcast_ref::<WriteError>().map(ToString::to_string))
    });
    plain.map_or(error, anyhow::Error::msg)
}
