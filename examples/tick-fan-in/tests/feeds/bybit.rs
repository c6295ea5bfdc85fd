use tick_fan_in::feed::Format::Bybit;

use crate::support::{decoder, feed, read_lines};

fn book(kind: &str, bids: &str, asks: &str) -> String {
    format!(
        r#"{{"topic":"orderbook.1.OPEUR","type":"{kind}","data":{{"s":"OPEUR","b":[{bids}],"a":[{asks}],"u":1}}}}"#
    )
}

fn ticker(kind: &str, fields: &str) -> String {
    format!(r#"{{"topic":"tickers.OPEUR","type":"{kind}","data":{{"symbol":"OPEUR",{fields}}}}}"#)
}

fn snapshot() -> String {
    book("snapshot", r#"["5","1"]"#, r#"["6","2"]"#)
}

#[test]
fn applies_book_deltas() {
    for (kind, bids, expected) in [
        ("delta", "", "OPEUR 5@1 6@2"),
        ("delta", r#"["5","3"]"#, "OPEUR 5@3 6@2"),
        ("delta", r#"["5.0","0"]"#, "OPEUR - 6@2"),
        ("delta", r#"["5","0"],["4","7"]"#, "OPEUR 4@7 6@2"),
        ("delta", r#"["5.5","7"],["5","0"]"#, "OPEUR 5.5@7 6@2"),
        ("snapshot", r#"["4","7"]"#, "OPEUR 4@7 -"),
    ] {
        let run = read_lines(Bybit, &[&snapshot(), &book(kind, bids, "")]);
        assert_eq!(run.summary()[1], expected, "{kind} {bids}");
    }
}

#[test]
fn ticker_deltas_build_on_the_ticker_alone() {
    let run = read_lines(
        Bybit,
        &[
            &ticker(
                "snapshot",
                r#""bid1Price":"1","bid1Size":"2","ask1Price":"3","ask1Size":"4""#,
            ),
            &snapshot(),
            &ticker("delta", r#""fundingRate":"0.0001""#),
            &ticker("delta", r#""ask1Size":"9""#),
        ],
    );
    assert_eq!(run.summary()[2], "OPEUR 1@2 3@9");
    assert_eq!(run.tally(), [3, 0, 1, 0]);
}

#[test]
fn a_malformed_delta_leaves_no_trace() {
    let too_many = vec![r#"["7","1"]"#; 65_537].join(",");
    for asks in [r#"["?","1"]"#, r#"["7"]"#, "7", &too_many] {
        let broken = book("delta", r#"["4","4"]"#, asks);
        let run = read_lines(Bybit, &[&snapshot(), &broken, &book("delta", "", "")]);
        assert_eq!(run.summary(), ["OPEUR 5@1 6@2"; 2]);
    }
}

#[test]
fn a_restart_forgets_what_deltas_built_on() {
    let input = [book("delta", r#"["4","4"]"#, ""), snapshot()].join("\n");
    let mut decoder = decoder(Bybit);
    let first = feed(&mut decoder, [input.as_bytes()]).unwrap();
    decoder.restart();
    assert_eq!(first.summary()[0], "OPEUR 4@4 -");
    assert_eq!(
        feed(&mut decoder, [input.as_bytes()]).unwrap().ticks,
        first.ticks
    );
}

#[test]
fn reads_trades_and_option_tickers_but_no_deeper_book() {
    let run = read_lines(
        Bybit,
        &[
            r#"{"topic":"publicTrade.OPEUR","ts":1700000000009,"data":[{"T":1700000000001,"s":"OPEUR","S":"Sell","v":"2","p":"5","i":"a-b","seq":4}]}"#,
            &ticker(
                "snapshot",
                r#""bidPrice":"0","bidSize":"0","askPrice":"5","askSize":"1""#,
            ),
            &snapshot().replace("orderbook.1.", "orderbook.1000."),
        ],
    );
    assert_eq!(run.summary(), ["OPEUR Sell 5@2", "OPEUR 0@0 5@1"]);
    assert_eq!(run.stamp(0), "2023-11-14T22:13:20.001Z - 4");
}
