//! Binance spot, futures and options: `bookTicker`, `trade` and `aggTrade`.

use serde::Deserialize;

use super::book_ticker::BookTicker;
use super::json::{self, Objects};
use super::{Execution, Field, Origin, Output};
use crate::feed::error::Reject;
use crate::market::{Level, Quote, Side, UnixNanos};

/// The names are those of a `bookTicker` or a trade. Other events give the letters other meanings.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    #[serde(rename = "e")]
    kind: Field<'a>,
    #[serde(rename = "s")]
    symbol: Field<'a>,
    #[serde(rename = "u")]
    update_id: Field<'a>,
    #[serde(rename = "T")]
    engine_time: Field<'a>,
    #[serde(rename = "E")]
    event_time: Field<'a>,
    #[serde(rename = "b")]
    bid: Field<'a>,
    #[serde(rename = "B")]
    bid_size: Field<'a>,
    #[serde(rename = "a")]
    ask_or_aggregate_id: Field<'a>,
    #[serde(rename = "A")]
    ask_size: Field<'a>,
    #[serde(rename = "p")]
    price: Field<'a>,
    #[serde(rename = "q")]
    size: Field<'a>,
    #[serde(rename = "t")]
    trade_id: Field<'a>,
    #[serde(rename = "m")]
    buyer_is_maker: Field<'a>,
    /// Set if this is the wrapper of a combined stream.
    data: Field<'a>,
}

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    if let Some(quote) = BookTicker::scan(frame).and_then(|it| quote(&it, out)) {
        out.sink.quote(quote);
        return Ok(());
    }
    let frame = strip_wrapper(frame).unwrap_or(frame);
    json::for_each_object(frame, |event: &Event<'_>| {
        if event.data.is_absent() || !event.kind.is_absent() {
            return event.decode(out);
        }
        event
            .data
            .parse::<Objects<Event<'_>>>()?
            .iter()
            .try_for_each(|it| it.decode(out))
    })
}

/// The event in `{"stream":"NAME","data":{...}}`, if nothing else is in there.
fn strip_wrapper(frame: &str) -> Option<&str> {
    let named = frame.strip_prefix(r#"{"stream":""#)?;
    let is_special = |byte| matches!(byte, b'"' | b'\\' | ..b' ');
    let unnamed = &named[named.bytes().position(is_special)?..];
    let event = unnamed.strip_prefix(r#"","data":"#)?.strip_suffix('}')?;
    // Its first closing brace must be its last byte, or the wrapper may go on after the event.
    let is_flat = memchr::memchr(b'}', event.as_bytes())? == event.len() - 1;
    (is_flat && event.starts_with('{')).then_some(event)
}

/// `None` if something is amiss, which the general path then puts into words.
#[inline]
fn quote(ticker: &BookTicker<'_>, out: &mut Output<'_>) -> Option<Quote> {
    let venue_time = match ticker.time {
        Some(count) => Some(UnixNanos::from_unix(count)?),
        None => None,
    };
    Some(Quote {
        listing: out.listing(ticker.symbol).ok()?,
        bid: Some(ticker.bid),
        ask: Some(ticker.ask),
        stamp: out.stamp(venue_time, Some(ticker.update_id)),
    })
}

impl<'a> Event<'a> {
    fn decode(&self, out: &mut Output<'_>) -> Result<(), Reject> {
        match self.kind.bare() {
            "bookTicker" => self.quote(out),
            // On spot, a bookTicker does not say what it is.
            "" if !self.symbol.or(self.update_id).is_absent()
                && !self.bid.or(self.ask_or_aggregate_id).is_absent() =>
            {
                self.quote(out)
            }
            "trade" => self.trade(self.trade_id, out),
            "aggTrade" => self.trade(self.ask_or_aggregate_id, out),
            _ => Ok(()),
        }
    }

    fn origin(&self) -> Origin<'a> {
        let time = self.engine_time.or(self.event_time);
        Origin {
            symbol: self.symbol,
            time,
            sequence: self.update_id,
        }
    }

    /// Binance sends no deltas, so there is no state to keep.
    fn quote(&self, out: &mut Output<'_>) -> Result<(), Reject> {
        let bid = Level::of(
            self.bid.present("bid")?.decimal()?,
            self.bid_size.decimal()?,
        );
        let ask = self.ask_or_aggregate_id.present("ask")?;
        let ask = Level::of(ask.decimal()?, self.ask_size.decimal()?);
        let (listing, stamp) = out.resolve(self.origin())?;
        out.sink.quote(Quote {
            listing,
            bid,
            ask,
            stamp,
        });
        Ok(())
    }

    fn trade(&self, id: Field<'_>, out: &mut Output<'_>) -> Result<(), Reject> {
        let taker = match self.buyer_is_maker.bare() {
            "true" => Some(Side::Sell),
            "false" => Some(Side::Buy),
            _ => None,
        };
        out.trade(
            self.origin(),
            Execution {
                price: self.price,
                size: self.size,
                taker,
                id,
            },
        )
    }
}
