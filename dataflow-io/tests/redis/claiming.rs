use std::time::Duration;

use dataflow_ops::prelude::*;
use tokio::time::sleep;

use crate::support::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_named_consumer_first_takes_up_what_it_left_pending() {
    let server = Server::start(&[]);
    server.add("s", 0..2500);
    server.leave_pending("s", "me", 2100);
    let worker = Worker::start(server.source("s").with_consumer("me"));
    worker.has_seen(2500).await;
    let is_counted = |it: &_| 1 + u64::from(number(it) < 2100) == it.deliveries();
    assert!(worker.seen().iter().all(is_counted));
    assert_eq!(worker.finish().await, range(0..2500));
    assert_eq!(server.pending("s"), []);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_dead_consumers_entries_are_claimed_on_demand_and_it_is_removed() {
    let server = Server::start(&[]);
    server.add("s", 0..50);
    server.leave_pending("s", "dead", 50);
    let worker = Worker::stalled(server.source("s").with_claim_after(SOON), capacity!(5));
    worker.has_seen(5).await;
    sleep(2 * SOON).await;
    let untouched = |row: &&(String, u64)| **row == ("dead".into(), 1);
    assert_eq!(server.pending("s").iter().filter(untouched).count(), 45);

    worker.release();
    worker.has_seen(50).await;
    until("it is removed", || {
        !server.consumers("s").contains(&"dead".into())
    })
    .await;
    assert_eq!(worker.finish().await, range(0..50));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn nothing_is_taken_from_a_consumer_that_is_only_backpressured() {
    let server = Server::start(&[]);
    server.add("s", 0..20);
    let claim_after = Duration::from_secs(2);
    let source = server.source("s").with_claim_after(claim_after);
    let stalled = Worker::stalled(source.clone().with_consumer("stalled"), capacity!(20));
    stalled.has_seen(20).await;
    let eager = Worker::start(source);
    sleep(2 * claim_after).await;
    assert_eq!(server.pending("s"), vec![("stalled".into(), 1); 20]);
    assert_eq!(eager.ledger().consumers, Some(2));
    assert_eq!(eager.finish().await, range(0..0));
    assert_eq!(stalled.finish().await, range(0..20));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_another_has_claimed_is_not_taken_back() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..2);
    let source = server
        .source("s")
        .with_claim_after(SOON)
        .with_consumer("me");
    let worker = Worker::stalled(source, capacity!(2));
    worker.has_seen(2).await;
    server.run(&format!("XCLAIM s g other 0 {}", ids[0]));
    sleep(3 * SOON).await;
    assert_eq!(server.pending("s"), [("other".into(), 2), ("me".into(), 1)]);
}

/// Known failure 28.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn pending_entries_that_were_trimmed_away_are_counted_and_passed() {
    for owner in ["dead", "me"] {
        let server = Server::start(&[]);
        server.add("s", 0..300);
        server.leave_pending("s", owner, 300);
        server.run("XTRIM s MAXLEN 10");
        let source = server
            .source("s")
            .with_claim_after(SOON)
            .with_consumer("me");
        let worker = Worker::start(source);
        worker.has_seen(10).await;
        assert_eq!(worker.ledger().lost, 290);
        assert_eq!(worker.finish().await, range(290..300));
        assert_eq!(server.pending("s"), []);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_a_failed_pipeline_dropped_is_claimed_without_the_wait() {
    let server = Server::start(&[]);
    server.add("s", 0..10);
    let source = server.source("s").with_claim_after(10 * PATIENCE);
    let failing = source.clone().entries().collect(capacity!(10));
    server.add("s", 10..11);
    assert!(in_time(failing).await.is_err());
    let worker = Worker::start(source);
    worker.has_seen(11).await;
    assert_eq!(worker.finish().await, range(0..11));
}
