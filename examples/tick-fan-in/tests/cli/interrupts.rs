use serde_json::Value;

use crate::support::*;

#[test]
fn ctrl_c_drains_and_reports_while_standard_input_is_open() {
    let folder = Folder::new();
    let mut process = folder
        .start("replay binance=- --lossless --consumer-delay 2ms --out q --trades-out t --json");
    process.send(&(quotes(200) + &trade(1) + r#"{"u":201,"s":"ETH"#));
    folder.await_lines("t", 1);
    process.press_ctrl_c();

    let report = process.wait().report();
    assert_eq!(report["ending"], "drained");
    assert_eq!(report["feeds"][0]["malformed"], 0);
    assert_eq!(report["book"][0]["bid"], "200");
    assert_eq!(folder.json_lines("q").len(), 200);
}

#[test]
fn a_second_ctrl_c_cancels_even_if_the_book_is_stuck() {
    let folder = Folder::new();
    let mut process =
        folder.start("replay binance=- --lossless --consumer-delay 1h --trades-out t --json");
    process.send(&(quotes(100) + &trade(1)));
    folder.await_lines("t", 1);
    process.press_ctrl_c();
    process.await_stderr("Ctrl-C again");
    process.press_ctrl_c();

    let run = process.wait();
    assert_eq!(run.code, Some(1));
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["ending"], "cancelled");
    // Whether the book had yet begun on the first quote decides between the two.
    let latest = edge(&report, "latest");
    let cancelled = latest["discarded"]["cancelled"].as_u64().unwrap_or(0);
    let held = cancelled + number(&latest["queued"]);
    assert!(held > 0);
    assert_eq!(latest["offered"], held + number(&latest["delivered"]));
}

#[test]
fn ctrl_c_cuts_a_paced_wait_short() {
    let lines = format!(
        "1600000000: {}1700000000: {}",
        quotes(1),
        quote("ETHEUR", 2)
    );
    let folder = Folder::new().with("a.log", lines);
    let process = folder.start("replay binance=a.log --speed 1 --out q --json");
    folder.await_lines("q", 1);
    process.press_ctrl_c();
    assert_eq!(process.wait().report()["book"][0]["bid"], "1");
}
