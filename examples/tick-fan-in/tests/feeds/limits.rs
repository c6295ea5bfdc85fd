//! Input that is built to cost far more than its size.

use tick_fan_in::feed::Format::{Binance, Bybit, Csv, Dbn};
use tick_fan_in::fx::Rates;
use tick_fan_in::market::Decimal;
use tick_fan_in::table::Notation;

use crate::support::{BOOK_TICKER, Scratch, assert_mentions, failure, read, read_lines};

#[test]
fn a_long_run_of_zeros_needs_no_stack() {
    let zeros = "0".repeat(1 << 20);
    let frame = BOOK_TICKER.replace("10.5", &format!("{zeros}10.5{zeros}"));
    let row = format!("symbol,bid,ask\nA,{zeros}10.5,11");
    for run in [read(Binance, frame), read(Csv, row)] {
        assert_eq!(run.quote(0).bid.unwrap().price, Decimal::new(105, 1));
    }
}

#[test]
fn the_limit_on_items_is_for_a_whole_frame() {
    let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
    let ticker = r#"{"topic":"tickers.A","data":{"symbol":"A","bid1Price":"1"}}"#;
    let batches = list(&format!(r#"{{"data":{}}}"#, list("{}", 300)), 300);
    let levels = format!(
        r#"{{"data":{}}}"#,
        list(&format!(r#"{{"b":{}}}"#, list("0", 300)), 300)
    );
    let largest = format!(r#"{{"data":{}}}"#, list("{}", 65_536));
    let run = read_lines(Bybit, &[&batches, &levels, &largest, &largest, ticker]);
    assert_eq!(run.tally(), [1, 0, 2, 2]);
    for sample in &run.samples {
        assert_mentions(sample, "more than 65,536 items");
    }
}

#[test]
fn a_trade_id_is_no_longer_than_a_name() {
    let ids = [128, 129].map(|length| "7".repeat(length));
    let frames = ids
        .each_ref()
        .map(|id| format!(r#"{{"e":"trade","s":"A","p":1,"q":1,"t":"{id}"}}"#));
    let rows = format!("symbol,price,size,id\nA,1,1,{}", ids.join("\nA,1,1,"));
    for run in [read(Binance, frames.join("\n")), read(Csv, rows)] {
        assert_eq!((run.counts.trades, run.counts.malformed), (1, 1));
        assert_mentions(&run.samples[0], "is longer than 128 bytes");
    }
}

#[test]
fn dbn_metadata_costs_what_has_come_and_not_what_it_claims() {
    let claim = [*b"DBN\x03", (1_u32 << 30).to_le_bytes()].concat();
    let allocated = allocation_counter::measure(|| {
        assert_mentions(failure(Dbn, &claim), "the file is truncated");
    });
    assert!(allocated.bytes_max < 1 << 20, "{allocated:?}");
}

#[test]
fn blank_rates_count_towards_a_limit() {
    let codes = ('A'..='J').flat_map(|letter| (0..100).map(move |n| format!(",{letter}{n:02}")));
    let row = format!("2024-01-02,1.5{}\n", ",".repeat(1000));
    let table = format!(
        "Date,USD{}\n{}",
        codes.collect::<String>(),
        row.repeat(2000)
    );
    let file = Scratch::new("rates.csv", table);
    let error = Rates::load(&file.path, Notation::default());
    assert_mentions(error.unwrap_err(), "more than 2,000,000 rates");
}
