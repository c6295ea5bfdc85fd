//! `replay`: recordings through the graph.

mod files;
mod lookalikes;
mod options;
mod pacing;
mod recording;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use dataflow_ops::{BoxError, Monitor, Refreshed};
use indicatif::ProgressBar;
use tick_fan_in::book::Book;
use tick_fan_in::feed::Counters;
use tick_fan_in::fx::{Conversion, Pricer, Rates};
use tick_fan_in::graph::{self, Delivery, LATEST, Setup, Work};
use tick_fan_in::record::WriteError;
use tokio::task::spawn_blocking;

use self::lookalikes::warn_of_lookalikes;
pub use self::options::Options;
use self::recording::{PlayError, Playback, Recording};
use crate::console::{self, Style, count};
use crate::report::Report;
use crate::supervise::supervise;
use crate::throttle::Throttle;

pub async fn run(options: &Options, style: Style) -> Result<()> {
    options.check_paths()?;
    let recordings = options.open_feeds()?;
    let rates = options.fx.as_ref().map(|path| load_rates(path, options));
    let pricer = Pricer {
        conversion: Conversion::new(options.base, options.fx_date),
        rates: rates.transpose()?,
    };
    let [quotes_out, trades_out] = options.create_outputs()?;
    let setup = Setup {
        delivery: Delivery::lossless_if(options.lossless),
        pricer: pricer.clone(),
        work: options.consumer_delay.and_then(delay),
        quotes_out,
        trades_out,
    };

    let counters: Vec<_> = recordings.iter().map(|it| it.decoder.counters()).collect();
    let playback = playback(&recordings, options);
    let feeds = recordings.into_iter().map(|it| it.play(playback.clone()));
    let (book, started) = (Book::default(), Instant::now());
    let graph = graph::build(feeds, book.clone(), setup);
    let bar = playback.progress;
    let end = supervise(graph, async |it| show_progress(it, &bar).await).await;
    bar.finish_and_clear();

    counters.iter().for_each(warn_of_malformed);
    let end = end.map_err(without_stage)?;
    counters.iter().for_each(warn_of_silence);
    warn_of_lookalikes(book.entries().iter().map(|it| &*it.entry.quote.listing));
    let report = Report::new(end, started.elapsed(), &counters, &book, &pricer);
    console::print(&report, style)?;
    report.ending.into_result()
}

/// Reads the file now, and again on the blocking pool for as long as the rates are in use.
fn load_rates(path: &Path, options: &Options) -> Result<Refreshed<Rates>> {
    let (path, notation) = (path.to_owned(), options.notation);
    let initial = Rates::load(&path, notation)?;
    // A pipe has nothing more to give.
    let period = if path.is_file() {
        options.fx_refresh
    } else {
        Duration::MAX
    };
    Ok(Refreshed::spawn(initial, period, move || {
        let path = path.clone();
        async move { Ok::<_, BoxError>(spawn_blocking(move || Rates::load(path, notation)).await??) }
    }))
}

fn delay(time: Duration) -> Option<Work> {
    let mut throttle = Throttle::default();
    (!time.is_zero()).then(|| Box::new(move |_: &_| throttle.spend(time)) as Work)
}

fn playback(recordings: &[Recording], options: &Options) -> Playback {
    let sizes = recordings.iter().map(|it| it.source.progress().total());
    let passes = options.repeat.get().into();
    let bytes = sizes.sum::<Option<u64>>();
    Playback {
        passes: options.repeat,
        speed: options.speed,
        progress: console::progress_bar(bytes.map(|bytes| bytes.saturating_mul(passes))),
    }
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

/// An error that names its file has no need of the stage's name as well.
fn without_stage(error: anyhow::Error) -> anyhow::Error {
    let of_file = error.downcast_ref::<dataflow_ops::Error>().and_then(|it| {
        let reading = it.downcast_ref::<PlayError>().map(ToString::to_string);
        reading.or_else(|| it.downcast_ref::<WriteError>().map(ToString::to_string))
    });
    of_file.map_or(error, anyhow::Error::msg)
}
