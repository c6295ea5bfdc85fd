//! A delta is applied to the quote that it builds on, or not at all.

use redis::Commands;
use redis::streams::{StreamReadOptions, StreamReadReply};
use serde_json::Value;

use crate::brokers::{Broker, Streams, Topics};
use crate::support::{column, list, number};
use crate::{publish, stop, worker};

/// A snapshot, and then deltas that move the bid and the ask in turn.
fn frame(sequence: u64) -> String {
    let level = |price| format!(r#"[["{price}","1"]]"#);
    let (kind, bids, asks) = match sequence {
        0 => ("snapshot", level(100), level(90_000)),
        _ if sequence % 2 == 1 => ("delta", level(100 + sequence), "[]".into()),
        _ => ("delta", "[]".into(), level(90_000 + sequence)),
    };
    let data = format!(r#"{{"s":"BTCUSDT","b":{bids},"a":{asks},"seq":{sequence}}}"#);
    format!(r#"{{"topic":"orderbook.1.BTCUSDT","type":"{kind}","data":{data}}}"#) + "\n"
}

fn frames(sequences: std::ops::Range<u64>) -> String {
    sequences.map(frame).collect()
}

#[track_caller]
fn assert_right(quotes: &[Value]) {
    for quote in quotes {
        let sequence = number(&quote["sequence"]);
        let (bid, ask) = (
            sequence.saturating_sub(1 - sequence % 2),
            sequence - sequence % 2,
        );
        let right = [100 + bid, 90_000 + ask].map(|price| Value::from(price.to_string()));
        assert_eq!([&quote["bid"], &quote["ask"]], right.each_ref(), "{quote}");
    }
}

fn a_new_worker_waits_for_both_sides(mut broker: impl Broker) {
    let first = worker(&broker, "--format bybit --max-unsettled 16");
    for part in [0..100, 100..200] {
        publish(&broker, "bybit", &frames(part.clone()));
        broker.await_records(part.end as usize);
    }
    stop(first);
    assert_eq!(
        (broker.quotes().len(), broker.dead_letters().len()),
        (200, 0)
    );

    publish(&broker, "bybit", &frames(200..203));
    let _second = worker(&broker, "--format bybit");
    broker.await_records(203);
    let quotes = broker.quotes();
    assert_right(&quotes);
    assert_eq!(column(&quotes[200..], "bid"), "301 301");
    assert_eq!(broker.dead_letters(), [frame(200).trim()]);
}

#[test]
#[ignore = "needs redis-server"]
fn a_new_worker_waits_for_both_sides_on_redis() {
    a_new_worker_waits_for_both_sides(Streams::new(1));
}

#[test]
#[ignore = "takes some seconds"]
fn a_new_worker_waits_for_both_sides_on_kafka() {
    a_new_worker_waits_for_both_sides(Topics::mock());
}

#[test]
#[ignore = "needs redis-server"]
fn deltas_that_a_dead_worker_held_are_applied_in_their_order() {
    let mut broker = Streams::new(1);
    publish(&broker, "bybit", &frames(0..9));
    let mut redis = broker.server.connect();
    let () = redis.xgroup_create("ticks", "g", 0).unwrap();
    let as_one = StreamReadOptions::default().group("g", "one").count(5);
    let _: StreamReadReply = redis.xread_options(&["ticks"], &[">"], &as_one).unwrap();

    let _running = worker(&broker, "--format bybit --consumer one");
    broker.await_records(9);
    assert_eq!(broker.quotes().len(), 9);
    assert_right(&broker.quotes());
}

#[test]
#[ignore = "needs redis-server"]
fn a_delta_is_not_applied_across_entries_that_were_trimmed_unread() {
    let mut broker = Streams::new(1);
    publish(&broker, "bybit", &frames(0..3));
    let _running = worker(&broker, "--format bybit");
    broker.await_records(3);
    let mut at_once = redis::pipe();
    for sequence in 3..7 {
        let frame = ("frame", frame(sequence));
        at_once.cmd("XADD").arg(("ticks", "MAXLEN", 2, "*", frame));
    }
    at_once.atomic().exec(&mut broker.server.connect()).unwrap();
    broker.await_records(5);
    assert_eq!(broker.dead_letters(), [frame(5)]);
    assert_right(&broker.quotes());
}

#[test]
#[ignore = "needs redis-server"]
fn workers_that_share_a_stream_write_no_wrong_quote() {
    let mut broker = Streams::new(1);
    let workers = [(); 3].map(|()| worker(&broker, "--format bybit --max-unsettled 8"));
    for part in 0..5 {
        publish(&broker, "bybit", &frames(part * 600..(part + 1) * 600));
    }
    broker.await_records(3000);
    let reports = workers.map(stop);
    let has_read = |report: &&Value| number(&list(&report["sources"])[0]["read"]) > 0;
    assert!(reports.iter().filter(has_read).count() > 1);
    assert_right(&broker.quotes());
}
