//! The venues' JSON frames.
//!
//! Each venue's file declares the fields it reads as [`Field`]s, which take a value of any type,
//! and gives them a meaning only once the channel is known. So one borrowed pass checks the whole
//! frame, no number becomes a float, and a new channel, field or value cannot break a feed.

mod array;
mod binance;
mod book_ticker;
mod bybit;
mod coinbase;
mod depth;
mod field;
mod json;
mod kraken;
mod okx;
mod top;

use std::sync::Arc;

use field::Field;
use top::{Channel, Top, Tops};

use super::error::Reject;
use super::listings::Key;
use super::sink::{Sink, trade_id};
use super::{Venue, framing};
use crate::market::{Listing, Quote, Side, Stamp, Trade, UnixNanos};

pub(super) struct VenueFeed {
    venue: Venue,
    tops: Tops,
}

impl VenueFeed {
    pub fn new(venue: Venue) -> Self {
        Self {
            venue,
            tops: Tops::default(),
        }
    }

    pub fn decode(
        &mut self,
        line: &[u8],
        received: Option<UnixNanos>,
        sink: &mut Sink,
    ) -> Result<(), Reject> {
        let Some(frame) = framing::unwrap(line)? else {
            return Ok(());
        };
        if depth::is_whole_depth_frame(self.venue, frame.json) {
            return Ok(());
        }
        let out = &mut Output {
            venue: self.venue.format().name(),
            received: frame.received.or(received),
            is_delta: false,
            tops: &mut self.tops,
            sink,
        };
        json::start_frame();
        let decoded = match self.venue {
            Venue::Binance => binance::decode(frame.json, out),
            Venue::Coinbase => coinbase::decode(frame.json, out),
            Venue::Kraken => kraken::decode(frame.json, out),
            Venue::Okx => okx::decode(frame.json, out),
            Venue::Bybit => bybit::decode(frame.json, out),
        };
        self.tops.end_frame(decoded.is_ok());
        decoded
    }
}

/// Whose message this is, and when the venue says it was.
#[derive(Clone, Copy)]
struct Origin<'a> {
    symbol: Field<'a>,
    time: Field<'a>,
    sequence: Field<'a>,
}

/// A trade, in a venue's own words.
struct Execution<'a> {
    price: Field<'a>,
    size: Field<'a>,
    taker: Option<Side>,
    id: Field<'a>,
}

/// Price and size of one side of a ticker.
type SideFields<'a> = [Field<'a>; 2];

/// Turns the fields of one frame into ticks.
struct Output<'a> {
    venue: &'static str,
    received: Option<UnixNanos>,
    /// Whether the message builds on earlier ones.
    is_delta: bool,
    tops: &'a mut Tops,
    sink: &'a mut Sink,
}

impl Output<'_> {
    fn resolve(&mut self, origin: Origin<'_>) -> Result<(Arc<Listing>, Stamp), Reject> {
        let stamp = self.stamp(origin.time.time()?, origin.sequence.whole());
        Ok((self.listing(&origin.symbol.string("symbol")?)?, stamp))
    }

    fn listing(&mut self, symbol: &str) -> Result<Arc<Listing>, Reject> {
        self.sink
            .listings
            .intern(Key::new(Some(self.venue), symbol))
    }

    fn stamp(&self, venue_time: Option<UnixNanos>, sequence: Option<u64>) -> Stamp {
        Stamp {
            venue_time,
            receive_time: self.received,
            sequence,
        }
    }

    fn trade(&mut self, origin: Origin<'_>, trade: Execution<'_>) -> Result<(), Reject> {
        let price = trade.price.required_decimal("price")?;
        let size = trade.size.required_decimal("size")?;
        let (listing, stamp) = self.resolve(origin)?;
        let id = trade_id(trade.id.scalar())?;
        self.sink.trade(Trade {
            listing,
            price,
            size,
            side: trade.taker,
            id,
            stamp,
        });
        Ok(())
    }

    /// Quotes what `change` makes of the channel's last top of book.
    fn update(
        &mut self,
        origin: Origin<'_>,
        channel: Channel,
        change: impl FnOnce(&mut Top) -> Result<(), Reject>,
    ) -> Result<(), Reject> {
        let (listing, stamp) = self.resolve(origin)?;
        let top = self.tops.edit(listing.id, channel);
        change(top)?;
        if !self.is_delta {
            top.mark_known();
        }
        self.sink.lacks_base |= !top.is_known();
        self.sink.quote(Quote {
            listing,
            bid: top.bid.level(),
            ask: top.ask.level(),
            stamp,
        });
        Ok(())
    }

    /// A ticker in which an absent field is unchanged. With all four absent, it is no quote.
    fn ticker(
        &mut self,
        origin: Origin<'_>,
        bid: SideFields<'_>,
        ask: SideFields<'_>,
    ) -> Result<(), Reject> {
        if bid.iter().chain(&ask).all(|field| field.is_absent()) {
            return Ok(());
        }
        self.update(origin, Channel::Ticker, |top| top.patch(bid, ask))
    }
}
