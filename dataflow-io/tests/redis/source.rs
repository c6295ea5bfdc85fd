use std::time::Duration;

use dataflow_ops::prelude::*;
use tokio::time::sleep;

use crate::support::*;

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_new_group_reads_from_the_beginning_and_acknowledges_in_batches() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..3000);
    let source = server.redis.source("g", ["s"], capacity!(1000)).entries();
    let mut read = Vec::new();
    let all = source.take(3000).for_each(|entry| read.push(entry));
    in_time(all).await.unwrap();

    assert_eq!(read.iter().map(number).collect::<Vec<_>>(), range(0..3000));
    assert_eq!(read.iter().map(|it| it.id()).collect::<Vec<_>>(), ids);
    assert!(
        read.iter()
            .all(|it| (it.stream(), it.deliveries()) == ("s", 1))
    );
    assert_eq!(
        (server.pending("s"), server.consumers("s")),
        (vec![], vec![])
    );
    assert_eq!(server.len("s"), 3000, "nothing is trimmed unasked");
    assert!(server.calls("xack") < 1000);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_may_start_before_its_stream_exists() {
    let server = Server::start(&[]);
    let worker = Worker::start(server.source("s"));
    until("it has joined", || server.ask("EXISTS s")).await;
    server.add("s", 0..5);
    worker.has_seen(5).await;
    assert_eq!(worker.finish().await, range(0..5));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_reads_no_more_than_the_demand_whatever_the_number_of_streams() {
    let server = Server::start(&[]);
    let streams = ["a", "b", "c", "d", "e"];
    for (stream, first) in streams.into_iter().zip((0..).step_by(100)) {
        server.add(stream, first..first + 20);
    }
    for window in [capacity!(1), capacity!(3), capacity!(7)] {
        let source = server
            .redis
            .source(format!("g{window}"), streams, capacity!(64));
        let worker = Worker::stalled(source, window);
        worker.allow(10);
        worker.has_seen(10 + window.get()).await;
        sleep(SOON).await;
        assert_eq!(worker.ledger().read as usize, 10 + window.get());
        let seen = worker.seen();
        let has_had_a_turn = |stream: &&str| seen.iter().any(|it| it.stream() == *stream);
        assert!(streams.iter().all(has_had_a_turn), "{seen:?}");

        worker.release();
        worker.has_seen(100).await;
        let mut numbers = worker.finish().await;
        numbers.sort_by_key(|n| n / 100);
        let expected: Vec<_> = (0..500).filter(|n| n % 100 < 20).collect();
        assert_eq!(numbers, expected);
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn at_the_bound_it_stops_and_the_snapshot_shows_the_pending_list() {
    let server = Server::start(&[]);
    server.add("s", 0..500);
    server.leave_pending("s", "other", 6);
    let worker = Worker::stalled(server.source("s").with_consumer("me"), capacity!(200));
    let count = || worker.ledger().pending.map(|pending| pending.count);
    until("the list is full", || count() == Some(70)).await;

    let ledger = worker.ledger();
    let pending = ledger.pending.unwrap();
    assert_eq!((ledger.read, ledger.unsettled), (64, 64));
    assert_eq!(
        pending.owners,
        [("me".into(), 64), ("other".into(), 6)].into()
    );
    assert!((Duration::from_millis(500)..PATIENCE).contains(&pending.oldest.unwrap()));
    assert_eq!((ledger.consumers, ledger.partitions[0].lag), (Some(2), 500));
    assert_eq!(worker.finish().await, range(6..70));
    assert_eq!(server.pending("s").len(), 6);
}

/// Known failure 17.
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_stalled_lossy_branch_holds_back_no_acknowledgement() {
    let server = Server::start(&[]);
    server.add("s", 0..1000);
    let [main, side] = server.source("s").entries().fan_out(["main", "side"]);
    let mut graph = Graph::new();
    graph.sink("counted", main.coupled(capacity!(16)).count());
    let side = side.decoupled().bounded(capacity!(4), DropOldest);
    graph.sink("stalled", side.for_each_async(|_| std::future::pending()));
    let running = graph.run().unwrap();
    until("all is settled", || ledger(&running).settled == 1000).await;
    assert_eq!(server.pending("s"), []);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn entries_trimmed_away_unread_are_counted_once_and_leave_no_lag() {
    let server = Server::start(&[]);
    server.add("s", 0..10);
    let worker = Worker::stalled(server.source("s"), capacity!(10));
    worker.has_seen(10).await;
    server.add("s", 10..100);
    server.run("XTRIM s MAXLEN 30");
    worker.release();
    worker.has_seen(40).await;
    until("there is no lag", || {
        worker.ledger().partitions[0].done == 100
    })
    .await;
    assert_eq!(worker.ledger().lost, 60);
    assert_eq!(
        worker.finish().await,
        [range(0..10), range(70..100)].concat()
    );

    server.add("s", 100..101);
    let next = Worker::start(server.source("s"));
    next.has_seen(1).await;
    assert_eq!(next.ledger().lost, 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn what_was_trimmed_before_the_group_began_is_no_loss() {
    let server = Server::start(&[]);
    server.add("s", 0..100);
    server.run("XTRIM s MAXLEN 30");
    let worker = Worker::start(server.source("s"));
    worker.has_seen(30).await;
    assert_eq!(worker.ledger().lost, 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_lag_that_redis_cannot_tell_is_estimated() {
    let server = Server::start(&[]);
    for n in 1..=100 {
        server.run(&format!("XADD s {n}000-0 n {n}"));
    }
    server.run("XGROUP CREATE s g 60000-0");
    server.run("XDEL s 80000-0");
    let worker = Worker::stalled(server.source("s"), capacity!(1));
    worker.has_seen(1).await;
    let lag = worker.ledger().partitions[0].lag;
    assert!((38..=41).contains(&lag), "{lag}");
    worker.release();
    until("it has caught up", || {
        worker.ledger().partitions[0].lag == 0
    })
    .await;
    assert_eq!(worker.finish().await.len(), 39);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn trimming_keeps_what_any_group_has_not_settled() {
    let server = Server::start(&[]);
    let ids = server.add("s", 0..100);
    server.run("XGROUP CREATE s slow 0");
    server.run("XREADGROUP GROUP slow c COUNT 50 STREAMS s >");
    let acknowledge = |ids: &[_]| {
        let mut command = redis::cmd("XACK");
        command.arg(("s", "slow", ids));
        command.exec(&mut server.process.connect()).unwrap();
    };
    acknowledge(&ids[..20]);
    let worker = Worker::start(server.source("s").with_trimming().with_claim_after(SOON));
    until("all is settled", || worker.ledger().settled == 100).await;
    assert_eq!(server.numbers("s"), range(20..100));

    acknowledge(&ids[20..50]);
    until("the unread are left", || server.len("s") <= 51).await;
    assert_eq!(server.numbers("s"), range(49..100));
    server.run("XGROUP DESTROY s slow");
    until("the newest is left", || server.len("s") == 1).await;
    assert_eq!(worker.ledger().lost, 0);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_busy_stream_among_many_is_read_in_batches() {
    let server = Server::start(&[]);
    server.add("s7", 0..2000);
    let streams = (0..64).map(|shard| format!("s{shard}"));
    let entries = server.redis.source("g", streams, capacity!(128)).entries();
    assert_eq!(in_time(entries.take(2000).count()).await.unwrap(), 2000);
    assert!(server.calls("xreadgroup") < 1000);
}
