use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn archives_are_unpacked() {
    let zstd = zstd::encode_all(quotes(3000).as_bytes(), 1).unwrap();
    let folder = Folder::new()
        .with("a.gz", gzip(&quotes(2000)))
        .with("b.zst", zstd);
    let report = folder.report("replay binance=a.gz binance=b.zst");
    assert_eq!(column(list(&report["book"]), "bid"), "2000 3000");
}

#[test]
fn standard_input_is_delivered_as_it_arrives() {
    let folder = Folder::new();
    let mut process = folder.start("replay binance=- --out q --json");
    for bid in 1..=3 {
        process.send(&quote("ETHEUR", bid));
        folder.await_lines("q", bid as usize);
    }
    let report = process.finish().report();
    assert_eq!(report["book"][0]["feed"], "stdin");
    assert_eq!(column(&folder.json_lines("q"), "bid"), "1 2 3");
}

#[test]
fn feeds_of_one_name_are_told_apart() {
    let folder = Folder::new()
        .with("spot/a.log", quotes(1))
        .with("perp/a.log", quotes(2))
        .with("b.log", quotes(3));
    let report =
        folder.report("replay binance=spot/a.log binance=perp/a.log binance=b.log binance=b.log");
    let book = list(&report["book"]);
    assert_eq!(column(book, "feed"), "spot/a.log perp/a.log b.log b.log#2");
    assert_eq!(column(book, "bid"), "1 2 3 3");
}

#[test]
fn a_bad_input_fails_the_run_and_is_named() {
    let archive = gzip(&quotes(2000));
    let folder = Folder::new()
        .with("a.log", quotes(1) + &quote("SOLEUR", 1))
        .with("empty.log", "")
        .with("cut.gz", &archive[..archive.len() / 2]);
    for (arguments, words) in [
        ("binance=missing.log", "missing.log: cannot be opened"),
        ("binance=empty.log", "error: empty.log: it is empty"),
        ("okx=a.log", "try binance=PATH"),
        ("binance=cut.gz", "cut.gz: the file is truncated"),
        ("--max-listings 1", "raise --max-listings"),
        ("--fx missing.csv", "missing.csv"),
        ("--instruments empty.log", "empty.log"),
    ] {
        let run = folder.run(&format!("replay binance=a.log {arguments} --json"));
        run.assert_fails(1, words);
    }
}

#[test]
fn a_failure_does_not_wait_for_standard_input() {
    let folder = Folder::new().with("empty.log", "");
    let process = folder.start("replay binance=- binance=empty.log");
    process.wait().assert_fails(1, "it is empty");
}

#[test]
fn a_feed_without_ticks_gets_a_warning() {
    let folder = Folder::new().with("a.csv", "symbol,bid,ask\n");
    let run = folder.run("replay csv=a.csv --json");
    assert!(list(&run.report()["book"]).is_empty());
    assert_eq!(run.stderr, "warning: a.csv: no quotes or trades\n");
}

#[test]
fn only_the_first_malformed_lines_are_shown() {
    let folder = Folder::new().with("a.log", "{\"u\":\n".repeat(12) + &quotes(1));
    let run = folder.run("replay binance=a.log --json");
    assert_eq!(run.report()["feeds"][0]["malformed"], 12);
    assert_eq!(run.stderr.lines().count(), 6);
    assert_mentions(&run.stderr, "a.log: and 7 more");
}

#[cfg(unix)]
#[test]
fn names_cannot_control_the_terminal() {
    let name = "\x1b[2J.csv";
    let rows = "symbol,bid,ask\nA\u{202e}B,1,2\n\x1b[31m,1,2\n";
    let run = Folder::new()
        .with(name, rows)
        .run(&format!("replay csv={name}"));
    assert_eq!(run.code, Some(0));
    for text in [run.stdout, run.stderr] {
        assert_mentions(&text, r"\u{1b}[2J.csv");
        assert!(!text.contains(['\x1b', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn symbols_that_look_alike_are_kept_apart_and_pointed_out() {
    for (one, other) in [
        ("TPC", "TpC"),
        ("ABC", "ABC."),
        ("\u{e9}", "e\u{301}"),
        ("A", "\u{ff21}"),
    ] {
        let rows = format!("symbol,bid,ask\n{one},1,2\n{other},3,4\nXYZ,5,6\n");
        let finished = Folder::new()
            .with("a.csv", rows)
            .run("replay csv=a.csv --json");
        assert_eq!(column(list(&finished.report()["book"]), "bid"), "1 3 5");
        assert_mentions(
            &finished.stderr,
            &format!("`{one}` and `{other}` have separate book entries"),
        );
        assert!(!finished.stderr.contains("XYZ"));
    }
}
