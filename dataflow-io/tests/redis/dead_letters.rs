use std::time::Duration;

use dataflow_io::redis::{Entry, NewEntry, RedisExt};
use dataflow_ops::prelude::*;

use crate::support::*;

fn letter(n: u64, error: &str, counts: [u64; 2], id: impl ToString, consumer: &str) -> Fields {
    let fields = [
        ("n", n.to_string()),
        ("dead.error", error.into()),
        ("dead.attempts", counts[0].to_string()),
        ("dead.deliveries", counts[1].to_string()),
        ("dead.stream", "s".into()),
        ("dead.id", id.to_string()),
        ("dead.group", "g".into()),
        ("dead.consumer", consumer.into()),
    ];
    fields.map(|(name, value)| (name.into(), value)).into()
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_pipeline_dead_letters_a_poison_entry_in_a_full_redis() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..20);
    server.limit_memory(1);
    let price = |entry: Entry| async move {
        match number(&entry) {
            7 => Err(Failure::Transient("no price")),
            n => Ok(n),
        }
    };
    let retry = Retry::new(capacity!(3), Duration::ZERO, Duration::ZERO);
    let source = server.source("s").with_consumer("me").entries().take(20);
    let (priced, dead) = source
        .map_async_retry(capacity!(4), retry, price)
        .dead_letters(["priced", "dead"]);
    let mut graph = Graph::new();
    let priced = graph.sink("count", priced.bounded(capacity!(8), Wait).count());
    let dead = dead.bounded(capacity!(8), Wait);
    graph.sink(
        "store",
        dead.into_redis_dead_letters(&server.redis, capacity!(8)),
    );
    in_time(graph.run().unwrap().wait()).await.unwrap();

    assert_eq!(priced.await.unwrap(), 19);
    assert_eq!(
        server.entries("s.dead"),
        [letter(7, "no price", [3, 1], ids[7], "me")]
    );
    assert_eq!(server.pending("s"), []);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn the_janitor_works_in_a_full_redis_and_without_demand() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..4);
    server.leave_pending("s", "dead", 3);
    server.limit_memory(1);
    let source = server.source("s").with_dead_letters("morgue");
    let worker = Worker::stalled(source.with_claim_after(5 * SOON), capacity!(1));
    worker.has_seen(1).await;
    for id in &ids[1..3] {
        server.run(&format!("XCLAIM s g dead 0 {id} RETRYCOUNT 5"));
    }
    until("both are buried", || worker.ledger().dead_lettered == 2).await;
    let error = "not settled after delivery 5";
    let letters = [1, 2].map(|n| letter(n, error, [5, 5], ids[n as usize], "dead"));
    assert_eq!(server.entries("morgue"), letters);
    assert!(server.pending("s").iter().all(|row| row.1 < 5));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_entry_that_kills_its_worker_takes_no_neighbour_along() {
    let server = Server::start(&[]);
    server.add("s", 0..40);
    let source = server.source("s").with_consumer("me");
    let (mut crashes, mut done) = (0, Vec::new());
    while done.len() < 39 {
        let work = |batch: Vec<Entry>| {
            let numbers: Vec<_> = batch.iter().map(number).collect();
            assert!(!numbers.contains(&13), "this entry is poison");
            numbers
        };
        let entries = source.clone().with_max_deliveries(capacity!(3)).entries();
        let batches = entries.take(40 - done.len() - usize::from(crashes == 3));
        let batches = batches.chunks_timeout(capacity!(40), Duration::from_millis(10));
        let outcome = in_time(batches.map(work).for_each(|numbers| done.extend(numbers))).await;
        crashes += u32::from(outcome.is_err());
    }
    done.sort();
    assert_eq!((crashes, done), (3, [range(0..13), range(14..40)].concat()));
    assert_eq!(server.numbers("s.dead"), [13]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn last_deliveries_do_not_stall_a_batch_that_waits_to_fill() {
    let server = Server::start(&[]);
    server.add("s", 0..6);
    server.leave_pending("s", "me", 3);
    let source = server
        .source("s")
        .with_consumer("me")
        .with_claim_after(SOON);
    let entries = source.with_max_deliveries(capacity!(2)).entries();
    let batch = in_time(entries.chunks(capacity!(6)).first()).await;
    assert_eq!(batch.unwrap().unwrap().len(), 6);
    assert_eq!(server.len("s.dead"), 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_entry_that_is_pending_for_too_long_is_dead_lettered() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..2);
    server.leave_pending("s", "dead", 1);
    server.run(&format!("XCLAIM s g dead 0 {} IDLE 60000 JUSTID", ids[0]));
    let source = server
        .source("s")
        .with_consumer("me")
        .with_max_pending(SOON);
    let worker = Worker::stalled(source, capacity!(1));
    until("both are buried", || worker.ledger().dead_lettered == 2).await;
    let letters = [(0, "dead"), (1, "me")].map(|(n, owner)| {
        letter(
            n,
            "pending for more than 200ms",
            [1, 1],
            ids[n as usize],
            owner,
        )
    });
    assert_eq!(server.entries("s.dead"), letters);
    assert_eq!(server.pending("s"), []);
    assert_eq!(worker.finish().await, [1]);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn an_entry_with_too_many_fields_for_a_script_is_still_dead_lettered() {
    let server = Server::start(&[]);
    server.run(&format!("XADD s *{}", " name value".repeat(5000)));
    server.leave_pending("s", "me", 1);
    let source = server.source("s").with_consumer("me");
    let worker = Worker::start(source.with_max_deliveries(capacity!(1)));
    until("it is buried", || worker.ledger().dead_lettered == 1).await;
    let error = &server.entries("s.dead")[0]["dead.error"];
    let cut = 5000 + 7 - NewEntry::MAX_FIELDS;
    assert!(error.ends_with(&format!("(its last {cut} fields are left out)")));
}
