//! Real recordings against the values of an independent reader.
//!
//! `MARKET_DATA_DIR` names a folder with the files in `ws`, `csv`, `dbn` and `fx`, and for each a
//! `expected/<file>.json`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const PACES: [&str; 2] = ["", "--consumer-delay 200us"];

struct Recording {
    path: PathBuf,
    name: String,
    expected: Value,
}

/// Every file in `folders`, of which each must have some.
fn recordings(folders: &[&str]) -> Vec<Recording> {
    let root = std::env::var_os("MARKET_DATA_DIR").expect("MARKET_DATA_DIR is not set");
    let root = fs::canonicalize(root).expect("MARKET_DATA_DIR does not exist");
    let in_folder = |folder: &&str| {
        let files = fs::read_dir(root.join(folder)).into_iter().flatten();
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        assert!(!paths.is_empty(), "MARKET_DATA_DIR has nothing in {folder}");
        paths.sort();
        paths
    };
    let paths = folders.iter().flat_map(in_folder);
    paths.map(|path| Recording::new(&root, path)).collect()
}

fn feeds() -> Vec<Recording> {
    recordings(&["ws", "csv", "dbn"])
}

impl Recording {
    fn new(root: &Path, path: PathBuf) -> Self {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        let unpacked = name.trim_end_matches(".zst").trim_end_matches(".gz");
        let expected = fs::read(root.join(format!("expected/{unpacked}.json"))).expect(&name);
        Self {
            expected: serde_json::from_slice(&expected).unwrap(),
            path,
            name,
        }
    }

    /// A name starts with its venue, or with `dbn`.
    fn feed(&self) -> String {
        let format = match self.name.split(['-', '_']).next() {
            Some(venue) if !self.name.contains(".csv") => venue,
            _ => "csv",
        };
        format!("{format}={}", self.path.display())
    }

    fn count(&self, field: &str) -> u64 {
        self.expected[field].as_u64().unwrap_or(0)
    }

    fn check(&self, report: &Value, trades: &[Value]) {
        let name = &self.name;
        let skipped = ["other_messages", "non_message_lines", "blank_lines"];
        let counts = json!({
            "name": name,
            "quotes": self.count("quote_messages"),
            "trades": self.count("trade_messages"),
            "skipped": skipped.map(|field| self.count(field)).iter().sum::<u64>(),
            "malformed": 0,
        });
        let reported = list(&report["feeds"])
            .iter()
            .find(|it| it["name"] == **name);
        assert_eq!(reported, Some(&counts));
        self.check_prices(report, trades);
    }

    fn check_prices(&self, report: &Value, trades: &[Value]) {
        let name = &self.name;
        let book = self.by_symbol(list(&report["book"]));
        assert!(book.values().all(|entries| entries.len() == 1), "{name}");
        self.check_last(&book, "last_quote", &["bid", "bid_size", "ask", "ask_size"]);

        let trades = self.by_symbol(trades);
        self.check_last(&trades, "last_trade", &["price", "size"]);
        for (symbol, trades) in &trades {
            let expected = &self.expected["last_trade"][symbol]["trades"];
            assert_eq!(*expected, trades.len(), "{name} {symbol}");
        }
    }

    /// Its own among `items`. DBN goes by instrument id.
    fn by_symbol<'a>(&self, items: &'a [Value]) -> BTreeMap<String, Vec<&'a Value>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for item in items.iter().filter(|item| item["feed"] == *self.name) {
            let symbol = match item.get("instrument_id") {
                Some(id) => id.to_string(),
                None => item["symbol"].as_str().unwrap().to_owned(),
            };
            groups.entry(symbol).or_default().push(item);
        }
        groups
    }

    fn check_last(&self, groups: &BTreeMap<String, Vec<&Value>>, kind: &str, fields: &[&str]) {
        let (name, expected) = (&self.name, self.expected[kind].as_object().unwrap());
        assert_eq!(groups.len(), expected.len(), "{name} {kind}");
        for (symbol, expected) in expected {
            let last = groups[symbol].last().unwrap();
            for field in fields {
                assert_eq!(last[field], expected[field], "{name} {symbol} {field}");
            }
        }
    }
}

