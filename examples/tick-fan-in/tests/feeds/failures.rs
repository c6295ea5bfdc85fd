//! Feeds in which nothing is understood.

use tick_fan_in::feed::{Format, Venue};

use crate::databento::live_session;
use crate::support::{assert_mentions, decoder, failure, feed, read};
use crate::wire::{quote_frame, trade_frame};

#[test]
fn the_wrong_format_names_the_right_one() {
    let frames =
        |it: Venue| [quote_frame(it), trade_frame(it)].map(|text| (it.format(), text.into()));
    let others = [
        (Format::Csv, b"symbol,bid,ask\nA,1,2\n".to_vec()),
        (Format::Dbn, live_session()),
    ];
    let inputs: Vec<(Format, Vec<u8>)> = Venue::ALL
        .into_iter()
        .flat_map(frames)
        .chain(others)
        .collect();
    for (actual, input) in &inputs {
        for (given, _) in inputs.iter().filter(|(given, _)| given != actual) {
            let expected = format!("feed: it looks like {actual}, not {given}: try {actual}=PATH");
            assert_eq!(failure(*given, input), expected);
        }
    }
}

#[test]
fn empty_and_compressed_input_is_named_as_such() {
    for format in [Format::Okx, Format::Csv, Format::Dbn] {
        assert_eq!(failure(format, ""), "feed: it is empty");
        assert_eq!(failure(format, "\n \n"), "feed: it is empty");
        assert_mentions(
            failure(format, b"\x1f\x8b\x08\0\0\0\0\0\0"),
            "end its name in .gz",
        );
        assert_mentions(
            failure(format, b"\x28\xb5\x2f\xfd\0\0"),
            "end its name in .zst",
        );
        assert_mentions(failure(format, b"PK\x03\x04"), "zip archive");
    }
}

#[test]
fn anything_else_says_what_was_expected() {
    assert_mentions(
        failure(Format::Okx, r#"{"level":"info"}"#),
        "holds no okx messages",
    );
    assert_mentions(
        failure(Format::Okx, "\nDear diary"),
        "feed:2: no quote or trade could be read",
    );
    assert_mentions(failure(Format::Dbn, "Dear diary"), "cannot be read as DBN");
    assert_mentions(
        failure(Format::Csv, "a,b\n".repeat(500)),
        "feed: found no header row",
    );
}

#[test]
fn a_sound_feed_without_ticks_is_no_failure() {
    for (format, input) in [
        (Format::Kraken, r#"{"event":"heartbeat"}"#),
        (
            Format::Bybit,
            r#"{"topic":"orderbook.50.OPEUR","data":{"b":[],"a":[]}}"#,
        ),
        (Format::Csv, "symbol,bid,ask"),
    ] {
        let counts = read(format, input).counts;
        assert_eq!((counts.has_ticks(), counts.skipped), (false, 1));
    }
}

#[test]
fn a_failed_feed_stays_finished() {
    let mut decoder = decoder(Format::Csv);
    let error = feed(&mut decoder, [&b"bid,ask\n1,2\n3,4\n"[..]]).unwrap_err();
    assert_mentions(error, "give the symbol with --symbol");
    assert_eq!(decoder.next_tick().unwrap(), None);
}
