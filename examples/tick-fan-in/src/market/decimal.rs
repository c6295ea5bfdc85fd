//! Decimals to and from text, exactly.

use rust_decimal::Decimal;
use serde::{Serialize, Serializer};

/// A sign, a point and 28 digits. `Decimal`'s own parser recurses for each, however many.
const MAX_PLAIN_BYTES: usize = 30;

/// Reads plain or exponent notation. A number that would have to be rounded is refused.
#[inline]
pub(crate) fn parse(text: &str) -> Option<Decimal> {
    // `Decimal` would take underscores for digit separators, as in Rust source.
    if text.len() <= MAX_PLAIN_BYTES
        && !text.bytes().any(|byte| byte == b'_')
        && let Ok(number) = Decimal::from_str_exact(text)
    {
        return Some(number);
    }
    parse_scaled(text)
}

/// `Decimal::from_scientific` rounds a long mantissa. Here zeros at either end are no digits.
#[cold]
fn parse_scaled(text: &str) -> Option<Decimal> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = digits.trim_end_matches('0');
    if digits.is_empty() {
        return Some(Decimal::ZERO);
    }
    let scale = digits.len() as i64 - whole.len() as i64 - exponent;
    let shift = 10_i128.checked_pow(u32::try_from((-scale).max(0)).ok()?)?;
    let sign = if number.starts_with('-') { -1 } else { 1 };
    let mantissa = digits.parse::<i128>().ok()?.checked_mul(sign * shift)?;
    Decimal::try_from_i128_with_scale(mantissa, u32::try_from(scale.max(0)).ok()?).ok()
}

/// Serialises as a string with neither an exponent nor trailing zeros.
pub(crate) struct Plain(pub Decimal);

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.normalize())
    }
}
