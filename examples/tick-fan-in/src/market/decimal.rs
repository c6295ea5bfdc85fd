//! Decimals to and from text, exactly.

use rust_decimal::Decimal;
use serde::{Serialize, Serializer};

/// Reads plain or exponent notation. A number that would have to be rounded is refused.
#[inline]
pub(crate) fn parse(text: &str) -> Option<Decimal> {
    // `Decimal` would take these for digit separators, as in Rust source.
    if text.bytes().any(|byte| byte == b'_') {
        return None;
    }
    Decimal::from_str_exact(text)
        .ok()
        .or_else(|| parse_scaled(text))
}

/// `Decimal::from_scientific` rounds a long mantissa, so the exponent is applied here.
#[cold]
fn parse_scaled(text: &str) -> Option<Decimal> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let digits = if digits.contains('.') {
        digits.trim_end_matches('0')
    } else {
        digits
    };
    let digits = Decimal::from_str_exact(digits).ok()?;
    let scale = i64::from(digits.scale()) - i64::from(exponent.parse::<i32>().ok()?);
    let (mantissa, scale) = match u32::try_from(scale) {
        Ok(scale) => (digits.mantissa(), scale),
        Err(_) => {
            let shift = 10_i128.checked_pow(u32::try_from(-scale).ok()?)?;
            (digits.mantissa().checked_mul(shift)?, 0)
        }
    };
    Decimal::try_from_i128_with_scale(mantissa, scale).ok()
}

/// Serialises as a string with neither an exponent nor trailing zeros.
pub(crate) struct Plain(pub Decimal);

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.normalize())
    }
}
