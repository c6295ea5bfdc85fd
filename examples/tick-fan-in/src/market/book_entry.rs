use serde::{Serialize, Serializer};

use super::decimal::Plain;
use super::{Decimal, Listing, Quote, Stamp};

/// A quote's prices in the base currency. The default, for a quote with no rate, has neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BasePrices {
    /// The converted bid.
    pub bid: Option<Decimal>,
    /// The converted ask.
    pub ask: Option<Decimal>,
}

/// A quote as it is delivered. Serialises as a flat object with decimals in strings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BookEntry {
    /// The quote as sent.
    pub quote: Quote,
    /// `bid_base` and `ask_base` in JSON.
    pub base: BasePrices,
}

#[derive(Serialize)]
struct Flat<'a> {
    #[serde(flatten)]
    listing: &'a Listing,
    bid: Option<Plain>,
    bid_size: Option<Plain>,
    ask: Option<Plain>,
    ask_size: Option<Plain>,
    bid_base: Option<Plain>,
    ask_base: Option<Plain>,
    crossed: bool,
    locked: bool,
    #[serde(flatten)]
    stamp: Stamp,
}

impl Serialize for BookEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { quote, base } = self;
        let flat = Flat {
            listing: &quote.listing,
            bid: quote.bid.map(|level| Plain(level.price)),
            bid_size: quote.bid.and_then(|level| level.size).map(Plain),
            ask: quote.ask.map(|level| Plain(level.price)),
            ask_size: quote.ask.and_then(|level| level.size).map(Plain),
            bid_base: base.bid.map(Plain),
            ask_base: base.ask.map(Plain),
            crossed: quote.is_crossed(),
            locked: quote.is_locked(),
            stamp: quote.stamp,
        };
        flat.serialize(serializer)
    }
}
