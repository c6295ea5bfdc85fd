use std::sync::Arc;

use serde::{Serialize, Serializer};
use smol_str::SmolStr;

use super::decimal::Plain;
use super::{Decimal, Listing, UnixNanos};

/// One event of a feed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tick {
    /// State: a newer one for the same listing makes it obsolete.
    Quote(Quote),
    /// A fact: nothing makes it obsolete.
    Trade(Trade),
}

impl Tick {
    /// What was quoted or traded.
    pub fn listing(&self) -> &Arc<Listing> {
        match self {
            Self::Quote(quote) => &quote.listing,
            Self::Trade(trade) => &trade.listing,
        }
    }

    /// When it happened.
    pub fn stamp(&self) -> Stamp {
        match self {
            Self::Quote(quote) => quote.stamp,
            Self::Trade(trade) => trade.stamp,
        }
    }
}

/// A tick's place in time and in its feed, as far as the feed tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Stamp {
    /// By the venue's clock.
    pub venue_time: Option<UnixNanos>,
    /// By the receiver's clock, which may run behind the venue's.
    pub receive_time: Option<UnixNanos>,
    /// The venue's sequence number or update id.
    pub sequence: Option<u64>,
}

impl Stamp {
    /// The venue's time, or else the receive time.
    pub fn time(&self) -> Option<UnixNanos> {
        self.venue_time.or(self.receive_time)
    }
}

/// The best price on one side of a market.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// As sent, be it zero or negative.
    pub price: Decimal,
    /// In the venue's unit, which for derivatives is often contracts.
    pub size: Option<Decimal>,
}

impl Level {
    /// A side without a price is empty, whatever its size says.
    pub(crate) fn of(price: Option<Decimal>, size: Option<Decimal>) -> Option<Self> {
        price.map(|price| Self { price, size })
    }
}

/// The whole top of a book. It never depends on an earlier quote, so any may be dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    /// What is quoted.
    pub listing: Arc<Listing>,
    /// `None` when nobody bids.
    pub bid: Option<Level>,
    /// `None` when nobody offers.
    pub ask: Option<Level>,
    /// Times and sequence number.
    pub stamp: Stamp,
}

impl Quote {
    /// Whether the bid is above the ask.
    pub fn is_crossed(&self) -> bool {
        self.bid
            .zip(self.ask)
            .is_some_and(|(bid, ask)| bid.price > ask.price)
    }

    /// Whether the bid equals the ask.
    pub fn is_locked(&self) -> bool {
        self.bid
            .zip(self.ask)
            .is_some_and(|(bid, ask)| bid.price == ask.price)
    }
}

/// The side of the order that took liquidity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// A buyer lifted the ask.
    Buy,
    /// A seller hit the bid.
    Sell,
}

impl Side {
    /// The counterparty's side.
    pub fn opposite(self) -> Self {
        match self {
            Self::Buy => Self::Sell,
            Self::Sell => Self::Buy,
        }
    }

    /// A spelling that is new to us costs the side, not the trade.
    pub(crate) fn recognise(text: &str) -> Option<Self> {
        let is_any = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        if is_any(["buy", "b"]) {
            Some(Self::Buy)
        } else {
            is_any(["sell", "s"]).then_some(Self::Sell)
        }
    }
}

/// One execution. Serialises as a flat object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Trade {
    /// What was traded.
    #[serde(flatten)]
    pub listing: Arc<Listing>,
    /// As sent.
    #[serde(serialize_with = "plain")]
    pub price: Decimal,
    /// In the venue's unit.
    #[serde(serialize_with = "plain")]
    pub size: Decimal,
    /// The taker's side, even where the venue reports the maker's.
    pub side: Option<Side>,
    /// The venue's trade id.
    pub id: Option<SmolStr>,
    /// Times and sequence number.
    #[serde(flatten)]
    pub stamp: Stamp,
}

fn plain<S: Serializer>(number: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
    Plain(*number).serialize(serializer)
}
