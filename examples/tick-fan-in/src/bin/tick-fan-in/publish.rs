//! `publish`: the frames of a recording into a topic or streams, keyed by symbol.

use std::fmt::{self, Display, Formatter};
use std::time::Instant;

use anyhow::Result;
use dataflow_io::kafka::{KafkaExt, Message};
use dataflow_io::redis::{NewEntry, RedisExt};
use dataflow_ops::EdgeSnapshot;
use dataflow_ops::prelude::*;
use serde::Serialize;
use smol_str::SmolStr;
use tick_fan_in::feed::{self, Decoder, FeedSpec, Frame};

use crate::Usage;
use crate::broker::{self, Broker, FRAME, IN_FLIGHT, ONLY, QUEUED};
use crate::console::{self, Style, count, printable};
use crate::replay::{Playing, Recording};
use crate::report::{Feed, text};
use crate::session::conclude;
use crate::supervise::{Ending, Supervision};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// FORMAT=PATH, where FORMAT is binance, coinbase, kraken, okx or bybit
    feed: FeedSpec,
    /// The topic or stream to write to
    #[arg(long, value_name = "NAME")]
    to: String,
    #[command(flatten)]
    playing: Playing,
    #[command(flatten)]
    supervision: Supervision,
    #[command(flatten)]
    broker: broker::Options,
}

/// A frame on its way to the partition or stream of one symbol.
struct Keyed {
    frame: Vec<u8>,
    symbol: SmolStr,
    has_other_symbols: bool,
}

#[derive(Serialize)]
struct Report {
    ending: Ending,
    seconds: f64,
    feeds: [Feed; 1],
    edges: Vec<EdgeSnapshot>,
    to: String,
    published: u64,
}

pub async fn run(options: &Options, style: Style) -> Result<()> {
    let spec = &options.feed;
    broker::check_format(spec.format)?;
    let broker = options.broker.broker()?;
    let decoder = Decoder::new(spec.format, 0, spec.name(), feed::Options::default());
    let counters = [decoder.counters()];
    let recording = Recording::open(spec, decoder, &options.playing)?;
    let playback = options.playing.playback([&recording]);
    let bar = playback.progress.clone();
    let frames = recording.play(playback, Decoder::next_frame, |frame| &frame.ticks[0]);
    let keyed = frames
        .flat_map(for_each_symbol)
        .edge("frames")
        .bounded(QUEUED, Wait);

    let mut graph = Graph::new();
    let published = match broker {
        Broker::Kafka(kafka) => {
            let sink = kafka.sink(&options.to, IN_FLIGHT).map_err(Usage::of)?;
            graph.sink("publish", keyed.map(message).into_kafka(sink))
        }
        Broker::Redis(redis) => {
            let sink = redis.sink(options.broker.streams(&options.to), IN_FLIGHT);
            graph.sink("publish", keyed.map(entry).into_redis(sink))
        }
    };
    let started = Instant::now();
    let end = options.supervision.run(graph, async |_| ()).await;
    bar.finish_and_clear();

    let (ending, ledger) = conclude(end, &counters)?;
    ending.into_result()?;
    let report = Report {
        ending,
        seconds: started.elapsed().as_secs_f64(),
        feeds: counters.each_ref().map(Feed::of),
        edges: ledger.edges,
        to: options.to.clone(),
        published: published.await?,
    };
    console::print(&report, style)
}

/// All of a symbol's ticks must keep their order, so a frame with several goes to each one's place.
fn for_each_symbol(Frame { bytes, ticks }: Frame) -> impl Iterator<Item = Keyed> {
    let mut symbols = Vec::from_iter(ticks.iter().map(|tick| tick.listing().symbol.clone()));
    symbols.sort_unstable();
    symbols.dedup();
    let has_other_symbols = symbols.len() > 1;
    let copies = std::iter::repeat_n(bytes, symbols.len());
    copies.zip(symbols).map(move |(frame, symbol)| Keyed {
        frame,
        symbol,
        has_other_symbols,
    })
}

fn message(keyed: Keyed) -> Message {
    let message = Message::new(keyed.frame).with_key(keyed.symbol.to_string());
    match keyed.has_other_symbols {
        true => message.with_header(ONLY, keyed.symbol.to_string()),
        false => message,
    }
}

fn entry(keyed: Keyed) -> NewEntry {
    let entry = NewEntry::new(FRAME, keyed.frame).keyed(&*keyed.symbol);
    match keyed.has_other_symbols {
        true => entry.with(ONLY, &*keyed.symbol),
        false => entry,
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (published, to) = (count(self.published), printable(&self.to));
        let (seconds, ending) = (self.seconds, text::after(self.ending));
        writeln!(f, "{}\n", text::feeds(&self.feeds))?;
        writeln!(
            f,
            "Published {published} frames to {to} in {seconds:.3} s{ending}."
        )
    }
}
