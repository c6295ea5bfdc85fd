//! The made-up market: its pairs, their prices, and its FX source.

use std::convert::Infallible;

use dataflow_ops::Refreshed;
use tick_fan_in::feed::Venue;
use tick_fan_in::fx::{Conversion, Pricer, Rates};
use tick_fan_in::market::{Currency, Decimal};
use tick_fan_in::wire::{FrameWriter, PriceAndSize};

use super::scenario::Scenario;

/// In euros.
const COINS: [(&str, i64); 4] = [("BTC", 60_000), ("ETH", 3_000), ("SOL", 150), ("XRP", 2)];
/// In hundredths, to the euro. The first is the base.
const CURRENCIES: [(&str, i64); 4] = [("USD", 110), ("EUR", 100), ("GBP", 85), ("JPY", 16_000)];

const FX_REFRESHES: u32 = 100;

/// One pair on one feed, whose price takes a random walk.
pub struct Pair {
    pub writer: FrameWriter,
    bid_cents: i64,
}

impl Pair {
    pub fn all(venue: Venue) -> Vec<Self> {
        let pairs_of = |(coin, euros)| {
            CURRENCIES.map(|(currency, rate)| Self {
                writer: FrameWriter::new(venue, coin, currency),
                bid_cents: euros * rate,
            })
        };
        COINS.into_iter().flat_map(pairs_of).collect()
    }

    /// Moves the price, and gives the bid and the ask.
    pub fn step(&mut self, random: &mut fastrand::Rng) -> [PriceAndSize; 2] {
        self.bid_cents = (self.bid_cents + random.i64(-1..=1)).max(1);
        [self.bid_cents, self.bid_cents + 1].map(|cents| {
            (
                Decimal::new(cents, 2),
                Decimal::new(random.i64(1..10_000), 3),
            )
        })
    }
}

/// Converts at rates from a source that stops answering during the spike.
pub fn pricer(scenario: Scenario) -> Pricer {
    let currency = |code: &str| code.parse::<Currency>().expect("the code is valid");
    let rates = move || {
        let per_euro = CURRENCIES.map(|(code, rate)| (currency(code), Decimal::new(rate, 2)));
        Rates::of_day(scenario.stamp(Default::default()).date(), per_euro)
    };
    let fetch = move || async move {
        scenario.stall().await;
        Ok::<_, Infallible>(rates())
    };
    let period = scenario.length / FX_REFRESHES;
    Pricer {
        conversion: Conversion::new(currency(CURRENCIES[0].0), None),
        rates: Some(Refreshed::spawn(rates(), period, fetch)),
    }
}
