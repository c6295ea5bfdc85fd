//! `replay`: recordings through the graph.

mod pacing;
mod recording;

use std::time::Duration;

use anyhow::Result;
use clap::value_parser;
use dataflow_ops::Monitor;
use indicatif::ProgressBar;
use tick_fan_in::book::Book;
use tick_fan_in::feed::{DEFAULT_MAX_LISTINGS, Decoder, FeedSpec};
use tick_fan_in::graph::LATEST;

pub use self::recording::{PlayError, Playing, Recording};
use crate::console::{self, Style, count};
use crate::session::{self, Session, distinct_names};
use crate::supervise::Supervision;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// FORMAT=PATH, where FORMAT is binance, coinbase, kraken, okx, bybit, csv or dbn
    ///
    /// A PATH of - is standard input, and .gz and .zst files are unpacked.
    #[arg(value_name = "FEED", required = true)]
    feeds: Vec<FeedSpec>,
    #[command(flatten)]
    playing: Playing,
    /// The most symbols that one feed may have
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_LISTINGS)]
    #[arg(value_parser = value_parser!(u32).range(1..), help_heading = "Reading")]
    max_listings: u32,
    #[command(flatten)]
    session: session::Options,
    #[command(flatten)]
    supervision: Supervision,
}

pub async fn run(options: &Options, style: Style) -> Result<()> {
    let paths = options.feeds.iter().map(|feed| &feed.path);
    options.session.check_paths(paths)?;
    let recordings = open_feeds(options)?;
    let counters: Vec<_> = recordings.iter().map(|it| it.decoder.counters()).collect();
    let playback = options.playing.playback(&recordings);
    let play = |it: Recording| it.play(playback.clone(), Decoder::next_tick, |tick| tick);
    let feeds = recordings.into_iter().map(play);
    let (session, graph) = Session::build(&options.session, feeds, Book::default())?;

    let bar = playback.progress;
    let end = options
        .supervision
        .run(graph, async |it| show_progress(it, &bar).await)
        .await;
    bar.finish_and_clear();

    let report = session.conclude(end, &counters)?;
    console::print(&report, style)?;
    report.ending.into_result()
}

fn open_feeds(options: &Options) -> Result<Vec<Recording>> {
    let reading = options.session.reading(options.max_listings)?;
    let open = |((spec, name), index): ((&FeedSpec, String), u32)| {
        let decoder = Decoder::new(spec.format, index, name, reading.clone());
        Recording::open(spec, decoder, &options.playing)
    };
    let feeds = options.feeds.iter();
    let names = |feed: &FeedSpec| (feed.name(), feed.path.display().to_string());
    let names = distinct_names(feeds.clone().map(names));
    feeds.zip(names).zip(0..).map(open).collect()
}

async fn show_progress(monitor: &Monitor, bar: &ProgressBar) {
    while !bar.is_hidden() {
        tokio::time::sleep(Duration::from_millis(100)).await;
        if let Some(edge) = monitor.snapshot().edge(LATEST) {
            let (offered, delivered) = (count(edge.offered), count(edge.delivered));
            bar.set_message(format!("{offered} quotes, {delivered} delivered"));
        }
    }
}
