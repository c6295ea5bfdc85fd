//! Binance has a scanner for its usual quote, which has to agree with the JSON parser.

#![no_main]

use dataflow_fuzz::{check_venue, decode_frames};
use tick_fan_in::feed::{Format, Options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check_venue(Format::Binance, input);
    // A depth frame is skipped by its name, and a wrapper in a wrapper is no frame of Binance's.
    if let Ok(frame) = str::from_utf8(input)
        && let Some(rest) = frame.strip_prefix('{')
        && !frame.contains("depth")
        && frame.matches("data").count() < 2
    {
        let spaced = format!("{{ {rest}");
        let [scanned, parsed] = [frame, &spaced]
            .map(|frame| decode_frames(Format::Binance, Options::default(), [frame.as_bytes()]));
        assert_eq!(scanned, parsed);
    }
});
