use dataflow_ops::Refreshed;
use serde::Serialize;

use super::{Conversion, Rates, Unconverted};
use crate::market::{BookEntry, Quote};

/// Converts quotes at the last good rates. It never waits for a refresh.
#[derive(Clone, Debug)]
pub struct Pricer {
    /// What to convert to, and as of when.
    pub conversion: Conversion,
    /// Without rates, only quotes in the base currency get base prices.
    pub rates: Option<Refreshed<Rates>>,
}

/// A quote that has been through a [`Pricer`]. Serialises as its entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Priced {
    /// The quote, and its prices in the base currency.
    pub entry: BookEntry,
    /// Why it has no such prices, if so.
    #[serde(skip)]
    pub unconverted: Option<Unconverted>,
}

impl Pricer {
    /// Adds the base prices to `quote`, or the reason that there are none.
    pub fn price(&self, quote: Quote) -> Priced {
        let rates = self.rates.as_ref().map(Refreshed::get);
        let converted = self.conversion.convert(&quote, rates.as_deref());
        let base = converted.unwrap_or_default();
        Priced {
            entry: BookEntry { quote, base },
            unconverted: converted.err(),
        }
    }
}
