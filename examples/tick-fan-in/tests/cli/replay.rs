use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

fn counting_to(last: u64) -> String {
    let numbers: Vec<_> = (1..=last).map(|n| n.to_string()).collect();
    numbers.join(" ")
}

#[test]
fn the_report_has_the_feeds_the_book_and_the_edges() {
    let lines = quote("BTCUSD", 5) + &trade(7) + "{\"result\":null,\"id\":1}\n{\"u\":\n";
    let folder = Folder::new().with("us.log", lines + &quote("BTCUSD", 8));
    let run = folder.run("replay binance=us.log --json");
    let report = run.report();

    let feed = json!({"name": "us.log", "quotes": 2, "trades": 1, "skipped": 1, "malformed": 1});
    assert_eq!(report["feeds"], json!([feed]));
    let entry = json!({
        "feed": "us.log", "venue": "binance", "symbol": "BTCUSD", "instrument": "BTC/USD",
        "currency": "USD", "bid": "8", "bid_size": "1", "ask": "9", "ask_size": "2",
        "bid_base": "8", "ask_base": "9", "crossed": false, "locked": false,
        "venue_time": null, "receive_time": null, "sequence": 8,
    });
    assert_eq!(report["book"], json!([entry]));
    assert_eq!(edge(&report, "latest")["capacity"], 65_536);
    assert_eq!(edge(&report, "latest")["offered"], 2);
    assert_eq!(edge(&report, "trades")["delivered"], 1);
    assert_eq!(report["ending"], "completed");
    assert_mentions(&run.stderr, "malformed: us.log:4: ");
}

#[test]
fn people_get_tables() {
    let folder = Folder::new().with("a.csv", "symbol,bid,ask\nEURUSD,1.25,1.2\n");
    let run = folder.run("replay csv=a.csv");
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    let words = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_mentions(
        &words,
        "a.csv - EURUSD EUR/USD - 1.25 1.2 - 1.25 1.2 crossed",
    );
    assert_mentions(&words, "latest 65,536 1 1 1 0 -");
}

#[test]
fn a_slow_book_loses_no_final_price_and_no_trade() {
    let busy: String = (1..=2000).map(|n| quote("ETHEUR", n) + &trade(n)).collect();
    let folder = Folder::new().with("a.log", quote("SOLEUR", 9) + &busy);
    let report = folder.report("replay binance=a.log --consumer-delay 50ms --out q --trades-out t");

    assert_eq!(column(list(&report["book"]), "bid"), "9 2000");
    assert!(number(&edge(&report, "latest")["discarded"]["superseded"]) > 0);
    assert_eq!(column(&folder.json_lines("t"), "price"), counting_to(2000));
    let delivered = folder.json_lines("q");
    assert_eq!(edge(&report, "latest")["delivered"], delivered.len());
    assert_eq!(delivered.last(), list(&report["book"]).last());
}

#[test]
fn lossless_delivers_every_quote_in_order() {
    let folder = Folder::new().with("a.log", quotes(3000));
    for delay in ["0s", "20us"] {
        let command = format!("replay binance=a.log --lossless --out q --consumer-delay {delay}");
        let report = folder.report(&command);
        assert_eq!(edge(&report, "latest")["discarded"], json!({}));
        assert_eq!(column(&folder.json_lines("q"), "bid"), counting_to(3000));
    }
}

#[test]
fn repeat_plays_a_feed_again_into_the_same_entries() {
    let folder = Folder::new().with("a.csv", "symbol,bid,ask\nEURUSD,1,3\nEURUSD,2,3");
    let report = folder.report("replay csv=a.csv --repeat 3 --lossless --out q");
    assert_eq!(column(&folder.json_lines("q"), "bid"), "1 2 1 2 1 2");
    assert_eq!(column(list(&report["book"]), "bid"), "2");
    assert_eq!(report["feeds"][0]["malformed"], 0);
}

/// The bounds are floors, which no machine is too slow for.
#[test]
fn speed_and_consumer_delay_hold_a_run_back() {
    let lines = format!(
        "1700000000: {}1700000600: {}",
        quotes(1),
        quote("ETHEUR", 2)
    );
    let folder = Folder::new().with("a.log", lines);
    for option in ["--speed 4000", "--lossless --consumer-delay 75ms"] {
        let started = Instant::now();
        let report = folder.report(&format!("replay binance=a.log --repeat 2 {option}"));
        assert!(started.elapsed() >= Duration::from_millis(300), "{option}");
        assert_eq!(report["feeds"][0]["quotes"], 4);
    }
}

#[test]
fn options_reach_the_csv_reader() {
    let folder = Folder::new()
        .with("a.csv", "date,bid,ask\n01/02/2024,\"1,234\",\"1,235\"\n")
        .with("known.csv", "symbol,instrument\nHNTUSD,HNT/USD\n");
    let report = folder.report(
        "replay csv=a.csv --symbol HNTUSD --instruments known.csv \
         --date-order day-first --decimal-mark comma",
    );
    let entry = &report["book"][0];
    assert_eq!(entry["instrument"], "HNT/USD");
    assert_eq!(entry["bid"], "1.234");
    assert_eq!(entry["venue_time"], "2024-02-01T00:00:00Z");
}
