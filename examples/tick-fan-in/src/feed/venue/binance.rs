//! Binance spot, futures and options: `bookTicker`, `trade` and `aggTrade`.

use serde::Deserialize;

use super::json::{self, Objects};
use super::{Execution, Field, Origin, Output};
use crate::feed::error::Reject;
use crate::market::{Level, Quote, Side};

/// The wrapper of a combined stream.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Combined<'a> {
    data: Objects<Event<'a>>,
}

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
    /// Set if this is really a wrapper, whose keys a recorder has reordered or spaced out.
    data: Field<'a>,
}

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    if frame.starts_with(r#"{"stream":"#) {
        return json::parse::<Combined<'_>>(frame)?
            .data
            .iter()
            .try_for_each(|it| it.decode(out));
    }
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
