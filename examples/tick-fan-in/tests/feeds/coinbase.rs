use tick_fan_in::feed::Format::Coinbase;

use crate::support::read_lines;

#[test]
fn reads_exchange_tickers_with_and_without_sizes() {
    let run = read_lines(
        Coinbase,
        &[
            r#"{"type":"ticker","sequence":3,"product_id":"ETH-GBP","price":"9","best_bid":"8","best_ask":"9","last_size":"1","time":"2024-02-03T04:05:06.000007Z"}"#,
            r#"{"type":"ticker","product_id":"SOL-USD","best_bid":"1","best_bid_size":"2","best_ask":"3","best_ask_size":"4","time":"0001-01-01T00:00:00.000000Z"}"#,
            r#"{"type":"l2update","product_id":"ETH-GBP","changes":[["buy","8","0"]]}"#,
        ],
    );
    assert_eq!(run.summary(), ["ETH-GBP 8@- 9@-", "SOL-USD 1@2 3@4"]);
    assert_eq!(
        [run.stamp(0), run.stamp(1)],
        ["2024-02-03T04:05:06.000007Z - 3", "- - -"]
    );
    assert_eq!(run.tally(), [2, 0, 1, 0]);
}

#[test]
fn a_match_gives_the_takers_side() {
    let run = read_lines(
        Coinbase,
        &[
            r#"{"type":"last_match","trade_id":1,"side":"sell","size":"2","price":"9","product_id":"ETH-GBP"}"#,
            r#"{"type":"match","trade_id":2,"side":"buy","size":"3","price":"8","product_id":"ETH-GBP"}"#,
        ],
    );
    assert_eq!(run.summary(), ["ETH-GBP Buy 9@2", "ETH-GBP Sell 8@3"]);
}

#[test]
fn reads_advanced_trade() {
    let run = read_lines(
        Coinbase,
        &[
            r#"{"channel":"ticker","timestamp":"2024-02-03T04:05:06Z","sequence_num":4,"events":[{"type":"snapshot","tickers":[{"type":"ticker","product_id":"ETH-USD","best_bid":"1","best_bid_quantity":"2","best_ask":"3","best_ask_quantity":"4"}]}]}"#,
            r#"{"channel":"market_trades","events":[{"type":"update","trades":[{"trade_id":"1","product_id":"ETH-USD","price":"3","size":"1","side":"SELL"},{"trade_id":"2","product_id":"ETH-USD","price":"1","size":"2","side":"BUY"}]}]}"#,
            r#"{"channel":"ticker_batch","events":[{"tickers":[{"type":"ticker","product_id":"ETH-USD","price":"2"}]}]}"#,
            r#"{"channel":"heartbeats","events":[{"heartbeat_counter":3}]}"#,
        ],
    );
    assert_eq!(
        run.summary(),
        ["ETH-USD 1@2 3@4", "ETH-USD Buy 3@1", "ETH-USD Sell 1@2"]
    );
    assert_eq!(run.stamp(0), "2024-02-03T04:05:06Z - 4");
    assert_eq!(run.tally(), [1, 1, 2, 0]);
}
