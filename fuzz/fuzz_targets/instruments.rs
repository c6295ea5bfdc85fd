//! An instruments file is refused in one line, or gives names that are fit to print.

#![no_main]

use dataflow_fuzz::{check_message, file, trade};
use tick_fan_in::feed::Options;
use tick_fan_in::market::Instruments;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match Instruments::load(file(input).path()) {
        Ok(instruments) => {
            let options = Options {
                instruments: instruments.into(),
                ..Options::default()
            };
            assert!(trade("XBTUSD", "1", options).is_some());
        }
        Err(error) => check_message(error),
    }
});
