//! Trades into one-minute bars for each symbol, by the time of the trade and not of its arrival.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::time::{Tumbling, Window};

const MINUTES: Tumbling =
    Tumbling::new(Duration::from_secs(60)).with_lateness(Duration::from_secs(5));

/// Symbol, second, price and size, in the order of their arrival.
const TAPE: [(&str, u64, u32, u32); 9] = [
    ("BTC", 3, 100, 1),
    ("ETH", 10, 20, 5),
    ("BTC", 25, 104, 2),
    ("BTC", 58, 101, 1),
    ("BTC", 62, 102, 3),
    ("BTC", 57, 98, 4), // Out of order, but its minute is still open.
    ("ETH", 70, 21, 2),
    ("ETH", 40, 19, 9), // Too late: the first minute closed at 65 s.
    ("BTC", 95, 107, 1),
];

struct Trade {
    symbol: &'static str,
    time: Duration,
    price: u32,
    size: u32,
}

/// The open and the close keep their times, since trades arrive out of order.
struct Bar {
    open: (Duration, u32),
    high: u32,
    low: u32,
    close: (Duration, u32),
    volume: u32,
}

impl Bar {
    fn new(
        Trade {
            time, price, size, ..
        }: Trade,
    ) -> Self {
        Self {
            open: (time, price),
            high: price,
            low: price,
            close: (time, price),
            volume: size,
        }
    }

    fn add(
        &mut self,
        Trade {
            time, price, size, ..
        }: Trade,
    ) {
        if time < self.open.0 {
            self.open = (time, price);
        }
        if time >= self.close.0 {
            self.close = (time, price);
        }
        self.high = self.high.max(price);
        self.low = self.low.min(price);
        self.volume += size;
    }
}

fn line(window: Window<&str, Bar>) -> String {
    let (symbol, minute) = (window.key, window.span.start.as_secs() / 60);
    let Bar {
        open: (_, open),
        high,
        low,
        close: (_, close),
        volume,
    } = window.value;
    let note = if window.is_partial { " (partial)" } else { "" };
    format!("minute {minute} {symbol} o={open} h={high} l={low} c={close} v={volume}{note}")
}

/// A line for each bar, and the number of trades that came too late for theirs.
async fn bars() -> Result<(Vec<String>, u64), Error> {
    let lines = from_iter(TAPE)
        .map(|(symbol, second, price, size)| Trade {
            symbol,
            time: Duration::from_secs(second),
            price,
            size,
        })
        .tumbling_windows(
            capacity!(1000),
            Fail,
            MINUTES,
            |trade| (trade.symbol, trade.time),
            Bar::new,
            Bar::add,
        )
        .named("bars")
        .map(line);

    let mut graph = Graph::new();
    let lines = graph.sink("lines", lines.collect(capacity!(100)));
    let mut running = graph.run()?;
    running.wait().await?;
    let ledger = running.snapshot();
    let late = ledger
        .stage("bars")
        .map_or(0, |bars| bars.discarded[Reason::Expired]);
    Ok((lines.await?, late))
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let (lines, late) = bars().await?;
    println!("{}\nlate trades: {late}", lines.join("\n"));
    Ok(())
}

#[cfg(test)]
#[tokio::test]
async fn stragglers_count_towards_their_own_minute_until_it_closes() {
    let (lines, late) = bars().await.unwrap();
    let expected = [
        "minute 0 BTC o=100 h=104 l=98 c=101 v=8",
        "minute 0 ETH o=20 h=20 l=20 c=20 v=5",
        "minute 1 BTC o=102 h=107 l=102 c=107 v=4 (partial)",
        "minute 1 ETH o=21 h=21 l=21 c=21 v=2 (partial)",
    ];
    assert_eq!(lines, expected);
    assert_eq!(late, 1);
}
