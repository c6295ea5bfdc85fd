//! Writes one batch at a time, each as one script, so that Redis takes all of it or none.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use redis::{Cmd, ToRedisArgs, cmd};
use tokio::time::sleep;

use super::Sink;
use crate::redis::NewEntry;
use crate::redis::error::Result;
use crate::redis::link::{Ending, Link, backoff};
use crate::redis::script::{APPEND, APPEND_WHEN_FULL, Script};
use crate::redis::server::{check_streams, unique_name};
use crate::redis::trim::free_settled;

const MAX_BATCH: usize = 1024;
const MAX_BATCH_BYTES: usize = 256 << 10;
const WORKERS_OVERDRAFT: u64 = 16 << 20;

pub(super) struct Write {
    pub(super) stream: Arc<str>,
    pub(super) entry: NewEntry,
}

pub(super) struct Writer {
    settings: Sink,
    link: Link,
    overdraft: u64,
    pub(super) queue: VecDeque<Write>,
    /// A batch takes memory in Redis just by being sent, so it shrinks while Redis is full.
    batch: usize,
    /// The key under which Redis keeps `written` too.
    counter: String,
    written: u64,
    /// The streams that it has written to, which it does not make a second time.
    known: HashSet<Arc<str>>,
}

impl Writer {
    pub(super) fn new(settings: Sink, has_receipts: bool, ending: Ending) -> Self {
        let is_worker = has_receipts && settings.redis.has_source.load(Relaxed);
        let default = if is_worker { WORKERS_OVERDRAFT } else { 0 };
        let guarded = settings.streams.clone().unwrap_or_default();
        Self {
            link: Link::new(&settings.redis, Some(guarded), ending),
            overdraft: settings.overdraft.unwrap_or(default),
            settings,
            queue: VecDeque::new(),
            batch: MAX_BATCH,
            counter: format!("dataflow:sink:{}", unique_name()),
            written: 0,
            known: HashSet::new(),
        }
    }

    pub(super) async fn connect(&mut self) -> Result<()> {
        self.settings.streams.iter().try_for_each(check_streams)?;
        self.link.query(cmd("PING")).await
    }

    pub(super) async fn trim(&mut self) -> Result<()> {
        match &self.settings.streams {
            Some(streams) if self.settings.trims => free_settled(&mut self.link, streams).await,
            _ => Ok(()),
        }
    }

    /// Writes at least one entry of the queue, and says how many.
    pub(super) async fn write(&mut self) -> Result<usize> {
        let mut refusals = 0_u32;
        let count = loop {
            let count = self.next_batch();
            match self.append(count).await {
                Err(refusal) if refusal.is_out_of_memory() => self.batch = count.div_ceil(2),
                written => break written.map(|()| count)?,
            }
            if refusals == 0 {
                tracing::debug!("Redis is full, so the sink waits");
            }
            // Trimming a full Redis walks the pending entries, so it is done about once a second.
            if refusals % 8 == 7 {
                self.trim().await?;
            }
            sleep(backoff(refusals)).await;
            refusals = refusals.saturating_add(1);
        };
        self.batch = (2 * self.batch).min(MAX_BATCH);
        self.written += count as u64;
        self.queue.drain(..count);
        Ok(count)
    }

    /// No more than half of the bound, so that the next batch can gather meanwhile.
    fn next_batch(&self) -> usize {
        let most = self
            .batch
            .min(self.settings.max_unwritten.get().div_ceil(2));
        let mut bytes = 0;
        let fits = |write: &&Write| {
            bytes += write.entry.bytes();
            bytes <= MAX_BATCH_BYTES
        };
        self.queue.iter().take(most).take_while(fits).count().max(1)
    }

    async fn append(&mut self, count: usize) -> Result<()> {
        let batch = Batch::of(self, count);
        match self.link.query(self.command(&batch, &APPEND, None)).await {
            Err(refusal) if refusal.is_out_of_memory() && self.overdraft > 0 => {
                let limit = (self.overdraft < u64::MAX).then_some(self.overdraft);
                let command = self.command(&batch, &APPEND_WHEN_FULL, limit);
                self.link.query::<()>(command).await?;
            }
            written => written?,
        }
        // Whoever has dealt with dead letters may delete their stream.
        if self.settings.streams.is_some() {
            self.known.extend(batch.streams);
        }
        Ok(())
    }

    fn command(&self, batch: &Batch, script: &Script, overdraft: Option<u64>) -> Cmd {
        let streams = batch.streams.iter().map(|stream| &**stream);
        let keys: Vec<&str> = std::iter::once(&*self.counter).chain(streams).collect();
        let digit = |&key: &&str| if self.known.contains(key) { '1' } else { '0' };
        let mut command = script.on(&keys);
        command
            .arg(overdraft.map_or_else(String::new, |bytes| bytes.to_string()))
            .arg((self.written, keys.iter().map(digit).collect::<String>()));
        for (Write { entry, .. }, place) in self.queue.iter().zip(&batch.places) {
            // Lua counts from 1, and the counter comes first.
            command.arg((place + 2, entry.num_of_args(), entry));
        }
        command
    }
}

/// Where the entries at the head of the queue go.
struct Batch {
    streams: Vec<Arc<str>>,
    /// For each entry, an index into `streams`.
    places: Vec<usize>,
}

impl Batch {
    fn of(writer: &Writer, count: usize) -> Self {
        let (mut streams, mut seen) = (Vec::new(), HashMap::new());
        let places = writer.queue.iter().take(count).map(|Write { stream, .. }| {
            *seen.entry(stream).or_insert_with(|| {
                streams.push(stream.clone());
                streams.len() - 1
            })
        });
        let places = places.collect();
        Self { streams, places }
    }
}
