//! The decoder as a state machine: chunks, passes, counts and limits.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tick_fan_in::feed::{Cause, Decoder, Format, MAX_LINE_BYTES, Options, Outcome, Venue};
use tick_fan_in::market::MAX_NAME_BYTES;

use crate::databento::live_session;
use crate::support::{BOOK_TICKER, assert_mentions, decoder, drain, feed, read, read_lines};
use crate::wire::{quote_frame, trade_frame};

fn samples() -> Vec<(Format, Vec<u8>)> {
    let recording = |venue: Venue| {
        let (quote, trade) = (quote_frame(venue), trade_frame(venue));
        let text = format!("{quote}\r\n\r\n{{é\n1700000000.5: {trade}\r{quote}");
        (venue.format(), text.into_bytes())
    };
    let table = "Prix;;\r\nsymbol;bid;ask\r\n\"É;A\";1,5;2\r\n\r\nB;x;1\rB;3;4\r\n";
    let others = [(Format::Csv, table.into()), (Format::Dbn, live_session())];
    Venue::ALL
        .map(recording)
        .into_iter()
        .chain(others)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn where_chunks_end_makes_no_difference(
        (format, input) in prop::sample::select(samples()),
        sizes in prop::collection::vec(prop_oneof![0..3_usize, 0..200_usize], 0..200),
    ) {
        let mut rest = &input[..];
        let mut chunks: Vec<_> =
            sizes.iter().map(|&size| rest.split_off(..size.min(rest.len())).unwrap()).collect();
        chunks.push(rest);
        prop_assert_eq!(feed(&mut decoder(format), chunks).unwrap(), read(format, &input));
    }

    #[test]
    fn a_corrupt_line_is_counted_once_and_panics_nothing(
        (format, mut input) in prop::sample::select(samples()),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        for (index, byte) in damage {
            *index.get_mut(&mut input) = byte;
        }
        if let Ok(run) = feed(&mut decoder(format), [&input[..]]) && format != Format::Dbn {
            let text = String::from_utf8_lossy(&input).replace("\r\n", "\n").replace('\r', "\n");
            prop_assert_eq!(run.tally().iter().sum::<u64>(), text.lines().count() as u64);
        }
    }
}

#[test]
fn decodes_lazily_and_counts_outlive_it() {
    let mut decoder = decoder(Format::Binance);
    let counters = decoder.counters();
    decoder.push(format!("{BOOK_TICKER}\n").repeat(3).as_bytes());
    decoder.next_tick().unwrap().unwrap();
    std::thread::spawn(move || drop(decoder)).join().unwrap();
    assert_eq!(counters.counts().quotes, 1);
}

#[test]
fn a_second_pass_shares_listings_and_adds_to_the_counts() {
    for (format, input) in samples() {
        let mut decoder = decoder(format);
        let first = feed(&mut decoder, [&input[..]]).unwrap();
        decoder.restart();
        let second = feed(&mut decoder, [&input[..]]).unwrap();
        assert!(Arc::ptr_eq(
            first.ticks[0].listing(),
            second.ticks[0].listing()
        ));
        assert_eq!(second.tally(), first.tally().map(|count| 2 * count));
        assert_eq!((second.ticks, second.samples), (first.ticks, first.samples));
    }
}

#[test]
fn a_line_over_the_limit_is_refused_and_the_feed_goes_on() {
    let padded = |length: usize| " ".repeat(length - BOOK_TICKER.len()) + BOOK_TICKER;
    let (longest, too_long) = (padded(MAX_LINE_BYTES), padded(MAX_LINE_BYTES + 1));
    let input = [&longest, &too_long, BOOK_TICKER, &too_long].join("\n");
    for chunk_size in [1 << 16, input.len()] {
        let run = feed(
            &mut decoder(Format::Binance),
            input.as_bytes().chunks(chunk_size),
        )
        .unwrap();
        assert_eq!(run.tally(), [2, 0, 0, 2]);
        assert_eq!(
            run.samples[0].to_string(),
            "feed:2: the line is longer than 16 MiB"
        );
    }
    let outcome = decoder(Format::Binance)
        .push_frame(too_long.as_bytes(), None)
        .unwrap();
    assert!(matches!(outcome, Outcome::Malformed(_)));
}

#[test]
fn a_symbol_over_the_limit_is_malformed() {
    let named = |length| BOOK_TICKER.replace("ETHEUR", &"X".repeat(length));
    let run = read_lines(
        Format::Binance,
        &[&named(MAX_NAME_BYTES), &named(MAX_NAME_BYTES + 1)],
    );
    assert_eq!(run.tally(), [1, 0, 0, 1]);
    assert_mentions(&run.samples[0], "is longer than 128 bytes");
}

#[test]
fn a_frame_past_the_listing_limit_fails_but_known_listings_go_on() {
    let options = Options {
        max_listings: 1,
        ..Options::default()
    };
    let mut decoder = Decoder::new(Format::Binance, 0, "feed", options);
    let mut offer =
        |symbol| decoder.push_frame(BOOK_TICKER.replace("ETHEUR", symbol).as_bytes(), None);
    assert_eq!(offer("A").unwrap(), Outcome::Quote);
    let error = offer("B").unwrap_err();
    assert!(matches!(error.cause, Cause::TooManyListings(1)), "{error}");
    assert_eq!(offer("A").unwrap(), Outcome::Quote);
    assert_eq!(drain(&mut decoder).unwrap().len(), 2);
}
