use std::time::{Duration, Instant};

use dataflow_io::redis::{RedisError, RedisExt};
use dataflow_ops::prelude::*;
use tokio::time::sleep;

use crate::proxy::Proxy;
use crate::support::*;

const DURABLE: [&str; 4] = ["--appendonly", "yes", "--appendfsync", "always"];

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_restart_with_persistence_loses_and_repeats_nothing() {
    let mut server = Server::start(&DURABLE);
    let entries = from_iter(0..3000).map(numbered);
    let paced = TokenBucket::new(Rate::per_second(capacity!(3000), capacity!(50)));
    let writer = entries.throttle(paced);
    let mut writer = run(writer.into_redis(server.redis.sink(["in"], capacity!(64))));
    let output = server.source("in").with_trimming().entries();
    let output = output.map(|entry| numbered(number(&entry)));
    let worker = run(output.into_redis(server.redis.sink(["out"], capacity!(64))));
    for written in [300, 1200] {
        until("enough is written", || server.len("out") >= written).await;
        server.process.restart();
    }
    in_time(writer.wait()).await.unwrap();
    until("all is written", || server.len("out") >= 3000).await;
    assert_eq!(ledger(&worker).lost, 0);
    drain(worker).await;
    assert_eq!(server.numbers("out"), range(0..3000));
    assert_eq!(server.pending("in"), []);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn after_a_restart_without_persistence_a_source_fails_even_without_demand() {
    for is_made_anew in [false, true] {
        let mut server = Server::start(&[]);
        server.add("s", 0..3);
        let mut worker = Worker::stalled(server.source("s"), capacity!(1));
        worker.has_seen(1).await;
        server.process.restart();
        if is_made_anew {
            server.add("s", 0..9);
            server.run("XGROUP CREATE s g 0");
        }
        let monitor = worker.running.monitor();
        sleep(5 * SOON).await;
        worker.release();
        let error = failure(worker.running.wait()).await;
        assert!(matches!(error, RedisError::Vanished(_)), "{error}");
        assert_eq!(monitor.snapshot().sources[0].read, 1);
        assert_eq!(server.ask::<bool>("EXISTS s"), is_made_anew);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stream_or_a_group_that_is_deleted_is_an_error() {
    let server = Server::start(&[]);
    for deletion in ["XGROUP DESTROY s g", "DEL s"] {
        server.add("s", 0..1);
        let mut worker = Worker::start(server.source("s"));
        worker.has_seen(1).await;
        server.run(deletion);
        let error = failure(worker.running.wait()).await;
        assert!(matches!(error, RedisError::Vanished(_)), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_sink_does_not_make_a_vanished_stream_anew() {
    let mut server = Server::start(&[]);
    let (inlet, entries) = inlet("entries").bounded(capacity!(4), Wait);
    let mut running = run(entries.into_redis(server.redis.sink(["s"], capacity!(1))));
    for n in 0..2 {
        inlet.send(numbered(n)).await.unwrap();
    }
    until("both are written", || server.len("s") == 2).await;
    server.process.restart();
    inlet.send(numbered(2)).await.unwrap();
    let error = failure(running.wait()).await;
    assert!(
        error.to_string().ends_with("there is no stream `s`"),
        "{error}"
    );
    assert_eq!(server.len("s"), 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_read_whose_reply_is_lost_is_taken_up_in_order_and_once() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server).await;
    server.add("s", 0..5);
    let source = proxy.redis.source("g", ["s"], capacity!(64));
    let worker = Worker::stalled(source.with_claim_after(10 * PATIENCE), capacity!(10));
    worker.has_seen(5).await;
    proxy.lose_reply_with("$1\r\nn\r\n");
    server.add("s", 5..30);
    worker.has_seen(10).await;
    worker.release();
    worker.has_seen(30).await;
    assert!(proxy.has_lost_it());
    assert_eq!(worker.finish().await, range(0..30));
    assert_eq!(server.pending("s"), []);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_write_whose_reply_is_lost_is_not_added_twice() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server).await;
    proxy.lose_reply_with("$-1\r\n");
    let entries = from_iter(0..100).map(numbered);
    in_time(entries.into_redis(proxy.redis.sink(["s"], capacity!(20))))
        .await
        .unwrap();
    assert!(proxy.has_lost_it());
    assert_eq!(server.numbers("s"), range(0..100));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_slow_reply_is_waited_for() {
    let server = Server::start(&[]);
    server.add("s", 0..1);
    let worker = Worker::start(server.source("s"));
    worker.has_seen(1).await;
    let newest: u64 = server.ask("CLIENT ID");
    server.run("CLIENT PAUSE 1500");
    server.add("s", 1..2);
    worker.has_seen(2).await;
    // None of its three connections has been replaced.
    let clients: String = server.ask("CLIENT LIST");
    let id = |client: &str| client.split(['=', ' ']).nth(1).unwrap().parse::<u64>();
    let is_old = |client: &&str| id(client).unwrap() < newest;
    assert_eq!(clients.lines().filter(is_old).count(), 3, "{clients}");
    assert_eq!(worker.finish().await, [0, 1]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_drain_while_redis_is_down_ends_with_an_error() {
    let mut server = Server::start(&[]);
    let redis = server.redis.clone().with_timeout(Duration::from_secs(2));
    server.add("s", 0..3);
    let mut reader = Worker::stalled(redis.source("g", ["s"], capacity!(8)), capacity!(3));
    let entries = from_iter(0..)
        .map(numbered)
        .edge("queue")
        .bounded(capacity!(4), Wait);
    let mut writer = run(entries.into_redis(redis.sink(["out"], capacity!(2))));
    reader.has_seen(3).await;
    until("it writes", || server.len("out") > 0).await;
    server.process.kill();
    reader.release();

    for running in [&reader.running, &writer] {
        running.drain();
    }
    for running in [&mut reader.running, &mut writer] {
        let error = failure(running.wait()).await;
        assert!(matches!(error, RedisError::Down { .. }), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn after_an_outage_the_other_members_get_time_to_show_that_they_are_alive() {
    let mut server = Server::start(&DURABLE);
    server.add("s", 0..1);
    let claim_after = Duration::from_secs(2);
    let worker = Worker::start(server.source("s").with_claim_after(claim_after));
    worker.has_seen(1).await;
    let mut give_to_another = redis::pipe();
    give_to_another.atomic().cmd("XADD").arg(("s", "*", "n", 1));
    give_to_another
        .cmd("XREADGROUP")
        .arg(("GROUP", "g", "other", "STREAMS", "s", ">"));
    give_to_another.exec(&mut server.process.connect()).unwrap();
    server.process.kill();
    sleep(claim_after).await;
    server.process.restart();
    let back = Instant::now();
    worker.has_seen(2).await;
    assert!(back.elapsed() >= claim_after / 2, "{:?}", back.elapsed());
}
