//! Writes frames as the venues send them, for generated feeds.

use std::fmt::{self, Write};

use crate::feed::Venue;
use crate::market::{Decimal, Side, UnixNanos};

/// A price and the size at it.
pub type PriceAndSize = (Decimal, Decimal);

/// Writes the frames of one pair on one venue.
///
/// A frame carries what the venue's own does and no more: Binance, OKX and Bybit cut the time to
/// milliseconds, and a Kraken quote has no sequence number.
#[derive(Clone, Debug)]
pub struct FrameWriter {
    venue: Venue,
    symbol: String,
    lowercase: String,
}

impl FrameWriter {
    /// `base` and `quote` are codes of letters and digits, such as `BTC` and `USD`.
    pub fn new(venue: Venue, base: &str, quote: &str) -> Self {
        let separator = match venue {
            Venue::Binance | Venue::Bybit => "",
            Venue::Coinbase | Venue::Okx => "-",
            Venue::Kraken => "/",
        };
        let symbol = format!("{base}{separator}{quote}");
        Self {
            venue,
            lowercase: symbol.to_lowercase(),
            symbol,
        }
    }

    /// The pair as the venue spells it.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// Appends a top-of-book frame, with no line end.
    pub fn quote(
        &self,
        out: &mut String,
        (bid, bid_size): PriceAndSize,
        (ask, ask_size): PriceAndSize,
        time: UnixNanos,
        sequence: u64,
    ) {
        let Self {
            symbol, lowercase, ..
        } = self;
        let ms = milliseconds(time);
        infallible(match self.venue {
            Venue::Binance => write!(
                out,
                r#"{{"stream":"{lowercase}@bookTicker","data":{{"e":"bookTicker","u":{sequence},"s":"{symbol}","b":"{bid}","B":"{bid_size}","a":"{ask}","A":"{ask_size}","T":{ms},"E":{ms}}}}}"#
            ),
            Venue::Coinbase => write!(
                out,
                r#"{{"type":"ticker","sequence":{sequence},"product_id":"{symbol}","best_bid":"{bid}","best_bid_size":"{bid_size}","best_ask":"{ask}","best_ask_size":"{ask_size}","time":"{time}"}}"#
            ),
            Venue::Kraken => write!(
                out,
                r#"{{"channel":"ticker","type":"update","data":[{{"symbol":"{symbol}","bid":{bid},"bid_qty":{bid_size},"ask":{ask},"ask_qty":{ask_size},"timestamp":"{time}"}}]}}"#
            ),
            Venue::Okx => write!(
                out,
                r#"{{"arg":{{"channel":"bbo-tbt","instId":"{symbol}"}},"data":[{{"asks":[["{ask}","{ask_size}","0","1"]],"bids":[["{bid}","{bid_size}","0","1"]],"ts":"{ms}","seqId":{sequence}}}]}}"#
            ),
            Venue::Bybit => write!(
                out,
                r#"{{"topic":"orderbook.1.{symbol}","type":"snapshot","ts":{ms},"data":{{"s":"{symbol}","b":[["{bid}","{bid_size}"]],"a":[["{ask}","{ask_size}"]],"u":{sequence},"seq":{sequence}}},"cts":{ms}}}"#
            ),
        });
    }

    /// Appends a frame of one trade, with no line end. `taker` is the aggressor's side.
    pub fn trade(
        &self,
        out: &mut String,
        (price, size): PriceAndSize,
        taker: Side,
        time: UnixNanos,
        id: u64,
    ) {
        let Self {
            symbol, lowercase, ..
        } = self;
        let ms = milliseconds(time);
        let (side, capitalised, maker) = match taker {
            Side::Buy => ("buy", "Buy", "sell"),
            Side::Sell => ("sell", "Sell", "buy"),
        };
        let buyer_is_maker = taker == Side::Sell;
        infallible(match self.venue {
            Venue::Binance => write!(
                out,
                r#"{{"stream":"{lowercase}@trade","data":{{"e":"trade","E":{ms},"s":"{symbol}","t":{id},"p":"{price}","q":"{size}","T":{ms},"m":{buyer_is_maker}}}}}"#
            ),
            Venue::Coinbase => write!(
                out,
                r#"{{"type":"match","trade_id":{id},"side":"{maker}","size":"{size}","price":"{price}","product_id":"{symbol}","time":"{time}"}}"#
            ),
            Venue::Kraken => write!(
                out,
                r#"{{"channel":"trade","type":"update","data":[{{"symbol":"{symbol}","side":"{side}","price":{price},"qty":{size},"ord_type":"market","trade_id":{id},"timestamp":"{time}"}}]}}"#
            ),
            Venue::Okx => write!(
                out,
                r#"{{"arg":{{"channel":"trades","instId":"{symbol}"}},"data":[{{"instId":"{symbol}","tradeId":"{id}","px":"{price}","sz":"{size}","side":"{side}","ts":"{ms}"}}]}}"#
            ),
            Venue::Bybit => write!(
                out,
                r#"{{"topic":"publicTrade.{symbol}","type":"snapshot","ts":{ms},"data":[{{"T":{ms},"s":"{symbol}","S":"{capitalised}","v":"{size}","p":"{price}","i":"{id}"}}]}}"#
            ),
        });
    }
}

fn milliseconds(time: UnixNanos) -> u64 {
    time.get() / 1_000_000
}

fn infallible(written: fmt::Result) {
    written.expect("a String takes any write");
}
