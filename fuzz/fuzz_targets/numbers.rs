//! A price is read exactly, or refused because it is no number or is past the limit.

#![no_main]

use tick_fan_in::feed::Options;
use tick_fan_in::market::Tick;

const MAX_DIGITS: i128 = 28;

/// Digits that neither start nor end with a zero, times a power of ten.
#[derive(Debug, Default, PartialEq)]
struct Exact {
    is_negative: bool,
    digits: String,
    exponent: i128,
}

impl Exact {
    fn of(text: &str) -> Option<Self> {
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent = i128::from(exponent.parse::<i32>().ok()?);
        let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = format!("{whole}{fraction}");
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        Some(match all.trim_matches('0') {
            "" => Self::default(),
            digits => Self {
                is_negative: number.starts_with('-'),
                digits: digits.to_owned(),
                exponent: exponent + whole.len() as i128 - all.trim_end_matches('0').len() as i128,
            },
        })
    }

    fn is_within_limit(&self) -> bool {
        self.exponent >= -MAX_DIGITS
            && self.digits.len() as i128 + self.exponent.max(0) <= MAX_DIGITS
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let expected = Exact::of(text);
    match dataflow_fuzz::trade("BTCUSD", text, Options::default()) {
        Some(Tick::Trade(trade)) => assert_eq!(Exact::of(&trade.price.to_string()), expected),
        _ => assert!(!expected.is_some_and(|number| number.is_within_limit())),
    }
});
