use tick_fan_in::feed::Format::{Binance, Bybit, Coinbase, Okx};
use tick_fan_in::feed::{MAX_SAMPLES, Outcome, Venue};

use crate::support::{BOOK_TICKER, assert_mentions, decoder, read, read_lines};
use crate::wire::{quote_frame, trade_frame};

#[test]
fn reads_each_recorders_receive_time() {
    for (prefix, expected) in [
        ("1700000000.1234567: ", "20.1234567Z"),
        ("1700000000: ", "20Z"),
        ("1700000000123456789 ", "20.123456789Z"),
        ("2023-11-14T22:13:20.5000000Z ", "20.5Z"),
    ] {
        let run = read(Binance, format!("{prefix}{BOOK_TICKER}"));
        assert_eq!(run.stamp(0), format!("- 2023-11-14T22:13:{expected} 7"));
    }
}

#[test]
fn skips_a_recorders_own_lines() {
    let run = read_lines(
        Binance,
        &[
            r#"configuration: {"ticker":["ETH-EUR"]}"#,
            "wss://venue.example/ws <-> 1700000000.1",
            &format!("wss://venue.example/ws <- 1700000000.2: {BOOK_TICKER}"),
            &format!("https://venue.example/book -> 1700000000.3: {BOOK_TICKER}"),
            "",
            "  ",
            BOOK_TICKER,
        ],
    );
    assert_eq!(run.tally(), [1, 0, 6, 0]);
}

#[test]
fn counts_every_broken_line_and_shows_the_first_few() {
    let mut input = format!("{BOOK_TICKER}\r\n\x1b[2Jnoise\r\n").into_bytes();
    input.extend(b"{\"s\":\"\xff\"}\n".repeat(9));
    input.extend(BOOK_TICKER.as_bytes());
    let run = read(Binance, input);
    assert_eq!(run.tally(), [2, 0, 0, 10]);
    assert_eq!(run.samples.len(), MAX_SAMPLES);
    assert_eq!(
        run.samples[0].to_string(),
        "feed:2: `\u{fffd}[2Jnoise` is not a JSON frame"
    );
    assert_eq!(
        run.samples[1].to_string(),
        "feed:3: the line is not UTF-8 text"
    );
}

#[test]
fn a_frame_that_is_cut_anywhere_or_runs_into_the_next_is_malformed() {
    let depth = [
        (
            Binance,
            r#"{"stream":"a@depth","data":{"e":"depthUpdate","b":[["1","2"]],"a":[]}}"#,
        ),
        (
            Coinbase,
            r#"{"type":"l2update","changes":[["buy","1","2"]]}"#,
        ),
        (
            Okx,
            r#"{"arg":{"channel":"books"},"data":[{"bids":[["1","2"]]}]}"#,
        ),
        (
            Bybit,
            r#"{"topic":"orderbook.50.A","data":{"b":[["1","2"]]},"cts":1}"#,
        ),
    ];
    let ticks = Venue::ALL.map(|it| {
        [
            (it.format(), quote_frame(it)),
            (it.format(), trade_frame(it)),
        ]
    });
    let depth = depth.map(|(format, frame)| (format, frame.to_owned()));
    for (format, frame) in ticks.into_iter().flatten().chain(depth) {
        let mut decoder = decoder(format);
        let mut is_malformed = |text: &str| {
            matches!(
                decoder.push_frame(text.as_bytes(), None).unwrap(),
                Outcome::Malformed(_)
            )
        };
        assert!(!is_malformed(&frame), "{frame}");
        for end in 1..frame.len() {
            assert!(is_malformed(&frame[..end]), "{}", &frame[..end]);
        }
        for end in 1..=frame.len() {
            let spliced = format!("{}1700000000.5: {frame}", &frame[..end]);
            assert!(is_malformed(&spliced), "{spliced}");
        }
    }
}

#[test]
fn deep_nesting_and_huge_batches_are_malformed() {
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    let batch = format!("[{}{{}}]", "{},".repeat(65_536));
    let run = read_lines(Binance, &[&nested, &batch, BOOK_TICKER]);
    assert_eq!(run.tally(), [1, 0, 0, 2]);
    assert_mentions(&run.samples[1], "more than 65,536 items");
}
