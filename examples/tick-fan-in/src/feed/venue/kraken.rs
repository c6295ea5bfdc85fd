//! Kraken spot: v1 arrays (`ticker`, `spread`, `trade`) and v2 objects (`ticker`, `trade`).

use serde::Deserialize;

use super::array::{List, Tuple};
use super::json::{self, Objects};
use super::{Execution, Field, Origin, Output};
use crate::feed::error::Reject;

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    if frame.starts_with('[') {
        v1(json::parse(frame)?, out)
    } else {
        v2(&json::parse(frame)?, out)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct V1Ticker<'a> {
    b: Tuple<'a, 3>,
    a: Tuple<'a, 3>,
}

/// The payload comes before the channel, which says how to read it.
fn v1(frame: Tuple<'_, 4>, out: &mut Output<'_>) -> Result<(), Reject> {
    let Tuple([_channel_id, payload, channel, symbol]) = frame;
    let origin = |time| Origin {
        symbol,
        time,
        sequence: Field::ABSENT,
    };
    match channel.bare() {
        "ticker" => {
            let V1Ticker { b, a } = payload.parse()?;
            let [bid, ask] = [b, a].map(|Tuple([price, _lots, size])| [price, size]);
            out.ticker(origin(Field::ABSENT), bid, ask)
        }
        "spread" => {
            let Tuple([bid, ask, time, bid_size, ask_size]) = payload.parse()?;
            out.ticker(
                origin(time),
                [bid, bid_size],
                [ask.present("ask")?, ask_size],
            )
        }
        "trade" => payload
            .parse::<List<_>>()?
            .0
            .into_iter()
            .try_for_each(|trade| {
                let Tuple([price, size, time, side]) = trade;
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
