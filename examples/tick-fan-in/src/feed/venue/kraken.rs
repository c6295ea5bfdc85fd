//! Kraken spot: v1 arrays (`ticker`, `spread`, `trade`) and v2 objects (`ticker`, `trade`).

use serde::Deserialize;

use super::json::{self, Objects, Tuple, Tuples};
use super::{Execution, Field, Origin, Output};
use crate::feed::error::Reject;

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    if frame.starts_with('[') {
        v1(&json::parse(frame)?, out)
    } else {
        v2(&json::parse(frame)?, out)
    }
}

/// Each side is `[price, whole lots, size]`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct V1Ticker<'a> {
    b: Tuple<'a>,
    a: Tuple<'a>,
}

/// `[channel id, payload, channel, pair]`: the payload comes before what says how to read it.
fn v1(frame: &Tuple<'_>, out: &mut Output<'_>) -> Result<(), Reject> {
    let payload = frame.at(1);
    let origin = |time| Origin {
        symbol: frame.at(3),
        time,
        sequence: Field::ABSENT,
    };
    match frame.at(2).bare() {
        "ticker" => {
            let V1Ticker { b, a } = payload.parse()?;
            out.ticker(
                origin(Field::ABSENT),
                [b.at(0), b.at(2)],
                [a.at(0), a.at(2)],
            )
        }
        "spread" => {
            let spread: Tuple<'_> = payload.parse()?;
            let [bid, ask, time, bid_size, ask_size] = std::array::from_fn(|i| spread.at(i));
            out.ticker(
                origin(time),
                [bid, bid_size],
                [ask.present("ask")?, ask_size],
            )
        }
        "trade" => payload.parse::<Tuples<'_>>()?.iter().try_for_each(|trade| {
            let [price, size, time, side] = std::array::from_fn(|i| trade.at(i));
            out.trade(
                origin(time),
                Execution {
                    price,
                    size,
                    taker: side.side(),
                    id: Field::ABSENT,
                },
            )
        }),
        _ => Ok(()),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct V2Frame<'a> {
    channel: Field<'a>,
    data: Objects<V2Item<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct V2Item<'a> {
    symbol: Field<'a>,
    timestamp: Field<'a>,
    bid: Field<'a>,
    bid_qty: Field<'a>,
    ask: Field<'a>,
    ask_qty: Field<'a>,
    price: Field<'a>,
    qty: Field<'a>,
    side: Field<'a>,
    trade_id: Field<'a>,
}

impl<'a> V2Item<'a> {
    fn origin(&self) -> Origin<'a> {
        Origin {
            symbol: self.symbol,
            time: self.timestamp,
            sequence: Field::ABSENT,
        }
    }
}

fn v2(frame: &V2Frame<'_>, out: &mut Output<'_>) -> Result<(), Reject> {
    match frame.channel.bare() {
        "ticker" => frame
            .data
            .each(|it| out.ticker(it.origin(), [it.bid, it.bid_qty], [it.ask, it.ask_qty])),
        "trade" => frame.data.each(|it| {
            let taker = it.side.side();
            out.trade(
                it.origin(),
                Execution {
                    price: it.price,
                    size: it.qty,
                    taker,
                    id: it.trade_id,
                },
            )
        }),
        _ => Ok(()),
    }
}
