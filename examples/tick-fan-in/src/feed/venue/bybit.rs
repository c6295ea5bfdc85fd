//! Bybit v5: `orderbook.1`, `tickers` and `publicTrade`.

use serde::Deserialize;

use super::array::Levels;
use super::json::{self, Objects};
use super::top::Best;
use super::{Channel, Execution, Field, Origin, Output};
use crate::feed::error::Reject;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Frame<'a> {
    topic: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    #[serde(rename = "ts")]
    sent_time: Field<'a>,
    #[serde(rename = "cts")]
    engine_time: Field<'a>,
    #[serde(rename = "cs")]
    sequence: Field<'a>,
    data: Objects<Item<'a>>,
}

/// The aliases are those of option tickers.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Item<'a> {
    s: Field<'a>,
    symbol: Field<'a>,
    seq: Field<'a>,
    #[serde(rename = "u")]
    update_id: Field<'a>,
    #[serde(rename = "b")]
    bids: Levels<'a>,
    #[serde(rename = "a")]
    asks: Levels<'a>,
    #[serde(rename = "bid1Price", alias = "bidPrice")]
    bid: Field<'a>,
    #[serde(rename = "bid1Size", alias = "bidSize")]
    bid_size: Field<'a>,
    #[serde(rename = "ask1Price", alias = "askPrice")]
    ask: Field<'a>,
    #[serde(rename = "ask1Size", alias = "askSize")]
    ask_size: Field<'a>,
    #[serde(rename = "T")]
    trade_time: Field<'a>,
    #[serde(rename = "p")]
    price: Field<'a>,
    #[serde(rename = "v")]
    size: Field<'a>,
    #[serde(rename = "S")]
    side: Field<'a>,
    #[serde(rename = "i")]
    trade_id: Field<'a>,
}

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    json::for_each_object(frame, |frame: &Frame<'_>| {
        out.is_delta = frame.kind.bare() != "snapshot";
        match frame
            .topic
            .bare()
            .rsplit_once('.')
            .map(|(channel, _symbol)| channel)
        {
            Some("orderbook.1") => frame.data.each(|item| frame.book(item, out)),
            Some("tickers") => frame.data.each(|item| frame.ticker(item, out)),
            Some("publicTrade") => frame.data.each(|item| frame.trade(item, out)),
            _ => Ok(()),
        }
    })
}

impl<'a> Frame<'a> {
    fn origin(&self, item: &Item<'a>) -> Origin<'a> {
        Origin {
            symbol: item.s.or(item.symbol),
            time: item.trade_time.or(self.engine_time).or(self.sent_time),
            sequence: item.seq.or(self.sequence).or(item.update_id),
        }
    }

    fn book(&self, item: &Item<'a>, out: &mut Output<'_>) -> Result<(), Reject> {
        let change = if out.is_delta {
            Best::apply
        } else {
            Best::replace
        };
        out.update(self.origin(item), Channel::Book, |top| {
            change(&mut top.bid, &item.bids)?;
            change(&mut top.ask, &item.asks)
        })
    }

    /// Spot tickers have no quote, and many deltas are about funding or volume alone.
    fn ticker(&self, item: &Item<'a>, out: &mut Output<'_>) -> Result<(), Reject> {
        out.ticker(
            self.origin(item),
            [item.bid, item.bid_size],
            [item.ask, item.ask_size],
        )
    }

    fn trade(&self, item: &Item<'a>, out: &mut Output<'_>) -> Result<(), Reject> {
        let &Item {
            price,
            size,
            side,
            trade_id,
            ..
        } = item;
        out.trade(
            self.origin(item),
            Execution {
                price,
                size,
                taker: side.side(),
                id: trade_id,
            },
        )
    }
}
