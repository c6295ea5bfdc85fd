use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayString;
use serde::{Serialize, Serializer};

use crate::lines::excerpt;

const MAX_CODE_LEN: usize = 12;

/// The currencies that a symbol without a slash may end in.
#[rustfmt::skip]
pub const QUOTE_CURRENCIES: &[&str] = &[
    // Fiat.
    "AED", "ARS", "AUD", "BRL", "CAD", "CHF", "CNH", "CNY", "COP", "CZK", "DKK", "EUR", "GBP",
    "HKD", "HUF", "IDR", "ILS", "INR", "JPY", "KRW", "MXN", "NGN", "NOK", "NZD", "PLN", "RON",
    "RUB", "SEK", "SGD", "THB", "TRY", "UAH", "USD", "ZAR",
    // Stablecoins.
    "AEUR", "BIDR", "BKRW", "BUSD", "DAI", "EURC", "EURI", "FDUSD", "IDRT", "PYUSD", "RLUSD",
    "TUSD", "USD1", "USDC", "USDE", "USDG", "USDP", "USDT",
    // Coins.
    "BNB", "BTC", "DOGE", "ETH", "OKB", "SOL", "TRX", "XBT", "XRP",
];

/// A currency or coin by its canonical code: `usd` is `USD`, and `XBT` is `BTC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Currency(ArrayString<MAX_CODE_LEN>);

/// Text that is no currency code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is not a currency code such as USD", excerpt(.0))]
pub struct InvalidCurrency(String);

impl Currency {
    /// The code, in capitals.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_listed(self) -> bool {
        QUOTE_CURRENCIES.contains(&self.as_str())
    }
}

impl FromStr for Currency {
    type Err = InvalidCurrency;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let well_formed = text.len() >= 2 && text.bytes().all(|b| b.is_ascii_alphanumeric());
        match ArrayString::from(canonical_asset(&text.to_ascii_uppercase())) {
            Ok(code) if well_formed => Ok(Self(code)),
            _ => Err(InvalidCurrency(text.to_owned())),
        }
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

pub(super) fn canonical_asset(code: &str) -> &str {
    match code {
        "XBT" => "BTC",
        "XDG" => "DOGE",
        other => other,
    }
}
