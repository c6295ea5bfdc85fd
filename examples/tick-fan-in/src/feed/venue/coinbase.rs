//! Coinbase Exchange (`ticker`, `match`) and Advanced Trade (`ticker`, `market_trades`).

use serde::Deserialize;

use super::json::{self, Objects};
use super::{Execution, Field, Origin, Output};
use crate::feed::error::Reject;
use crate::market::Side;

/// An Exchange message, an Advanced Trade envelope, or a ticker or trade inside one.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    product_id: Field<'a>,
    time: Field<'a>,
    sequence: Field<'a>,
    best_bid: Field<'a>,
    #[serde(alias = "best_bid_quantity")]
    best_bid_size: Field<'a>,
    best_ask: Field<'a>,
    #[serde(alias = "best_ask_quantity")]
    best_ask_size: Field<'a>,
    price: Field<'a>,
    size: Field<'a>,
    side: Field<'a>,
    trade_id: Field<'a>,
    // The envelope.
    channel: Field<'a>,
    timestamp: Field<'a>,
    sequence_num: Field<'a>,
    events: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    #[serde(rename = "tickers", alias = "trades")]
    messages: Objects<Message<'a>>,
}

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    json::for_each_object(frame, |message: &Message<'_>| {
        match (message.kind.bare(), message.channel.bare()) {
            ("ticker" | "ticker_batch", _) => message.quote(message, out),
            ("match" | "last_match", _) => message.trade(message, out),
            ("", "ticker" | "ticker_batch") => message.each_inner(|it| it.quote(message, out)),
            ("", "market_trades") => message.each_inner(|it| it.trade(message, out)),
            _ => Ok(()),
        }
    })
}

impl<'a> Message<'a> {
    fn each_inner(&self, mut each: impl FnMut(&Self) -> Result<(), Reject>) -> Result<(), Reject> {
        let events: Objects<Event<'a>> = self.events.present("events")?.parse()?;
        events.each(|event| event.messages.iter().try_for_each(&mut each))
    }

    fn origin(&self, envelope: &Self) -> Origin<'a> {
        Origin {
            symbol: self.product_id,
            time: self.time.or(envelope.timestamp),
            sequence: self.sequence.or(envelope.sequence_num),
        }
    }

    /// A ticker also names the trade that caused it, but that comes as a match of its own.
    fn quote(&self, envelope: &Self, out: &mut Output<'_>) -> Result<(), Reject> {
        let (bid, ask) = (
            [self.best_bid, self.best_bid_size],
            [self.best_ask, self.best_ask_size],
        );
        out.ticker(self.origin(envelope), bid, ask)
    }

    fn trade(&self, envelope: &Self, out: &mut Output<'_>) -> Result<(), Reject> {
        // Coinbase reports the maker's side.
        let taker = self.side.side().map(Side::opposite);
        let trade = Execution {
            price: self.price,
            size: self.size,
            taker,
            id: self.trade_id,
        };
        out.trade(self.origin(envelope), trade)
    }
}
