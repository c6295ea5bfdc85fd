//! A rates file is refused in one line, or converts any price without changing its sign.

#![no_main]

use dataflow_fuzz::{check_message, file, trade};
use tick_fan_in::feed::Options;
use tick_fan_in::fx::{Conversion, Rates};
use tick_fan_in::market::{Decimal, Level, Quote, Stamp};
use tick_fan_in::table::Notation;

fn check_conversions(rates: &Rates) {
    assert!(rates.first_date() <= rates.last_date());
    let tick = trade("BTCUSD", "1", Options::default()).unwrap();
    for price in [Decimal::new(1, 28), Decimal::ONE, Decimal::MAX] {
        let quote = Quote {
            listing: tick.listing().clone(),
            bid: Some(Level { price, size: None }),
            ask: None,
            stamp: Stamp::default(),
        };
        for (base, date) in [("EUR", None), ("JPY", Some(rates.first_date()))] {
            match Conversion::new(base.parse().unwrap(), date).convert(&quote, Some(rates)) {
                Ok(converted) => assert!(converted.bid > Some(Decimal::ZERO), "{converted:?}"),
                Err(reason) => check_message(reason),
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match Rates::load(file(input).path(), Notation::default()) {
        Ok(rates) => check_conversions(&rates),
        Err(error) => check_message(error),
    }
});
