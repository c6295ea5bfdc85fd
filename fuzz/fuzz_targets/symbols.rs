//! What a symbol's spelling is taken to mean, and the other names on a command line.

#![no_main]

use dataflow_fuzz::{check_message, trade};
use tick_fan_in::feed::{FeedSpec, Options};
use tick_fan_in::market::Currency;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Currency>() {
        Ok(currency) => assert_eq!(currency.as_str().parse(), Ok(currency)),
        Err(error) => check_message(error),
    }
    match text.parse::<FeedSpec>() {
        Ok(spec) => assert!(!spec.name().is_empty()),
        Err(error) => check_message(error),
    }
    let meaning = |symbol: &str| {
        let listing = trade(symbol, "1", Options::default())?.listing().clone();
        assert_eq!(listing.symbol, symbol);
        Some((listing.instrument.clone(), listing.currency))
    };
    if let Some((instrument, currency)) = meaning(text) {
        assert_eq!(instrument.is_some(), currency.is_some());
        // An instrument's own name means that instrument.
        if let Some(again) = instrument.as_deref().and_then(meaning) {
            assert_eq!(again, (instrument, currency));
        }
    }
});
