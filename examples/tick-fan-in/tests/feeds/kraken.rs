use tick_fan_in::feed::Format::Kraken;

use crate::support::{read, read_lines};

#[test]
fn reads_v1_arrays() {
    let run = read_lines(
        Kraken,
        &[
            r#"[1,{"a":["5.2",3,"3.5"],"b":["5.1",0,"0.25"],"c":["5.2","1"]},"ticker","XBT/CHF"]"#,
            r#"[2,["5.0","5.3","1700000000.123456","7","8"],"spread","XBT\/CHF"]"#,
            r#"[3,[["5.3","1","1700000001.5","b","m",""],["5.0","2","1700000002.5","s","l",""]],"trade","XBT/CHF"]"#,
            r#"[4,{"a":[["5.3","1","1"]]},{"b":[["5.0","1","1"]],"c":"9"},"book-10","XBT/CHF"]"#,
            r#"{"connectionID":18446744073709551615,"event":"systemStatus"}"#,
        ],
    );
    assert_eq!(
        run.summary(),
        [
            "XBT/CHF 5.1@0.25 5.2@3.5",
            "XBT/CHF 5@7 5.3@8",
            "XBT/CHF Buy 5.3@1",
            "XBT/CHF Sell 5@2"
        ]
    );
    assert_eq!(run.stamp(1), "2023-11-14T22:13:20.123456Z - -");
    assert_eq!(run.tally(), [2, 1, 2, 0]);
}

#[test]
fn v2_numbers_never_become_floats() {
    let run = read(
        Kraken,
        r#"{"channel":"ticker","type":"update","data":[{"symbol":"PEPE/USD","bid":4.52e-7,"bid_qty":12345678901234.123456789,"ask":0.30000000000000001,"ask_qty":1.5E+3}]}"#,
    );
    assert_eq!(
        run.summary(),
        ["PEPE/USD 0.000000452@12345678901234.123456789 0.30000000000000001@1500"]
    );
}

#[test]
fn reads_v2_trades_and_skips_the_rest() {
    let run = read_lines(
        Kraken,
        &[
            r#"{"channel":"trade","type":"update","data":[{"symbol":"ETH/EUR","side":"sell","price":2.5,"qty":40.0,"trade_id":6,"timestamp":"2024-02-03T04:05:06.7Z"}]}"#,
            r#"{"method":"subscribe","result":{"channel":"ticker","symbol":"ETH/EUR"},"success":true}"#,
            r#"{"channel":"book","data":[{"symbol":"ETH/EUR","bids":[{"price":1,"qty":2}],"asks":[]}]}"#,
            r#"{"channel":"heartbeat"}"#,
        ],
    );
    assert_eq!(run.summary(), ["ETH/EUR Sell 2.5@40"]);
    assert_eq!(run.tally(), [0, 1, 3, 0]);
}

#[test]
fn a_batch_with_one_broken_trade_gives_none() {
    let run = read_lines(
        Kraken,
        &[
            r#"[3,[["1","1"],["2","x"],["3","1"]],"trade","A/USD"]"#,
            r#"[3,[["4","1"]],"trade","A/USD"]"#,
        ],
    );
    assert_eq!(run.summary(), ["A/USD - 4@1"]);
    assert_eq!(run.tally(), [0, 1, 0, 1]);
}
