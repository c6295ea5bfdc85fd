use serde_json::{Value, json};

use crate::support::*;

const RATES: &str = "Date,USD,GBP,\n2024-01-09,1.5,0.5,\n2024-01-02,1.25,0.5,\n";
const QUOTES: &str = "time,symbol,bid,ask
2024-01-03,ETH/EUR,100,101
2024-01-03,ETH/USD,100,101
2024-01-03,ETH/USDT,100,101
2024-03-01,SOL/EUR,100,101
2024-01-03,HNTUSD,100,101
";

fn convert(options: &str) -> Value {
    let folder = Folder::new().with("fx.csv", RATES).with("a.csv", QUOTES);
    folder.report(&format!("replay csv=a.csv {options}"))
}

#[test]
fn the_report_says_what_is_unconverted_and_why() {
    let report = convert("--fx fx.csv");
    assert_eq!(column(list(&report["book"]), "bid_base"), "125 100 - - -");
    let fx = &report["fx"];
    assert_eq!(
        (number(&fx["converted"]), number(&fx["unconverted"])),
        (2, 3)
    );
    let reasons = json!({
        "no rate for USDT": 1,
        "no rates on the quote's date or in the 7 days before (see --fx-date)": 1,
        "the symbol does not show its currency (see --instruments)": 1,
    });
    assert_eq!(fx["reasons"], reasons);
}

#[test]
fn options_choose_the_rates() {
    for (options, bids) in [
        ("", "- 100 - - -"),
        ("--fx fx.csv --base gbp", "50 40 - - -"),
        ("--fx fx.csv --fx-date 2024-01-10", "150 100 - 150 -"),
    ] {
        assert_eq!(column(list(&convert(options)["book"]), "bid_base"), bids);
    }
}

/// Opening a named pipe waits for its reader, which shows the test when a refresh has begun.
#[cfg(target_os = "linux")]
#[test]
fn a_refresh_is_used_if_it_is_good_and_never_waited_for() {
    use std::fs;
    use std::io::Write;

    use rustix::fs::{CWD, Mode, mkfifoat};

    let folder = Folder::new().with("fx.csv", RATES);
    let mut process = folder.start("replay binance=- --fx fx.csv --fx-refresh 1ms --out q --json");
    let mut sent = 0;
    let mut send_quote = || {
        process.send(&quote("ETHEUR", 100));
        sent += 1;
        folder.await_lines("q", sent);
    };
    let await_refresh = || {
        mkfifoat(CWD, folder.path("next"), Mode::RWXU).unwrap();
        fs::rename(folder.path("next"), folder.path("fx.csv")).unwrap();
        let pipe = fs::File::options().write(true).open(folder.path("fx.csv"));
        fs::remove_file(folder.path("fx.csv")).unwrap();
        pipe.unwrap()
    };

    send_quote();
    let mut refresh = await_refresh();
    for table in ["Date,USD\n2024-01-10,2\n", "Date,USD\n2024-01-11,oops\n"] {
        refresh.write_all(table.as_bytes()).unwrap();
        drop(refresh);
        refresh = await_refresh();
        send_quote();
    }

    let rates = &process.finish().report()["fx"]["rates"];
    assert_eq!(column(&folder.json_lines("q"), "bid_base"), "150 200 200");
    assert_eq!(rates["newest"], "2024-01-10");
    assert!(number(&rates["failed_refreshes"]) > 0);
    assert_mentions(rates["error"].as_str().unwrap(), "fx.csv");
}
