//! Binance frames from 40 feeds into a book, with none lost: the graph of `tick-fan-in`, beside
//! the same job written by hand.

use std::sync::LazyLock;

use dataflow_ops::prelude::*;
use foldhash::HashMap;
use rust_decimal::Decimal;
use serde::Deserialize;
use smol_str::SmolStr;
use tick_fan_in::book::Book;
use tick_fan_in::feed::{Decoder, Format, Options, Venue};
use tick_fan_in::fx::{Conversion, Pricer};
use tick_fan_in::graph::{self, Delivery, Setup};
use tick_fan_in::market::UnixNanos;
use tick_fan_in::wire::FrameWriter;

use super::throughput;
use crate::tick::Tick;
use crate::{Contender, Scenario};

const FEEDS: u64 = 40;
const SYMBOLS: u64 = 25;

/// What each feed sends, over and over. Prices and sizes vary in length, as real ones do.
static RECORDINGS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let frame = |number: u64| {
        let noise = Tick::new(number).bid;
        let symbol = noise % SYMBOLS;
        let writer = FrameWriter::new(Venue::Binance, &format!("COIN{symbol}"), "USDT");
        let price = |cents| {
            Decimal::new(
                (7_u64.pow(symbol as u32 % 8) * 900 + cents) as i64,
                2 + symbol as u32 % 3,
            )
        };
        let size = |bits: u64| Decimal::new(1 + (bits >> (12 + bits % 16)) as i64, 3);
        let time = UnixNanos::new(1_723_161_491_000_000_000 + number * 1_000_000);
        let (bid, ask) = (
            (price(noise % 97), size(noise)),
            (price(97), size(noise / 3)),
        );
        let mut frame = String::new();
        writer.quote(
            &mut frame,
            bid,
            ask,
            time.expect("it is not zero"),
            5_123_126_032_712 + number,
        );
        frame
    };
    let recording = |feed| (feed * 1000..(feed + 1) * 1000).map(frame).collect();
    (0..FEEDS).map(recording).collect()
});

fn frames(feed: u64, items: u64) -> impl Iterator<Item = &'static str> {
    let recording = RECORDINGS[feed as usize].iter().map(String::as_str);
    recording.cycle().take((items / FEEDS) as usize)
}

fn checksum(book: impl Iterator<Item = ([Decimal; 4], u64)>) -> u64 {
    let digits = |number: &Decimal| number.mantissa() as u64;
    let entry = |(numbers, sequence): ([Decimal; 4], u64)| {
        numbers.iter().map(digits).sum::<u64>() ^ sequence
    };
    book.map(entry).sum()
}

async fn ours(items: u64) -> u64 {
    let feed = |feed| {
        let mut decoder = Decoder::new(Format::Binance, feed as u32, "feed", Options::default());
        from_iter(frames(feed, items)).filter_map(move |frame| {
            let pushed = decoder.push_frame(frame.as_bytes(), None);
            pushed
                .and_then(|_| decoder.next_tick())
                .expect("the feed is sound")
        })
    };
    let conversion = Conversion::new("USD".parse().expect("it is a currency"), None);
    let setup = Setup {
        delivery: Delivery::Lossless,
        pricer: Pricer {
            conversion,
            rates: None,
        },
        work: None,
        quotes_out: None,
        trades_out: None,
    };
    let book = Book::default();
    let running = graph::build((0..FEEDS).map(feed), book.clone(), setup).run();
    let outcome = running.expect("the graph starts").wait().await;
    outcome.expect("the graph completes");
    checksum(book.entries().into_iter().filter_map(|entry| {
        let quote = entry.quote();
        let (bid, ask) = (quote.bid?, quote.ask?);
        Some((
            [bid.price, bid.size?, ask.price, ask.size?],
            quote.stamp.sequence?,
        ))
    }))
}

#[derive(Deserialize)]
struct Frame<'a> {
    #[serde(borrow)]
    data: BookTicker<'a>,
}

#[derive(Deserialize)]
struct BookTicker<'a> {
    s: &'a str,
    u: u64,
    b: &'a str,
    #[serde(rename = "B")]
    bid_size: &'a str,
    a: &'a str,
    #[serde(rename = "A")]
    ask_size: &'a str,
}

async fn by_hand(items: u64) -> u64 {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(FEEDS as usize * 256);
    for (feed, sender) in (0..FEEDS).zip(vec![sender; FEEDS as usize]) {
        tokio::spawn(async move {
            for frame in frames(feed, items) {
                let Frame { data } = serde_json::from_str(frame).expect("the feed is sound");
                let numbers = [data.b, data.bid_size, data.a, data.ask_size];
                let numbers = numbers.map(|text| text.parse().expect("it is a number"));
                let quote = ((feed, SmolStr::new(data.s)), (numbers, data.u));
                sender.send(quote).await.expect("the book is there");
            }
        });
    }
    let (mut book, mut batch) = (HashMap::default(), Vec::new());
    while receiver.recv_many(&mut batch, 1024).await > 0 {
        book.extend(batch.drain(..));
    }
    checksum(book.into_values())
}

pub fn end_to_end() -> Scenario {
    let peers = vec![Contender::new("tokio, serde_json, rust_decimal", by_hand)];
    throughput("end_to_end", 2_000_000, Contender::ours(ours), peers)
}
