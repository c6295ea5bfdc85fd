use rustix::process::Signal;
use serde_json::{Value, json};

use crate::served::*;
use crate::support::*;

#[test]
fn posted_frames_reach_the_book_the_tape_and_the_report() {
    let folder = Folder::new();
    let server = Served::start(&folder, "serve --trades-out t");
    assert_eq!(server.get("/book").json(), json!({"book": []}));

    let answer = server.post("binance", &(quotes(3) + &trade(7) + "\n{}\r\n{broken"));
    assert_eq!(answer.status, 202);
    let mut tally = answer.json();
    assert_mentions(tally["errors"].take()[0].as_str().unwrap(), "line 7: ");
    let counts = json!({"quotes": 3, "trades": 1, "skipped": 1, "malformed": 1, "refused": 0, "errors": null});
    assert_eq!(tally, counts);

    let spread_out: Value = serde_json::from_str(&quote("BTCUSD", 50)).unwrap();
    assert_eq!(
        server.post("binance", &format!("{spread_out:#}")).status,
        202
    );
    assert_eq!(
        server
            .post("csv", "symbol,bid,ask\r\nEURUSD,1,2\r\n")
            .status,
        202
    );
    assert_eq!(server.post("csv", "ask;bid;symbol\n9;8;EURUSD").status, 202);
    server.await_book("bid", "3 50 8");

    let book = server.get("/book").json();
    let report = server.stop();
    assert_eq!(report["book"], book["book"]);
    assert_eq!(column(list(&report["feeds"]), "name"), "binance csv");
    assert_eq!(report["posts"], json!({"202": 4, "429": 0, "503": 0}));
    assert_eq!(edge(&report, "posts")["delivered"], 4);
    assert_eq!(edge(&report, "latest")["offered"], 6);
    assert_eq!(column(&folder.json_lines("t"), "price"), "7");
}

