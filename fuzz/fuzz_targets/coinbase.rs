#![no_main]

use tick_fan_in::feed::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| dataflow_fuzz::check_venue(Format::Coinbase, input));
