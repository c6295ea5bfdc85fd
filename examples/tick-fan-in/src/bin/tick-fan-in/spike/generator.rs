//! Feeds that write a venue's frames on schedule, and decode them as if a socket had brought them.

use std::sync::Arc;
use std::time::Duration;

use async_stream::try_stream;
use dataflow_ops::prelude::*;
use foldhash::HashMap;
use futures::Stream;
use parking_lot::Mutex;
use smol_str::SmolStr;
use tick_fan_in::book::Book;
use tick_fan_in::feed::{Counters, Decoder, FeedError, Options, Venue};
use tick_fan_in::market::{Level, Quote, Side, Tick, UnixNanos};
use tick_fan_in::wire::PriceAndSize;

use super::market::Pair;
use super::scenario::Scenario;

const FRAMES_PER_TRADE: u64 = 20;

/// One feed. Its index is its seed, so every run and every design gets the same load.
pub struct Generator {
    index: u32,
    pairs: Vec<Pair>,
    random: fastrand::Rng,
    decoder: Decoder,
    last_quotes: LastQuotes,
}

impl Generator {
    pub fn new(index: u32, last_quotes: LastQuotes) -> Self {
        let venue = Venue::ALL[index as usize % Venue::ALL.len()];
        let name = format!(
            "{}-{}",
            venue.format(),
            index as usize / Venue::ALL.len() + 1
        );
        Self {
            index,
            pairs: Pair::all(venue),
            random: fastrand::Rng::with_seed(index.into()),
            decoder: Decoder::new(venue.format(), index, name, Options::default()),
            last_quotes,
        }
    }

    pub fn counters(&self) -> Counters {
        self.decoder.counters()
    }

    pub fn play(self, scenario: Scenario) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
        let name = self.counters().feed().to_string();
        from_stream(self.ticks(scenario))
            .try_map(|tick| tick)
            .named(name)
    }

    /// A frame is stamped with the time that it was due, however late it is made. A feed that is
    /// held up therefore shows in the age of its ticks, and cannot hide by sending fewer.
    fn ticks(mut self, scenario: Scenario) -> impl Stream<Item = Result<Tick, FeedError>> {
        try_stream! {
            let (mut frame, mut due) = (String::new(), Duration::ZERO);
            for sequence in 1.. {
                due += self.gap(scenario.frames_per_second(self.index, due));
                if due >= scenario.length {
                    break;
                }
                scenario.reach(due).await;
                let time = scenario.stamp(due);
                frame.clear();
                self.write(&mut frame, time, sequence);
                self.decoder.push_frame(frame.as_bytes(), Some(time))?;
                while let Some(tick) = self.decoder.next_tick()? {
                    yield tick;
                }
            }
        }
    }

    /// Arrivals are a Poisson process.
    fn gap(&mut self, per_second: u32) -> Duration {
        Duration::from_secs_f64((1.0 - self.random.f64()).ln().abs() / f64::from(per_second))
    }

    fn write(&mut self, frame: &mut String, time: UnixNanos, sequence: u64) {
        // The busiest pair gets half of the frames, and the quietest one in sixty.
        let rank = self.random.f64().powi(4) * self.pairs.len() as f64;
        let pair = &mut self.pairs[rank as usize];
        let [bid, ask] = pair.step(&mut self.random);
        if sequence.is_multiple_of(FRAMES_PER_TRADE) {
            pair.writer.trade(frame, ask, Side::Buy, time, sequence);
        } else {
            pair.writer.quote(frame, bid, ask, time, sequence);
            let listing = (self.index, pair.writer.symbol().into());
            let sent = Sent { bid, ask, time };
            self.last_quotes.0.lock().insert(listing, sent);
        }
    }
}

/// The last quote generated for each feed and symbol, noted before it was encoded.
#[derive(Clone, Default)]
pub struct LastQuotes(Arc<Mutex<HashMap<(u32, SmolStr), Sent>>>);

struct Sent {
    bid: PriceAndSize,
    ask: PriceAndSize,
    time: UnixNanos,
}

impl LastQuotes {
    pub fn instruments(&self) -> u64 {
        self.0.lock().len() as u64
    }

    /// How many of them `book` lacks.
    pub fn missing_from(&self, book: &Book) -> u64 {
        let last = self.0.lock();
        let is_last = |quote: &Quote| {
            let listing = (quote.listing.id.feed(), quote.listing.symbol.clone());
            last.get(&listing).is_some_and(|sent| sent.is(quote))
        };
        let quotes = book.entries().into_iter().map(|it| it.priced.entry.quote);
        (last.len() - quotes.filter(is_last).count()) as u64
    }
}

impl Sent {
    fn is(&self, quote: &Quote) -> bool {
        let level = |(price, size)| {
            let size = Some(size);
            Some(Level { price, size })
        };
        (quote.bid, quote.ask) == (level(self.bid), level(self.ask))
            && quote.stamp.receive_time == Some(self.time)
    }
}
