//! What the fuzz targets ask of a parser, beyond not panicking.

use std::alloc::System;
use std::fmt::Display;
use std::io::Write;

use cap::Cap;
use tempfile::NamedTempFile;
use tick_fan_in::feed::{Counts, Decoder, FeedError, Format, Options};
use tick_fan_in::market::{BasePrices, BookEntry, MAX_NAME_BYTES, Tick};

/// libFuzzer sees only the pages that are touched, unless there is a sanitizer.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, 32 << 20);

/// All that came of one feed.
#[derive(Debug, PartialEq)]
pub struct Decoded {
    pub ticks: Vec<Tick>,
    pub counts: Counts,
    pub has_failed: bool,
}

impl Decoded {
    fn messages(&self) -> u64 {
        self.counts.quotes + self.counts.trades + self.counts.skipped + self.counts.malformed
    }
}

/// Gives a decoder `frames` one by one, as a socket does.
pub fn decode_frames<'a>(
    format: Format,
    options: Options,
    frames: impl IntoIterator<Item = &'a [u8]>,
) -> Decoded {
    let mut decoder = Decoder::new(format, 0, "feed", options);
    let pushed = frames
        .into_iter()
        .try_for_each(|frame| decoder.push_frame(frame, None).map(drop));
    let mut ticks = Vec::new();
    let drained = drain(&mut decoder, &mut ticks);
    conclude(&decoder, ticks, pushed.and(drained))
}

/// Gives a decoder `chunks` of a stream, as a file does.
fn decode_chunks<'a>(format: Format, chunks: impl IntoIterator<Item = &'a [u8]>) -> Decoded {
    let mut decoder = Decoder::new(format, 0, "feed", Options::default());
    let mut ticks = Vec::new();
    let pushed = chunks.into_iter().try_for_each(|chunk| {
        decoder.push(chunk);
        drain(&mut decoder, &mut ticks)
    });
    decoder.end_of_input();
    let drained = drain(&mut decoder, &mut ticks);
    conclude(&decoder, ticks, pushed.and(drained))
}

type Outcome = Result<(), FeedError>;

fn drain(decoder: &mut Decoder, ticks: &mut Vec<Tick>) -> Outcome {
    while let Some(tick) = decoder.next_tick()? {
        ticks.push(tick);
    }
    Ok(())
}

fn conclude(decoder: &Decoder, ticks: Vec<Tick>, outcome: Outcome) -> Decoded {
    let counters = decoder.counters();
    counters.samples().iter().for_each(check_message);
    outcome.as_ref().err().into_iter().for_each(check_message);
    ticks.iter().for_each(check_tick);
    assert_eq!(counters.counts().has_ticks(), !ticks.is_empty());
    Decoded {
        ticks,
        counts: counters.counts(),
        has_failed: outcome.is_err(),
    }
}

/// Each frame counts once, and no frame can end a venue's feed.
pub fn check_venue(format: Format, input: &[u8]) {
    let decoded = decode_frames(format, Options::default(), lines(input));
    assert!(!decoded.has_failed);
    assert_eq!(decoded.messages(), lines(input).count() as u64);
}

/// Where chunks end makes no difference, and text gives what its lines give as frames.
pub fn check_stream(format: Format, input: &[u8]) {
    let whole = decode_chunks(format, [input]);
    let seed = input.iter().copied().map(u64::from).sum();
    let size = fastrand::Rng::with_seed(seed).usize(1..64);
    assert_eq!(whole, decode_chunks(format, input.chunks(size)));
    if format != Format::Dbn {
        let framed = decode_frames(format, Options::default(), lines(input));
        assert_eq!((whole.ticks, whole.counts), (framed.ticks, framed.counts));
    }
}

/// Lines as the manual defines them, without the decoder's own splitter.
fn lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = rest.iter().position(|byte| b"\r\n".contains(byte));
        let (line, after) = rest.split_at(end.unwrap_or(rest.len()));
        let is_a_line = !rest.is_empty();
        rest = match after {
            [b'\r', b'\n', after @ ..] | [_, after @ ..] => after,
            [] => after,
        };
        is_a_line.then_some(line)
    })
}

/// An error is printed on a terminal, so it is one short line whatever the input holds.
pub fn check_message(message: impl Display) {
    let message = message.to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
    assert!(message.chars().count() < 400, "{message:?}");
}

/// Its names are fit to keep and to print, and it can be written out.
fn check_tick(tick: &Tick) {
    let listing = tick.listing();
    for name in listing.venue.iter().chain([&listing.symbol]) {
        assert!((1..=MAX_NAME_BYTES).contains(&name.len()), "{name:?}");
        check_message(name);
    }
    listing.instrument.iter().for_each(check_message);
    let written = match tick.clone() {
        Tick::Trade(trade) => serde_json::to_writer(std::io::sink(), &trade),
        Tick::Quote(quote) => {
            let base = BasePrices::default();
            serde_json::to_writer(std::io::sink(), &BookEntry { quote, base })
        }
    };
    written.unwrap();
}

/// `content` in a file that lasts as long as the result.
pub fn file(content: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content).unwrap();
    file
}

/// The tick that a trade with this symbol and price gives, if it is not refused.
pub fn trade(symbol: &str, price: &str, options: Options) -> Option<Tick> {
    let frame = serde_json::json!({ "e": "trade", "s": symbol, "p": price, "q": "1" }).to_string();
    let mut decoded = decode_frames(Format::Binance, options, [frame.as_bytes()]);
    decoded.ticks.pop()
}
