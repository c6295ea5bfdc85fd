//! Redis at `maxmemory`.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dataflow_io::redis::{NewEntry, RedisExt};
use dataflow_ops::prelude::*;
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::support::*;

const ROOM: u64 = 1 << 20;

/// `ROOM` holds fewer than 512 of these.
fn bulky(n: u64) -> NewEntry {
    numbered(n).with("padding", [b'x'; 2048])
}

fn small_server() -> (Server, u64) {
    let server = Server::start(&["--latency-tracking", "no"]);
    let limit = server.used_memory() + ROOM;
    server.limit_memory(limit);
    (server, limit)
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_full_redis_backpressures_a_writer_and_keeps_its_order() {
    let (server, _) = small_server();
    let offered = Arc::new(AtomicU64::new(0));
    let counter = offered.clone();
    let entries = from_iter(0..2000).map(move |_| bulky(counter.fetch_add(1, Relaxed)));
    let mut running = run(entries.into_redis(server.redis.sink(["s"], capacity!(100))));
    until("it is full", || server.has_been_full()).await;
    sleep(SOON).await;
    assert!(offered.load(Relaxed) <= server.len("s") + 100);
    assert!(server.len("s") < 600);

    server.limit_memory(0);
    in_time(running.wait()).await.unwrap();
    assert_eq!(server.numbers("s"), range(0..2000));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_tenfold_latency_spike_slows_the_writer_and_loses_nothing() {
    const ENTRIES: u64 = 3000;
    let (server, limit) = small_server();
    let latency = Arc::new(AtomicU64::new(4));
    let stored = Arc::new(Mutex::new(Vec::new()));
    let (millis, store) = (latency.clone(), stored.clone());
    let call = move |entry| {
        let latency = Duration::from_millis(millis.load(Relaxed));
        async move {
            sleep(latency).await;
            number(&entry)
        }
    };
    let calls = server
        .source("s")
        .with_trimming()
        .entries()
        .map_async(capacity!(16), call);
    let worker = run(calls.for_each(move |n| store.lock().push(n)));
    let offered = Arc::new(AtomicU64::new(0));
    let counter = offered.clone();
    let entries = from_iter(0..ENTRIES).map(move |_| bulky(counter.fetch_add(1, Relaxed)));
    let mut writer = run(entries.into_redis(server.redis.sink(["s"], capacity!(64))));

    let has_stored = async |count| {
        until("enough is stored", || {
            let (offered, stored) = (offered.load(Relaxed), stored.lock().len() as u64);
            assert!(
                offered < stored + 800,
                "the writer is at {offered}, the store at {stored}"
            );
            assert!(server.pending("s").len() <= 64);
            assert!(server.used_memory() < limit + ROOM);
            stored >= count
        })
        .await;
    };
    has_stored(500).await;
    latency.store(40, Relaxed);
    server.run("CONFIG RESETSTAT");
    has_stored(1300).await;
    assert!(server.has_been_full());
    latency.store(4, Relaxed);
    has_stored(ENTRIES).await;
    in_time(writer.wait()).await.unwrap();
    drain(worker).await;
    assert_eq!(*stored.lock(), range(0..ENTRIES));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_worker_whose_input_has_filled_redis_can_write_its_output() {
    let (server, _) = small_server();
    let entries = from_iter(0..2000).map(bulky);
    let mut writer = run(entries.into_redis(server.redis.sink(["in"], capacity!(64))));
    until("it is full", || server.has_been_full()).await;

    let source = server.source("in").with_trimming().entries().take(2000);
    let output = source.map(|entry| numbered(number(&entry)));
    in_time(output.into_redis(server.redis.sink(["out"], capacity!(64))))
        .await
        .unwrap();
    in_time(writer.wait()).await.unwrap();
    assert_eq!(server.numbers("out"), range(0..2000));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_entry_that_stays_pending_does_not_pin_the_memory_behind_it() {
    let server = Server::start(&[]);
    let entries = from_iter(0..1500).map(bulky);
    in_time(entries.into_redis(server.redis.sink(["in"], capacity!(64))))
        .await
        .unwrap();
    server.leave_pending("in", "dead", 1);
    server.limit_memory(server.used_memory());

    let source = server
        .source("in")
        .with_claim_after(10 * PATIENCE)
        .with_trimming();
    let output = source
        .entries()
        .take(1499)
        .map(|entry| bulky(number(&entry)));
    let sink = server.redis.sink(["out"], capacity!(64));
    in_time(output.into_redis(sink.with_overdraft(2 * ROOM)))
        .await
        .unwrap();
    assert_eq!(server.numbers("out"), range(1..1500));
    assert_eq!(server.numbers("in")[0], 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_overdraft_is_bounded() {
    let (server, limit) = small_server();
    let sink = server.redis.sink(["s"], capacity!(64)).with_overdraft(ROOM);
    let _running = run(from_iter(0..).map(bulky).into_redis(sink));
    until("it is overdrawn", || {
        server.used_memory() > limit + ROOM / 2
    })
    .await;
    sleep(3 * SOON).await;
    assert!(server.used_memory() < limit + 2 * ROOM);
}