#[test]
fn a_post_that_was_overtaken_does_not_take_a_price_back() {
    let server = Served::start(&Folder::new(), "serve");
    let in_2100 = quote("LATE", 5).replace('}', r#","T":4102444800000,"E":4102444800000}"#);
    let in_2023 = quote("LATE", 6).replace('}', r#","T":1700000000000,"E":1700000000000}"#);
    for frame in [quote("ETHEUR", 2), quote("ETHEUR", 1), in_2100, in_2023] {
        assert_eq!(server.post("binance", &frame).status, 202);
    }
    let report = server.stop();
    assert_eq!(column(list(&report["book"]), "bid"), "2 6");
    assert_eq!(report["overtaken"], 1);
}

#[test]
fn a_large_book_is_served_whole_and_in_order() {
    let server = Served::start(&Folder::new(), "serve");
    let frames: String = (1..=200).map(|n| quote(&format!("S{n}"), n)).collect();
    assert_eq!(server.post("binance", &frames).status, 202);
    let bids = Vec::from_iter((1..=200).map(|bid| bid.to_string()));
    server.await_book("bid", &bids.join(" "));
}

#[test]
fn a_post_with_nothing_to_use_is_refused_with_the_reason() {
    let server = Served::start(&Folder::new(), "serve");
    server
        .post("binance", "hello")
        .assert_is(400, "not a JSON frame");
    server.post("binance", " \n").assert_is(400, "empty");
    server.post("csv", "EURUSD,1,2").assert_is(400, "header");
    server
        .post("csv", "bid,ask\n1,2")
        .assert_is(422, "--symbol");
    server
        .post("nasdaq", "{}")
        .assert_is(404, "binance, coinbase");
    server.post("dbn", "{}").assert_is(404, "no such format");
    (server.post_as("urgent", "binance", "{}")).assert_is(400, "low, normal or critical");
    assert_eq!(edge(&server.stop(), "posts")["offered"], 0);
}

#[test]
fn past_the_rate_posts_get_429_and_reading_costs_nothing() {
    let server = Served::start(&Folder::new(), "serve --rate 1 --burst 3");
    (0..10).for_each(|_| assert_eq!(server.get("/book").status, 200));
    let post = || server.post("binance", &quotes(1));
    let mut answers = std::iter::repeat_with(post).enumerate();
    let (admitted, refusal) = answers.find(|(_, it)| it.status != 202).unwrap();
    assert!(admitted >= 3);
    refusal.assert_is(429, "rate limit");
    assert_eq!(refusal.headers["retry-after"], "1");
    assert_eq!(server.get("/book").status, 200);

    let report = server.stop();
    assert_eq!(report["rejected"], json!({"rate_limit": {"normal": 1}}));
    assert_eq!(edge(&report, "posts")["offered"], admitted);
}

#[test]
fn low_posts_leave_half_of_the_bucket_to_the_rest() {
    let server = Served::start(&Folder::new(), "serve --rate 1 --burst 10");
    while server.post_as("low", "binance", &quotes(1)).status == 202 {}
    for priority in ["normal", "critical", "HIGH", "normal"] {
        assert_eq!(server.post_as(priority, "binance", &quotes(1)).status, 202);
    }
    assert_eq!(server.stop()["rejected"], json!({"shed": {"low": 1}}));
}

#[test]
fn behind_a_stuck_book_low_posts_are_shed_first_and_critical_ones_only_at_the_bound() {
    let command = "serve --queue 10 --lossless --consumer-delay 1h --trades-out t";
    let folder = Folder::new();
    let mut server = Served::start(&folder, command);
    // Once the trade is out, this post has left the queue, and its quotes block the rest.
    assert_eq!(
        server.post("binance", &(trade(1) + &quotes(1000))).status,
        202
    );
    folder.await_lines("t", 1);
    for (priority, admitted, words) in [
        ("low", 5, "shed"),
        ("normal", 3, "shed"),
        ("critical", 2, "full"),
    ] {
        let post = || server.post_as(priority, "binance", &quotes(1));
        (0..admitted).for_each(|_| assert_eq!(post().status, 202, "{priority}"));
        let refusal = post();
        refusal.assert_is(503, words);
        assert_eq!(refusal.headers["retry-after"], "1");
    }

    server.process.press_ctrl_c();
    server.process.await_stderr("Ctrl-C again");
    eventually(|| {
        server
            .post_as("critical", "okx", "{}")
            .text
            .contains("stopping")
    });
    server.process.press_ctrl_c();
    let report: Value = serde_json::from_str(&server.process.wait().stdout).unwrap();
    assert_eq!(report["rejected"]["shed"], json!({"low": 1, "normal": 1}));
    assert!(number(&report["rejected"]["overflow"]["critical"]) >= 1);
}

#[test]
fn termination_delivers_every_post_that_was_accepted() {
    let folder = Folder::new();
    let server = Served::start(&folder, "serve --lossless --consumer-delay 1ms --out q");
    (0..10).for_each(|_| assert_eq!(server.post("binance", &quotes(100)).status, 202));
    let _idle = server.open("");
    server.process.signal(Signal::TERM);
    assert_eq!(server.process.wait().report()["ending"], "drained");
    assert_eq!(folder.json_lines("q").len(), 1000);
}

#[test]
fn the_tables_say_what_was_refused() {
    let server = Served::from(Folder::new().start("serve --listen 0 --rate 1"));
    while server.post("binance", &quotes(1)).status == 202 {}
    server.process.press_ctrl_c();
    assert_mentions(&server.process.wait().stdout, "1 rate_limit (normal)");
}

#[test]
fn an_address_in_use_fails_the_run_before_any_output_is_emptied() {
    let folder = Folder::new().with("q", "precious");
    let first = Served::start(&folder, "serve");
    let second = folder.run(&format!("serve --listen {} --out q", first.address));
    second.assert_fails(1, &format!("cannot listen on {}", first.address));
    assert_eq!(folder.read("q"), "precious");
}
