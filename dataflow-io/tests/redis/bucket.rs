use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use dataflow_io::redis::{GlobalBucket, GlobalKeyedBuckets, Redis, WhenDown};
use dataflow_ops::overload::Shortfall::{Borrow, Refuse};
use dataflow_ops::overload::{RateLimiter, Refusal};
use dataflow_ops::prelude::*;
use test_servers::Process;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);
/// A token each hour, so that none accrues during a test.
const SLOW: Rate = Rate::new(capacity!(1), HOUR, capacity!(3));

async fn slow_bucket(server: &Server, name: &str, when_down: WhenDown) -> GlobalBucket {
    let bucket = GlobalBucket::connect(&server.redis, name, SLOW, when_down);
    bucket.await.unwrap()
}

#[track_caller]
fn assert_hours(wait: Duration, hours: u32) {
    assert!(
        (hours * HOUR - PATIENCE..=hours * HOUR).contains(&wait),
        "{wait:?}"
    );
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn it_answers_as_a_local_bucket_does_even_in_a_full_redis() {
    let server = Server::start(&["--maxmemory", "1"]);
    let one = slow_bucket(&server, "b", WhenDown::Refuse).await;
    let other = slow_bucket(&server, "b", WhenDown::Refuse).await;
    assert_eq!(one.take((), 4, Refuse).await, Err(Refusal::AboveBurst));
    assert_eq!(one.take((), 2, Refuse).await, Ok(Duration::ZERO));
    let Err(Refusal::Exhausted(wait)) = other.take((), 3, Refuse).await else {
        panic!("only one token is left");
    };
    assert_hours(wait, 2);
    assert_eq!(other.take((), 1, Refuse).await, Ok(Duration::ZERO));
    assert_hours(one.take((), 5, Borrow).await.unwrap(), 5);
    assert_hours(other.take((), 1, Borrow).await.unwrap(), 6);
    assert_hours(Duration::from_secs(server.ask::<u64>("TTL b") - 2), 9);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn callers_who_ask_at_once_get_exactly_the_burst() {
    let server = Server::start(&[]);
    let bucket = slow_bucket(&server, "b", WhenDown::Refuse).await;
    let answers = futures::future::join_all((0..600).map(|_| bucket.take((), 1, Refuse))).await;
    assert_eq!(answers.iter().flatten().count(), 3);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn each_key_has_a_bucket_and_keys_are_bounded() {
    let server = Server::start(&[]);
    let connect = |name, rate| {
        GlobalKeyedBuckets::connect(&server.redis, name, capacity!(2), rate, WhenDown::Refuse)
    };
    let buckets = connect("slow", SLOW).await.unwrap();
    let answers = from_iter([1, 1, 1, 1, 2, 3, 2]).rate_limit_by(buckets, |&key| (key, 1));
    let answers = answers.map(|answer| match answer.map_err(|it| it.refusal) {
        Ok(_) => 'y',
        Err(Refusal::Exhausted(_)) => 'e',
        Err(Refusal::TooManyKeys(_)) => 'k',
        Err(_) => '?',
    });
    let answers = answers.collect(capacity!(7)).await.unwrap();
    assert_eq!(String::from_iter(answers), "yyyeyky");

    let quick = connect("quick", Rate::per_second(capacity!(100), capacity!(1)));
    let keys = from_iter(0..20).throttle_by(quick.await.unwrap(), |&key| (key, 1));
    assert_eq!(in_time(keys.count()).await.unwrap(), 20);
    assert!(server.ask::<u64>("ZCARD quick") <= 2);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn while_redis_is_down_it_does_as_it_was_told_and_then_recovers() {
    let mut server = Server::start(&[]);
    let local = WhenDown::Local(Rate::new(capacity!(1), HOUR, capacity!(2)));
    let mut buckets = Vec::new();
    for (when_down, admits) in [(WhenDown::Refuse, 0), (WhenDown::Admit, 9), (local, 2)] {
        buckets.push((
            slow_bucket(&server, &format!("b{admits}"), when_down).await,
            admits,
        ));
    }
    server.process.kill();
    for (bucket, admits) in &buckets {
        let admitted = from_iter(0..9)
            .rate_limit(bucket.clone())
            .filter_map(Result::ok);
        assert_eq!(admitted.count().await.unwrap(), *admits);
        assert_eq!(bucket.fallbacks(), 9);
    }
    let refusing = buckets.remove(0).0;
    let answer = refusing.take((), 1, Refuse).await;
    assert!(matches!(answer, Err(Refusal::Unavailable(_))));

    let mut waiting = run(from_iter(0..1).throttle(refusing).count());
    server.process.restart();
    in_time(waiting.wait()).await.unwrap();
    assert!(server.ask::<bool>("EXISTS b0"));
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn one_late_reply_or_a_closed_connection_is_no_outage() {
    let server = Server::start(&[]);
    let bucket = slow_bucket(&server, "b", WhenDown::Refuse).await;
    server.run("CLIENT KILL TYPE normal");
    assert_eq!(bucket.take((), 1, Refuse).await, Ok(Duration::ZERO));
    server.run("CLIENT PAUSE 60000 WRITE");
    let late = bucket.take((), 1, Refuse).await;
    assert!(matches!(late, Err(Refusal::Unavailable(_))));
    server.run("CLIENT UNPAUSE");
    assert_eq!(bucket.take((), 1, Refuse).await, Ok(Duration::ZERO));
    assert_eq!(bucket.fallbacks(), 1);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_key_that_holds_something_else_is_refused_at_the_start() {
    let server = Server::start(&[]);
    server.run("SET b text");
    let bucket = GlobalBucket::connect(&server.redis, "b", SLOW, WhenDown::Admit).await;
    assert!(bucket.unwrap_err().to_string().contains("WRONGTYPE"));
}

const RATE: usize = 50;
const BURST: usize = 10;
/// Streams in each process: so many that the bucket is what limits them, on a busy machine too.
const STREAMS: usize = 25;
const ITEMS: usize = 4;
const CHILD_URL: &str = "GLOBAL_BUCKET_URL";

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

/// Prints the time of each admission.
async fn admit_as_a_child(url: String) {
    let redis = Redis::new(url).unwrap();
    let rate = Rate::per_second(capacity!(RATE), capacity!(BURST));
    let bucket = GlobalBucket::connect(&redis, "shared", rate, WhenDown::Refuse);
    let bucket = bucket.await.unwrap();
    let streams = (0..STREAMS).map(|_| {
        let admitted = from_iter(0..ITEMS).throttle(bucket.clone());
        admitted
            .for_each(|_| println!("\nadmitted {}", now()))
            .into_future()
    });
    futures::future::try_join_all(streams).await.unwrap();
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn two_processes_admit_the_rate_between_them() {
    if let Ok(url) = std::env::var(CHILD_URL) {
        return admit_as_a_child(url).await;
    }
    let server = Server::start(&[]);
    let began = now();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["two_processes_admit_the_rate", "--ignored", "--nocapture"])
        .env(CHILD_URL, server.process.url())
        .stdout(Stdio::piped());
    let children = [(); 2].map(|()| Process::start(&mut command));
    let times = children.map(|mut child| {
        let lines = BufReader::new(child.child().stdout.take().unwrap()).lines();
        let time = |line: String| line.strip_prefix("admitted ")?.parse().ok();
        lines
            .map(Result::unwrap)
            .filter_map(time)
            .collect::<Vec<f64>>()
    });

    let mut all = times.concat();
    assert_eq!(all.len(), 2 * STREAMS * ITEMS);
    all.sort_by(f64::total_cmp);
    let allowed = |from: f64| BURST as f64 + RATE as f64 * (all[all.len() - 1] - from);
    let admitted = all.len() as f64;
    assert!(
        admitted <= allowed(began) + 1.0,
        "{admitted} of {}",
        allowed(began)
    );
    assert!(
        admitted >= 0.8 * allowed(all[0]),
        "{admitted} of {}",
        allowed(all[0])
    );
}
