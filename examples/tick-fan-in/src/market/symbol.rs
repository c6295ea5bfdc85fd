//! What a venue's symbol says about its instrument, where it leaves no doubt.

use jiff::civil::Date;

use super::currency::{Currency, QUOTE_CURRENCIES, canonical_asset};

/// Anything shorter is more likely a share (`ABNB`, `GBTC`) than a pair.
const MIN_JOINED_LEN: usize = 5;

/// The canonical instrument and the currency of its prices.
///
/// Options match none of the shapes, on purpose: they are often priced in the coin.
pub(super) fn interpret(symbol: &str) -> Option<(String, Currency)> {
    let capitals = symbol.to_ascii_uppercase();
    let parts: Vec<&str> = capitals.split(['/', '-', '_']).collect();
    let (pair, contract) = match parts.split_last() {
        Some((last, pair)) if let Some(contract) = contract_suffix(last) => (pair, contract),
        _ => (&parts[..], String::new()),
    };
    let (base, quote) = match *pair {
        [joined] => split_joined(joined)?,
        [base, quote] => (base, quote),
        _ => return None,
    };
    let currency: Currency = quote.parse().ok()?;
    // A slash marks a pair, unless it sets off a share class (`BRK/B`). A dash marks anything.
    let slashed = symbol.contains('/') && quote.len() >= 3;
    let named = !base.is_empty() && base.chars().all(char::is_alphanumeric);
    (named && (slashed || currency.is_listed())).then(|| {
        (
            format!("{}/{currency}{contract}", canonical_asset(base)),
            currency,
        )
    })
}

/// Splits before the only quote currency that fits.
fn split_joined(joined: &str) -> Option<(&str, &str)> {
    let mut splits = QUOTE_CURRENCIES
        .iter()
        .filter_map(|&quote| Some((joined.strip_suffix(quote)?, quote)));
    let only = splits.next().filter(|_| joined.len() >= MIN_JOINED_LEN)?;
    splits.next().is_none().then_some(only)
}

fn contract_suffix(part: &str) -> Option<String> {
    let layout = match (part, part.len()) {
        ("PERP" | "PERPETUAL" | "SWAP", _) => return Some("-PERP".to_owned()),
        (_, 6 | 7) if part.bytes().any(|b| b.is_ascii_alphabetic()) => "%d%b%y",
        (_, 6) => "%y%m%d",
        (_, 8) => "%Y%m%d",
        _ => return None,
    };
    let expiry = Date::strptime(layout, part).ok()?;
    Some(expiry.strftime("-%y%m%d").to_string())
}
