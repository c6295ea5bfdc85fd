use std::path::PathBuf;

use tempfile::TempDir;
use tick_fan_in::feed::{Counts, Decoder, FeedError, Format, Malformed, Options};
use tick_fan_in::market::{Level, Quote, Tick};

pub const BOOK_TICKER: &str = r#"{"u":7,"s":"ETHEUR","b":"10.5","B":"1","a":"10.6","A":"2"}"#;

/// All that came of one feed.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub ticks: Vec<Tick>,
    pub counts: Counts,
    pub samples: Vec<Malformed>,
}

impl Run {
    /// `SYMBOL bid ask` for a quote and `SYMBOL side level` for a trade, a level being `price@size`.
    pub fn summary(&self) -> Vec<String> {
        self.ticks.iter().map(summarise).collect()
    }

    /// Quotes, trades, skipped and malformed.
    pub fn tally(&self) -> [u64; 4] {
        let Counts {
            quotes,
            trades,
            skipped,
            malformed,
        } = self.counts;
        [quotes, trades, skipped, malformed]
    }

    pub fn quote(&self, index: usize) -> &Quote {
        match &self.ticks[index] {
            Tick::Quote(quote) => quote,
            trade => panic!("expected a quote: {trade:?}"),
        }
    }

    /// Venue time, receive time and sequence number, with `-` for each that is missing.
    pub fn stamp(&self, index: usize) -> String {
        let stamp = self.ticks[index].stamp();
        [
            or_dash(stamp.venue_time),
            or_dash(stamp.receive_time),
            or_dash(stamp.sequence),
        ]
        .join(" ")
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn summarise(tick: &Tick) -> String {
    let show = |Level { price, size }| {
        format!(
            "{}@{}",
            price.normalize(),
            or_dash(size.map(|size| size.normalize()))
        )
    };
    let [first, second] = match tick {
        Tick::Quote(quote) => [quote.bid, quote.ask].map(|side| or_dash(side.map(show))),
        Tick::Trade(trade) => [
            or_dash(trade.side.map(|side| format!("{side:?}"))),
            show(Level {
                price: trade.price,
                size: Some(trade.size),
            }),
        ],
    };
    format!("{} {first} {second}", tick.listing().symbol)
}

pub fn decoder(format: Format) -> Decoder {
    Decoder::new(format, 0, "feed", Options::default())
}

pub fn drain(decoder: &mut Decoder) -> Result<Vec<Tick>, FeedError> {
    std::iter::from_fn(|| decoder.next_tick().transpose()).collect()
}

pub fn feed<'a>(
    decoder: &mut Decoder,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Run, FeedError> {
    let mut ticks = Vec::new();
    for chunk in chunks {
        decoder.push(chunk);
        ticks.extend(drain(decoder)?);
    }
    decoder.end_of_input();
    ticks.extend(drain(decoder)?);
    let counters = decoder.counters();
    Ok(Run {
        ticks,
        counts: counters.counts(),
        samples: counters.samples(),
    })
}

pub fn read_with(
    format: Format,
    options: Options,
    input: impl AsRef<[u8]>,
) -> Result<Run, FeedError> {
    feed(
        &mut Decoder::new(format, 0, "feed", options),
        [input.as_ref()],
    )
}

#[track_caller]
pub fn read(format: Format, input: impl AsRef<[u8]>) -> Run {
    read_with(format, Options::default(), input).unwrap()
}

#[track_caller]
pub fn read_lines(format: Format, lines: &[&str]) -> Run {
    read(format, lines.join("\n"))
}

#[track_caller]
pub fn failure(format: Format, input: impl AsRef<[u8]>) -> String {
    read_with(format, Options::default(), input)
        .unwrap_err()
        .to_string()
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, expected: &str) {
    let message = message.to_string();
    assert!(
        message.contains(expected),
        "{message:?} does not mention {expected:?}"
    );
}

/// A file that lasts as long as this value.
pub struct Scratch {
    pub path: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn new(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, content).unwrap();
        Self {
            path,
            _folder: folder,
        }
    }
}
