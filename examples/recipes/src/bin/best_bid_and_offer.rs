//! The best bid and offer across venues, in dollars, beside an archive of every trade.
//!
//! Quotes are conflated, and a venue that falls silent is withdrawn. Trades are never dropped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::time::Duration;

use dataflow_ops::BoxError;
use dataflow_ops::keyed::Departure;
use dataflow_ops::prelude::*;
use tokio::time::{Instant, sleep_until};

const SILENCE: Duration = Duration::from_millis(1000);
const VENUES: Capacity = capacity!(16);
const INSTRUMENTS: Capacity = capacity!(1000);
const LISTINGS: Capacity = capacity!(VENUES.get() * INSTRUMENTS.get());

type Symbol = &'static str;

#[derive(Clone, Copy)]
struct Venue {
    name: Symbol,
    /// Of the currency that it quotes in.
    cents_per_unit: u64,
}

#[derive(Clone, Copy)]
struct Quote {
    venue: Venue,
    instrument: Symbol,
    sequence: u64,
    bid: u64,
    ask: u64,
}

struct Trade {
    venue: Venue,
    instrument: Symbol,
    price: u64,
}

type Tick = Either<Quote, Trade>;

/// Each side's price in cents, and its venue.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Best {
    bid: (u64, Symbol),
    ask: (u64, Symbol),
}

/// Each instrument's quote on each venue.
#[derive(Default)]
struct Market(BTreeMap<Symbol, BTreeMap<Symbol, Best>>);

impl Market {
    /// Gives the news of each instrument that `event` concerns.
    fn apply(&mut self, event: Scanned<Symbol, (), Quote>) -> Vec<Update<Symbol, Best>> {
        let concerned = match event {
            Scanned::Item(quote) => {
                let in_cents = |price| (price * quote.venue.cents_per_unit, quote.venue.name);
                let (bid, ask) = (in_cents(quote.bid), in_cents(quote.ask));
                let venues = self.0.entry(quote.instrument).or_default();
                venues.insert(quote.venue.name, Best { bid, ask });
                vec![quote.instrument]
            }
            Scanned::Left {
                why: Departure::Ended,
                ..
            } => Vec::new(),
            Scanned::Left { key: venue, .. } => (self.0.iter_mut())
                .filter_map(|(&instrument, venues)| venues.remove(venue).map(|_| instrument))
                .collect(),
        };
        Vec::from_iter(concerned.into_iter().map(|name| self.best(name)))
    }

    fn best(&mut self, instrument: Symbol) -> Update<Symbol, Best> {
        let better = |a: Best, b: Best| Best {
            bid: a.bid.max(b.bid),
            ask: a.ask.min(b.ask),
        };
        match self.0[instrument].values().copied().reduce(better) {
            Some(best) => Update::Set(instrument, best),
            None => {
                self.0.remove(instrument);
                Update::Remove(instrument)
            }
        }
    }
}

/// A venue's feed, which sends each tick at its millisecond.
fn feed(ticks: Vec<(u64, Tick)>) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
    let start = Instant::now();
    from_iter(ticks).map_async(capacity!(1), move |(millis, tick)| async move {
        sleep_until(start + Duration::from_millis(millis)).await;
        tick
    })
}

/// Berlin has the better bid and the only ether, and then falls silent. Boston repeats itself.
fn script() -> [Vec<(u64, Tick)>; 2] {
    let [boston, berlin] = [("Boston", 100), ("Berlin", 110)].map(|(name, cents_per_unit)| Venue {
        name,
        cents_per_unit,
    });
    let quote = |venue, instrument, sequence, (bid, ask)| {
        Either::Left(Quote {
            venue,
            instrument,
            sequence,
            bid,
            ask,
        })
    };
    let trade = |venue, instrument, price| {
        Either::Right(Trade {
            venue,
            instrument,
            price,
        })
    };
    let mut from_boston = vec![
        (0, quote(boston, "BTC", 1, (100, 103))),
        (600, quote(boston, "BTC", 2, (100, 102))),
        (700, quote(boston, "BTC", 1, (100, 103))),
        (1400, quote(boston, "BTC", 3, (99, 102))),
    ];
    from_boston.extend((0..5000).map(|n| (1500, trade(boston, "BTC", 99 + n % 4))));
    let from_berlin = vec![
        (100, quote(berlin, "BTC", 1, (92, 95))),
        (200, quote(berlin, "ETH", 2, (10, 11))),
        (300, trade(berlin, "ETH", 11)),
    ];
    [from_boston, from_berlin]
}

