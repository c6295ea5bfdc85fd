use tick_fan_in::feed::Format::Okx;

use crate::support::read_lines;

fn push(channel: &str, data: &str) -> String {
    format!(r#"{{"arg":{{"channel":"{channel}","instId":"ETH-EUR"}},"data":{data}}}"#)
}

#[test]
fn an_empty_price_or_list_is_an_empty_side() {
    let run = read_lines(
        Okx,
        &[
            &push(
                "tickers",
                r#"[{"bidPx":"1","bidSz":"2","askPx":"3","askSz":"4"}]"#,
            ),
            &push(
                "tickers",
                r#"[{"bidPx":"","bidSz":"0","askPx":"3","askSz":"5"}]"#,
            ),
            &push(
                "bbo-tbt",
                r#"[{"asks":[["7","8","0","1"]],"bids":[["6","9","0","2"]],"ts":"1700000000001","seqId":5}]"#,
            ),
            &push(
                "bbo-tbt",
                r#"[{"asks":[],"bids":[["6","1","0","1"]],"seqId":-1}]"#,
            ),
        ],
    );
    assert_eq!(
        run.summary(),
        [
            "ETH-EUR 1@2 3@4",
            "ETH-EUR - 3@5",
            "ETH-EUR 6@9 7@8",
            "ETH-EUR 6@1 -"
        ]
    );
    assert_eq!(
        [run.stamp(2), run.stamp(3)],
        ["2023-11-14T22:13:20.001Z - 5", "- - -"]
    );
}

#[test]
fn reads_both_trade_channels_and_skips_the_rest() {
    let trade = r#"[{"instId":"ETH-EUR","tradeId":"1","px":"3","sz":"2","side":"buy"}]"#;
    let run = read_lines(
        Okx,
        &[
            r#"{"event":"subscribe","arg":{"channel":"trades","instId":"ETH-EUR"}}"#,
            &push("trades", trade),
            &push("trades-all", trade),
            &push("books5", r#"[{"asks":[["7","8","0","1"]],"bids":[]}]"#),
            &push("candle1m", r#"[["1700000000000","1","2"]]"#),
            "pong",
            &push("trades", r#""none""#),
        ],
    );
    assert_eq!(run.summary(), ["ETH-EUR Buy 3@2"; 2]);
    assert_eq!(run.tally(), [0, 2, 4, 1]);
}
