//! What becomes of each kind of record.

use redis::Commands;
use serde_json::json;

use crate::brokers::{Broker, Streams, Topics};
use crate::support::{Folder, column, eventually, quote, quotes, trade};
use crate::{book, publish, stop, worker};

fn routes_each_record(mut broker: impl Broker) {
    let both = format!(
        "[{},{}]\n",
        quote("AUSDT", 1).trim(),
        quote("BUSDT", 2).trim()
    );
    let frames = [
        &both,
        "{\"result\":null}\n",
        "broken\n",
        &trade(7),
        &quote("AUSDT", 3),
    ]
    .concat();
    let report = publish(&broker, "binance", &frames);
    let counts = json!({"name": "frames", "quotes": 2, "trades": 1, "skipped": 1, "malformed": 1});
    assert_eq!(
        (&report["feeds"][0], &report["published"]),
        (&counts, &json!(4))
    );
    broker.inject("poison");
    broker.inject(quote("CUSDT", 4).trim());

    let running = worker(&broker, "--format binance --trades-to trades --base USDT");
    broker.await_records(5);
    eventually(|| !broker.read("trades", "trade").is_empty());
    let report = stop(running);
    assert_eq!(
        (
            &report["sources"][0]["read"],
            &report["sources"][0]["settled"]
        ),
        (&json!(6), &json!(6))
    );

    let quotes = broker.quotes();
    let book = Vec::from_iter(book(&quotes).into_values().cloned());
    assert_eq!(
        (quotes.len(), column(&book, "bid_base")),
        (4, "3 2 4".into())
    );
    assert_eq!(column(&book, "instrument"), "A/USDT B/USDT C/USDT");
    assert_eq!(column(&broker.json("trades", "trade"), "price"), "7");
    assert_eq!(broker.dead_letters(), ["poison"]);

    // All was committed, so the next member has only what is new.
    publish(&broker, "binance", &quote("AUSDT", 5));
    let running = worker(&broker, "--format binance");
    broker.await_records(6);
    assert_eq!(stop(running)["sources"][0]["read"], 1);
}

#[test]
#[ignore = "needs redis-server"]
fn each_record_goes_to_its_place_on_redis() {
    routes_each_record(Streams::new(3));
}

#[test]
#[ignore = "takes some seconds"]
fn each_record_goes_to_its_place_on_kafka() {
    routes_each_record(Topics::mock());
}

#[test]
#[ignore = "needs redis-server"]
fn the_stored_quote_has_its_documented_form() {
    let mut broker = Streams::new(1);
    let frame = [("frame", quote("BTCUSD", 10))];
    let _: String = broker
        .server
        .connect()
        .xadd("ticks", "17-3", &frame)
        .unwrap();
    let _running = worker(&broker, "--format binance");
    broker.await_records(1);
    let stored = json!({
        "feed": "ticks", "venue": "binance", "symbol": "BTCUSD", "instrument": "BTC/USD",
        "currency": "USD", "bid": "10", "bid_size": "1", "ask": "11", "ask_size": "2",
        "bid_base": "10", "ask_base": "11", "crossed": false, "locked": false, "venue_time": null,
        "receive_time": null, "sequence": 10, "source": "ticks", "position": [17, 3],
    });
    assert_eq!(broker.quotes(), [stored]);
}

#[test]
#[ignore = "needs redis-server"]
fn the_wrong_format_stops_a_worker_and_loses_nothing() {
    let mut broker = Streams::new(1);
    publish(&broker, "binance", &quotes(50));
    worker(&broker, "--format okx --consumer one")
        .wait()
        .assert_fails(1, "try --format binance");
    let _running = worker(&broker, "--format binance --consumer one");
    broker.await_records(50);
    assert_eq!(
        (broker.quotes().len(), broker.dead_letters().len()),
        (34, 16)
    );

    broker.inject(r#"{"arg":{"channel":"tickers"},"data":[]}"#);
    eventually(|| broker.dead_letters().len() == 17);
}

#[test]
fn wrong_usage_is_named() {
    let worker = "worker --from a --group g --format binance";
    for (arguments, words) in [
        (format!("{worker} --to b"), "--redis"),
        (
            format!("{worker} --to a --redis redis://127.0.0.1:1"),
            "cannot be an output",
        ),
        (format!("{worker} --to b --redis nowhere"), "URL"),
        (
            format!("{worker} --to b --redis redis://127.0.0.1:1 --shards 2 --shard 2"),
            "no shard 2",
        ),
        (
            format!("{worker} --to b --kafka 127.0.0.1:1 -X acks=1"),
            "`acks`",
        ),
        (
            format!("{worker} --to b --kafka 127.0.0.1:1 -X secret"),
            "NAME=VALUE",
        ),
        (
            "publish csv=a.csv --to b --kafka 127.0.0.1:1".into(),
            "cannot go through a broker",
        ),
    ] {
        Folder::new().run(&arguments).assert_fails(2, words);
    }
}
