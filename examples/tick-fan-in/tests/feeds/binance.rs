use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tick_fan_in::feed::Format::Binance;

use crate::support::{BOOK_TICKER, read, read_lines};

const FUTURES: &str = r#"{"e":"bookTicker","u":9,"s":"ETHUSD_PERP","ps":"ETHUSD","b":"3.10","B":"4","a":"3.20","A":"5","T":1700000000100,"E":1700000000200}"#;

#[test]
fn reads_spot_and_futures_quotes() {
    let run = read_lines(Binance, &[BOOK_TICKER, FUTURES]);
    assert_eq!(
        run.summary(),
        ["ETHEUR 10.5@1 10.6@2", "ETHUSD_PERP 3.1@4 3.2@5"]
    );
    assert_eq!(run.stamp(0), "- - 7");
    assert_eq!(run.stamp(1), "2023-11-14T22:13:20.1Z - 9");
}

#[test]
fn wrapping_spacing_and_key_order_change_nothing() {
    for event in [BOOK_TICKER, FUTURES] {
        let expected = read(Binance, event);
        for frame in [
            format!(r#"{{"stream":"x@bookTicker","data":{event}}}"#),
            format!(r#"{{"data":{event},"stream":"x@bookTicker"}}"#),
            format!(r#"{{"stream":"x@bookTicker","data":{event},"extra":{{}}}}"#),
            format!(r#"{{"stream": "!bookTicker", "data": [{event}]}}"#),
            format!("[{event}]"),
            event.replace('{', "{ "),
        ] {
            assert_eq!(read(Binance, &frame), expected, "{frame}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A space sends a frame down the general path.
    #[test]
    fn the_usual_layout_reads_as_any_other_does(
        event in prop::sample::select(vec![BOOK_TICKER, FUTURES]),
        is_wrapped: bool,
        price in "[0-9]{1,12}(\\.[0-9]{1,12})?",
        damage in prop::option::of((any::<prop::sample::Index>(), 0..3_usize, r#"[-0-9.e",:}\\]{0,2}"#)),
    ) {
        let mut frame = event.replace("10.5", &price).replace("3.10", &price);
        if is_wrapped {
            frame = format!(r#"{{"stream":"x@bookTicker","data":{frame}}}"#);
        }
        if let Some((at, cut, text)) = damage {
            let at = 1 + at.index(frame.len() - 3);
            frame.replace_range(at..at + cut, &text);
        }
        let [usual, spaced] = ["{", "{ "]
            .map(|opening| read_lines(Binance, &[&frame.replacen('{', opening, 1), BOOK_TICKER]));
        prop_assert_eq!(usual.tally(), spaced.tally(), "{}", frame);
        prop_assert_eq!(usual.ticks, spaced.ticks, "{}", frame);
    }
}

#[test]
fn reads_trades_in_which_the_same_letters_mean_other_things() {
    let run = read_lines(
        Binance,
        &[
            r#"{"e":"trade","E":1700000000200,"s":"ETHEUR","t":5,"p":"10","q":"0.5","b":88,"a":50,"T":1700000000100123,"m":true,"M":true}"#,
            r#"{"e":"aggTrade","s":"ETHEUR","a":6,"p":"11","q":"2","f":1,"l":2,"m":false}"#,
            r#"{"e":"trade","s":"ETH-270326-4000-C","t":"7","p":"90","q":"1","S":"1"}"#,
        ],
    );
    assert_eq!(
        run.summary(),
        [
            "ETHEUR Sell 10@0.5",
            "ETHEUR Buy 11@2",
            "ETH-270326-4000-C - 90@1"
        ]
    );
    assert_eq!(run.stamp(0), "2023-11-14T22:13:20.100123Z - -");
}

#[test]
fn skips_other_events_even_with_a_bid_and_an_ask() {
    let run = read_lines(
        Binance,
        &[
            r#"{"result":null,"id":1}"#,
            r#"{"e":"depthUpdate","E":1,"s":"ETHEUR","u":8,"b":[["1","2"]],"a":[]}"#,
            r#"{"stream":"etheur@depth5","data":{"lastUpdateId":1,"bids":[],"asks":[]}}"#,
            r#"{"stream":"etheur@kline_1m","data":{"e":"kline","s":"ETHEUR","k":{"B":"0"}}}"#,
            r#"[{"e":"24hrTicker","s":"ETHEUR","b":"1","B":"1","a":"2","A":"1"}]"#,
        ],
    );
    assert_eq!(run.tally(), [0, 0, 5, 0]);
}

#[test]
fn a_quote_with_a_missing_or_bad_part_is_malformed() {
    for (good, bad, reason) in [
        (r#""a":"10.6","#, "", "the message has no ask"),
        (r#""s":"ETHEUR","#, "", "the message has no symbol"),
        (r#""ETHEUR""#, "5", "`5` is not a symbol"),
        (
            r#""10.5""#,
            r#""NaN""#,
            "`NaN` is not a number of at most 28 digits",
        ),
        (r#""u":7"#, r#""u":7,"T":"soon""#, "`soon` is not a time"),
    ] {
        let run = read_lines(Binance, &[&BOOK_TICKER.replace(good, bad), BOOK_TICKER]);
        assert_eq!(run.tally(), [1, 0, 0, 1]);
        assert_eq!(run.samples[0].reason, reason);
    }
}

#[test]
fn a_wrapper_that_is_not_json_is_malformed_on_every_path() {
    let trade = r#"{"e":"trade","s":"ETHEUR","p":"1","q":"1"}"#;
    let [quote, trade] =
        [BOOK_TICKER, trade].map(|it| format!("{{\"stream\":\"a\tb\",\"data\":{it}}}"));
    let run = read_lines(Binance, &[&quote, &trade, BOOK_TICKER]);
    assert_eq!(run.tally(), [1, 0, 0, 2]);
}
