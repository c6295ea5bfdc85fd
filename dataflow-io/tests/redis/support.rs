use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dataflow_io::redis::{Entry, EntryId, NewEntry, Redis, RedisError, Source};
use dataflow_ops::prelude::*;
use dataflow_ops::{Consumer, Running, SourceSnapshot, Terminal};
use parking_lot::Mutex;
use redis::{FromRedisValue, Value};
use tokio::sync::Semaphore;

pub const PATIENCE: Duration = Duration::from_secs(90);
/// A silence after which a test wants entries claimed.
pub const SOON: Duration = Duration::from_millis(200);

pub type Fields = HashMap<String, String>;

/// A server whose entries have the field `n`, and whose group is `g`.
pub struct Server {
    pub process: test_servers::Redis,
    pub redis: Redis,
}

impl Server {
    pub fn start(settings: &[&str]) -> Self {
        let process = test_servers::Redis::start(settings);
        let redis = Redis::new(process.url()).unwrap();
        Self { process, redis }
    }

    #[track_caller]
    pub fn ask<T: FromRedisValue>(&self, line: &str) -> T {
        self.try_ask(line).unwrap()
    }

    pub fn try_ask<T: FromRedisValue>(&self, line: &str) -> redis::RedisResult<T> {
        let words: Vec<&str> = line.split(' ').collect();
        redis::Cmd::new()
            .arg(words)
            .query(&mut self.process.connect())
    }

    #[track_caller]
    pub fn run(&self, line: &str) {
        self.ask::<Value>(line);
    }

    pub fn add(&self, stream: &str, numbers: Range<u64>) -> Vec<EntryId> {
        let mut commands = redis::pipe();
        for n in numbers {
            commands.cmd("XADD").arg((stream, "*", "n", n));
        }
        commands.query(&mut self.process.connect()).unwrap()
    }

    /// Makes the group, and leaves `count` entries pending for `consumer`.
    pub fn leave_pending(&self, stream: &str, consumer: &str, count: usize) {
        self.run(&format!("XGROUP CREATE {stream} g 0"));
        self.run(&format!(
            "XREADGROUP GROUP g {consumer} COUNT {count} STREAMS {stream} >"
        ));
    }

    pub fn entries(&self, stream: &str) -> Vec<Fields> {
        let entries: Vec<(EntryId, Fields)> = self.ask(&format!("XRANGE {stream} - +"));
        entries.into_iter().map(|(_, fields)| fields).collect()
    }

    pub fn numbers(&self, stream: &str) -> Vec<u64> {
        let entries = self.entries(stream);
        entries.iter().map(|it| it["n"].parse().unwrap()).collect()
    }

    pub fn len(&self, stream: &str) -> u64 {
        self.ask(&format!("XLEN {stream}"))
    }

    /// The owner and the delivery count of each pending entry.
    pub fn pending(&self, stream: &str) -> Vec<(String, u64)> {
        let rows = self.try_ask(&format!("XPENDING {stream} g - + 1000000"));
        let rows: Vec<(EntryId, String, u64, u64)> = rows.unwrap_or_default();
        rows.into_iter().map(|row| (row.1, row.3)).collect()
    }

    pub fn consumers(&self, stream: &str) -> Vec<String> {
        let rows: Vec<Fields> = self.ask(&format!("XINFO CONSUMERS {stream} g"));
        rows.into_iter().map(|row| row["name"].clone()).collect()
    }

    pub fn info(&self, name: &str) -> Option<String> {
        self.ask::<redis::InfoDict>("INFO everything").get(name)
    }

    pub fn calls(&self, command: &str) -> u64 {
        let stats = self.info(&format!("cmdstat_{command}"));
        stats.map_or(0, |it| {
            it.split(['=', ',']).nth(1).unwrap().parse().unwrap()
        })
    }

    pub fn used_memory(&self) -> u64 {
        self.info("used_memory").unwrap().parse().unwrap()
    }

    pub fn has_been_full(&self) -> bool {
        self.info("errorstat_OOM").is_some()
    }

    pub fn limit_memory(&self, bytes: u64) {
        self.run(&format!("CONFIG SET maxmemory {bytes}"));
    }

    pub fn source(&self, stream: &str) -> Source {
        self.redis.source("g", [stream], capacity!(64))
    }
}

pub fn number(entry: &Entry) -> u64 {
    let text = str::from_utf8(entry.get("n").unwrap()).unwrap();
    text.parse().unwrap()
}

pub fn numbered(n: u64) -> NewEntry {
    NewEntry::new("n", n.to_string())
}

pub fn range(numbers: Range<u64>) -> Vec<u64> {
    numbers.collect()
}

pub async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub async fn in_time<T>(work: impl IntoFuture<Output = T>) -> T {
    let outcome = tokio::time::timeout(PATIENCE, work).await;
    outcome.expect("it finishes")
}

/// The error with which `work` ends.
pub async fn failure<T>(work: impl IntoFuture<Output = Result<T, Error>>) -> RedisError {
    let error = in_time(work).await.err().expect("it fails");
    let cause = error.downcast_ref::<RedisError>();
    cause.unwrap_or_else(|| panic!("{error}")).clone()
}

pub fn run<P, C>(sink: Terminal<P, C>) -> Running
where
    P: Publisher + Send + 'static,
    C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    graph.sink("sink", sink);
    graph.run().unwrap()
}

pub async fn drain(mut running: Running) {
    running.drain();
    in_time(running.wait()).await.unwrap();
}

pub fn ledger(running: &Running) -> SourceSnapshot {
    running.snapshot().sources.remove(0)
}

/// A graph that takes as many entries at once as its window, and finishes each only when allowed.
pub struct Worker {
    pub running: Running,
    seen: Arc<Mutex<Vec<Entry>>>,
    allowance: Arc<Semaphore>,
}

impl Worker {
    pub fn stalled(source: Source, window: Capacity) -> Self {
        let (seen, allowance) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(Semaphore::new(0)));
        let (log, gate) = (seen.clone(), allowance.clone());
        let work = source.entries().map_async(window, move |entry| {
            log.lock().push(entry);
            let gate = gate.clone();
            async move { gate.acquire().await.unwrap().forget() }
        });
        Self {
            running: run(work.count()),
            seen,
            allowance,
        }
    }

    pub fn start(source: Source) -> Self {
        let worker = Self::stalled(source, capacity!(32));
        worker.release();
        worker
    }

    pub fn allow(&self, entries: usize) {
        self.allowance.add_permits(entries);
    }

    pub fn release(&self) {
        self.allow(1 << 28);
    }

    pub fn seen(&self) -> Vec<Entry> {
        self.seen.lock().clone()
    }

    pub fn ledger(&self) -> SourceSnapshot {
        ledger(&self.running)
    }

    pub async fn has_seen(&self, entries: usize) {
        until("it has seen enough", || self.seen.lock().len() >= entries).await;
    }

    /// Drains it, and gives all that it saw.
    pub async fn finish(self) -> Vec<u64> {
        self.release();
        drain(self.running).await;
        self.seen.lock().iter().map(number).collect()
    }
}
