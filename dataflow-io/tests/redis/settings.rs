//! What is refused at the start.

use std::time::Duration;

use dataflow_io::redis::{EntryId, Redis, RedisError, RedisExt};
use dataflow_ops::prelude::*;

use crate::support::*;

/// The errors of a source and of a sink that has nothing to write yet.
async fn refusals(redis: &Redis) -> [RedisError; 2] {
    let source = redis.source("g", ["s"], capacity!(8)).entries();
    let nothing = from_stream(futures::stream::pending()).map(numbered);
    let sink = nothing.into_redis(redis.sink(["s"], capacity!(8)));
    [failure(source.count()).await, failure(sink).await]
}

async fn assert_refused(redis: &Redis, reason: &str) {
    for error in refusals(redis).await {
        let shown = format!("{error} {error:?} {redis:?}");
        assert!(error.to_string().contains(reason), "{shown}");
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

async fn assert_works(redis: &Redis) {
    let entry = once(numbered(0)).into_redis(redis.sink(["s"], capacity!(1)));
    in_time(entry).await.unwrap();
    let read = redis.source("g", ["s"], capacity!(8)).entries().first();
    assert!(in_time(read).await.unwrap().is_some());
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_policy_that_can_evict_the_stream_is_refused_by_name() {
    let server = Server::start(&["--maxmemory-policy", "allkeys-lru"]);
    assert_refused(&server.redis, "`maxmemory-policy` is `allkeys-lru`").await;
    assert!(!server.ask::<bool>("EXISTS s"));
    server.run("CONFIG SET maxmemory-policy volatile-ttl");
    assert_works(&server.redis).await;
    server.run("EXPIRE s 1000");
    assert_refused(&server.redis, "`maxmemory-policy` is `volatile-ttl`").await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_policy_is_checked_again_on_reconnecting() {
    let server = Server::start(&[]);
    server.add("s", 0..1);
    let mut worker = Worker::start(server.source("s"));
    worker.has_seen(1).await;
    server.run("CONFIG SET maxmemory-policy allkeys-random");
    server.run("CLIENT KILL TYPE normal");
    let error = failure(worker.running.wait()).await;
    assert!(matches!(error, RedisError::Eviction(_)), "{error}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_needs_no_config_command_and_can_do_without_info() {
    let server = Server::start(&["--rename-command", "CONFIG", ""]);
    assert_works(&server.redis).await;
    server.run("ACL SETUSER default -info");
    assert_refused(&server.redis, "without_server_check").await;
    assert_works(&server.redis.clone().without_server_check()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_wrong_address_or_password_fails_at_the_start_and_shows_no_secret() {
    let mut server = Server::start(&[]);
    let url = server.process.url();
    let with = |password| Redis::new(url.replace("//", &format!("//:{password}@"))).unwrap();
    server.run("CONFIG SET requirepass hunter2-right");
    assert_works(&with("hunter2-right")).await;
    assert_refused(&with("hunter2-wrong"), "WRONGPASS").await;
    assert_refused(&server.redis, "NOAUTH").await;
    server.process.kill();
    let address = url.replace("redis://", "cannot use Redis at ");
    assert_refused(&with("hunter2-right"), &address).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn settings_that_cannot_work_are_refused() {
    let server = Server::start(&[]);
    let source = |streams: &[&str]| server.redis.source("g", streams, capacity!(8));
    let faults = [
        (source(&[]), "no stream is named"),
        (source(&["a", "a"]), "`a` is named twice"),
        (
            source(&["a", "a.dead"]),
            "its own dead letters from `a.dead`",
        ),
        (
            source(&["a"]).with_claim_after(Duration::ZERO),
            "less than 100ms",
        ),
        (source(&["a"]).with_existing_group(), "no group `g` on `a`"),
    ];
    for (source, fault) in faults {
        let error = failure(source.entries().count()).await;
        assert!(error.to_string().ends_with(fault), "{error}");
    }
    assert_eq!(server.ask::<u64>("DBSIZE"), 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_longest_times_are_no_fault() {
    let server = Server::start(&[]);
    server.add("s", 0..2);
    server.leave_pending("s", "me", 1);
    let redis = server.redis.clone().with_timeout(Duration::MAX);
    let source = redis.source("g", ["s"], Capacity::MAX).with_consumer("me");
    let source = source
        .with_claim_after(Duration::MAX)
        .with_max_pending(Duration::MAX);
    let worker = Worker::start(source.with_max_deliveries(capacity!(2)));
    worker.has_seen(2).await;
    assert_eq!(worker.finish().await, [0, 1]);
}

#[test]
fn a_malformed_url_is_refused_without_being_shown() {
    for url in [
        "localhost:6379/hunter2",
        "http://:hunter2@host",
        "redis://:hunter2@host/db",
    ] {
        let error = Redis::new(url).unwrap_err();
        assert!(matches!(error, RedisError::Url(_)));
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
}

#[test]
fn ids_are_ordered_as_numbers_and_written_as_redis_does() {
    let id = |text: &str| text.parse::<EntryId>();
    assert!(id("9-10").unwrap() < id("10-2").unwrap());
    assert!(id("10-2").unwrap() < id("10-10").unwrap());
    assert_eq!(id(&EntryId::MAX.to_string()), Ok(EntryId::MAX));
    assert!(
        ["", "5", "5-", "a-1", "1-2-3"]
            .iter()
            .all(|text| id(text).is_err())
    );
}