/// Writes the trades to `archive`, and gives what a screen was shown.
async fn run(archive: File) -> Result<Vec<String>, BoxError> {
    let (book, prices) = hub("book", capacity!(100)).latest_by_key(INSTRUMENTS, Fail);
    let screen = book.subscribe()?;
    let listing = |quote: &Quote| (quote.venue.name, quote.instrument);
    let line = |t: &Trade| format!("{},{},{}\n", t.venue.name, t.instrument, t.price);
    let append = move |trades: Vec<Trade>| {
        (&archive).write_all(String::from_iter(trades.iter().map(line)).as_bytes())
    };

    let market = pipeline! {
        fan_in(script().map(feed)) -> split(|tick| tick) => {
            -[received: queue(256, Wait)]-> @quotes;
            -[trades: queue(4096, Wait)]-> @trades;
        }

        // Stale quotes go first, or conflation could keep a late duplicate in place of a newer one.
        @quotes -> drop_stale(LISTINGS, Fail, move |quote| (listing(quote), quote.sequence))
            -[quotes: latest_by(LISTINGS, Wait, listing)]->
            scan_by_key(VENUES, Fail, SILENCE, |quote| quote.venue.name, |_| (), |(), quote| quote)
            -> scan(Market::default(), |market, event| Some(market.apply(event)))
            -> flat_map(|updates| updates)
            -> sink publish: into_hub(prices);

        @trades -> ready_chunks(capacity!(512))
            -> bounded_elastic("append", capacity!(1), capacity!(2), append)
            -> try_map(|written| written)
            -> lossless sink archive: count();

        screen -> map(show) -> sink screen: collect(capacity!(100));
    };
    market.graph.run()?.wait().await?;
    Ok(market.screen.await?)
}

fn show(update: Update<Symbol, Best>) -> String {
    let side =
        |(cents, venue): (u64, Symbol)| format!("{}.{:02} {venue}", cents / 100, cents % 100);
    match update {
        Update::Set(name, best) => format!("{name} {} / {}", side(best.bid), side(best.ask)),
        Update::Remove(name) => format!("{name} has no market"),
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let archive = tempfile::NamedTempFile::new()?;
    println!("{}", run(archive.reopen()?).await?.join("\n"));
    let trades = std::fs::read_to_string(archive)?.lines().count();
    println!("archived {trades} trades");
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn a_silent_venue_is_withdrawn_and_every_trade_is_archived() {
    let archive = tempfile::NamedTempFile::new().unwrap();
    let expected = [
        "BTC 100.00 Boston / 103.00 Boston",
        "BTC 101.20 Berlin / 103.00 Boston",
        "ETH 11.00 Berlin / 12.10 Berlin",
        "BTC 101.20 Berlin / 102.00 Boston",
        "BTC 100.00 Boston / 102.00 Boston",
        "ETH has no market",
        "BTC 99.00 Boston / 102.00 Boston",
    ];
    assert_eq!(run(archive.reopen().unwrap()).await.unwrap(), expected);

    let trades = (0..5000).map(|n| format!("Boston,BTC,{}\n", 99 + n % 4));
    let expected = format!("Berlin,ETH,11\n{}", String::from_iter(trades));
    assert_eq!(std::fs::read_to_string(archive).unwrap(), expected);
}