fn replay(recordings: &[Recording], pace: &str) {
    let folder = Folder::new();
    // The TrueFX file has no symbol column.
    let mut command = folder.command(&format!(
        "replay --json --symbol USDJPY --trades-out t {pace}"
    ));
    command.args(recordings.iter().map(Recording::feed));
    let report = Process::start(&mut command).finish().report();
    let trades = folder.json_lines("t");
    for recording in recordings {
        recording.check(&report, &trades);
    }

    let traded: u64 = recordings
        .iter()
        .map(|it| it.count("individual_trades"))
        .sum();
    assert_eq!(trades.len() as u64, traded);
    assert_eq!(edge(&report, "trades")["offered"], traded);
    let last_quotes = recordings.iter().map(|it| &it.expected["last_quote"]);
    let symbols = last_quotes.flat_map(|last| last.as_object().unwrap().values());
    let quoted: u64 = symbols.map(|last| number(&last["updates"])).sum();
    assert_eq!(edge(&report, "latest")["offered"], quoted);
}

#[test]
#[ignore = "needs the recordings in MARKET_DATA_DIR"]
fn one_by_one() {
    for recording in feeds().chunks(1) {
        PACES.iter().for_each(|pace| replay(recording, pace));
    }
}

#[test]
#[ignore = "needs the recordings in MARKET_DATA_DIR"]
fn all_at_once() {
    PACES.iter().for_each(|pace| replay(&feeds(), pace));
}

/// Each is sent frame by frame, over a connection that is dropped half way.
#[cfg(unix)]
#[test]
#[ignore = "needs the recordings in MARKET_DATA_DIR"]
fn live_from_a_server_that_replays_them() {
    for recording in recordings(&["ws"]) {
        let (folder, venue) = (Folder::new(), crate::venue::Venue::new());
        let (format, _) = recording.name.split_once(['-', '_']).unwrap();
        let feed = format!("{format}=ws://{}", venue.address());
        let options = "--subscribe hello --backoff 1ms --ping-every 1h --trades-out t --json";
        let process = folder.start(&format!("live {feed} {options}"));

        let text = fs::read_to_string(&recording.path).unwrap();
        let received = text
            .lines()
            .filter(|line| line.starts_with(char::is_numeric));
        let frames: Vec<_> = received.map(|it| it.split_once(' ').unwrap().1).collect();
        // Bybit's deltas build on one snapshot, so it gets only the drop at the end.
        let half = if format == "bybit" {
            0
        } else {
            frames.len() / 2
        };
        for part in [&frames[..half], &frames[half..]] {
            let mut socket = venue.accept();
            assert_eq!(socket.hear(), "hello");
            part.iter().for_each(|frame| socket.say(frame));
        }
        let _third = venue.accept();
        process.press_ctrl_c();

        let report = process.wait().report();
        let (name, counts) = (&recording.name, &report["feeds"][0]);
        assert_eq!(
            counts["quotes"],
            recording.count("quote_messages"),
            "{name}"
        );
        assert_eq!(
            counts["trades"],
            recording.count("trade_messages"),
            "{name}"
        );
        assert_eq!(counts["malformed"], 0, "{name}");
        assert!(list(&report["book"]).iter().all(|it| it["stale"] == true));
        let as_recorded = Recording {
            name: venue.address(),
            ..recording
        };
        as_recorded.check_prices(&report, &folder.json_lines("t"));
    }
}

/// One euro, converted to each currency, must come to that currency's rate.
#[test]
#[ignore = "needs the recordings in MARKET_DATA_DIR"]
fn ecb_rates() {
    let folder = Folder::new().with("euro.csv", "symbol,bid,ask\nUNIT/EUR,1,1\n");
    for file in recordings(&["fx"]) {
        for row in ["first_row", "last_row"].map(|row| &file.expected[row]) {
            let date = row["date"].as_str().unwrap();
            let date = jiff::civil::Date::strptime("%d %B %Y", date).or_else(|_| date.parse());
            let date = date.unwrap();
            for (currency, rate) in row["per_eur"].as_object().unwrap() {
                let options = format!("--json --base {currency} --fx-date {date} --fx");
                let mut command = folder.command(&format!("replay csv=euro.csv {options}"));
                let report = Process::start(command.arg(&file.path)).finish().report();
                assert_eq!(report["book"][0]["bid_base"], *rate, "{options}");
            }
        }
    }
}
