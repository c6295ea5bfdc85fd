//! OKX v5: `tickers`, `bbo-tbt`, `trades` and `trades-all`.

use serde::Deserialize;

use super::array::Levels;
use super::json::{self, Objects};
use super::{Channel, Execution, Field, Origin, Output};
use crate::feed::error::Reject;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Frame<'a> {
    arg: Objects<Subscription<'a>>,
    data: Objects<Item<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Subscription<'a> {
    channel: Field<'a>,
    inst_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Item<'a> {
    inst_id: Field<'a>,
    ts: Field<'a>,
    seq_id: Field<'a>,
    bid_px: Field<'a>,
    bid_sz: Field<'a>,
    ask_px: Field<'a>,
    ask_sz: Field<'a>,
    bids: Levels<'a>,
    asks: Levels<'a>,
    px: Field<'a>,
    sz: Field<'a>,
    side: Field<'a>,
    trade_id: Field<'a>,
}

pub(super) fn decode(frame: &str, out: &mut Output<'_>) -> Result<(), Reject> {
    json::for_each_object(frame, |Frame { arg, data }: &Frame<'_>| {
        match arg.iter().next() {
            // An acknowledgement names the channel too, but has no data.
            Some(subscription) if !data.is_absent() => subscription.decode(data, out),
            _ => Ok(()),
        }
    })
}

impl<'a> Subscription<'a> {
    fn decode(&self, data: &Objects<Item<'a>>, out: &mut Output<'_>) -> Result<(), Reject> {
        let origin = |it: &Item<'a>| Origin {
            symbol: it.inst_id.or(self.inst_id),
            time: it.ts,
            sequence: it.seq_id,
        };
        match self.channel.bare() {
            "tickers" => data
                .each(|it| out.ticker(origin(it), [it.bid_px, it.bid_sz], [it.ask_px, it.ask_sz])),
            "bbo-tbt" => data.each(|it| {
                out.update(origin(it), Channel::Book, |top| {
                    top.bid.replace(&it.bids)?;
                    top.ask.replace(&it.asks)
                })
            }),
            "trades" | "trades-all" | "option-trades" => data.each(|it| {
                let taker = it.side.side();
                out.trade(
                    origin(it),
                    Execution {
                        price: it.px,
                        size: it.sz,
                        taker,
                        id: it.trade_id,
                    },
                )
            }),
            _ => Ok(()),
        }
    }
}
