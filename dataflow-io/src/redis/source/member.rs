//! What the loops of a source share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dataflow_ops::{Bypassed, Feeder};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Source;
use crate::redis::entry::{Entry, EntryId, Origin};
use crate::redis::server::unique_name;

/// The most entries in one command, so that none keeps the server for long.
pub(super) const PAGE: usize = 1024;

/// An entry of one of the source's streams.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub(super) shard: usize,
    pub(super) id: EntryId,
}

pub(super) struct Member {
    pub(super) settings: Source,
    pub(super) name: String,
    pub(super) shards: Vec<Arc<Origin>>,
    pub(super) feeder: Feeder<Entry, Position>,
    /// When each entry was read, until Redis has confirmed its acknowledgement.
    held: Mutex<BTreeMap<Position, Instant>>,
    released: Notify,
}

impl Member {
    pub(super) fn new(settings: Source, feeder: Feeder<Entry, Position>) -> Self {
        let name = settings.consumer.clone().unwrap_or_else(unique_name);
        let origin = |stream: &Arc<str>| Origin {
            stream: stream.clone(),
            group: settings.group.clone(),
            consumer: name.clone(),
            dead_letters: settings.dead_letters_of(stream),
        };
        Self {
            shards: settings.streams.iter().map(origin).map(Arc::new).collect(),
            name,
            settings,
            feeder,
            held: Mutex::default(),
            released: Notify::new(),
        }
    }

    /// How often it shows that it is alive, and looks for members that are not.
    pub(super) fn beat(&self) -> Duration {
        (self.settings.claim_after / 4).min(Duration::from_secs(5))
    }

    pub(super) fn deliver(&self, shard: usize, entries: Vec<Entry>) {
        let position = |entry: &Entry| Position {
            shard,
            id: entry.id(),
        };
        let now = Instant::now();
        let positions = entries.iter().map(|entry| (position(entry), now));
        self.held.lock().extend(positions);
        self.feeder.deliver(entries.into_iter().map(|entry| {
            let position = position(&entry);
            (entry, position)
        }));
    }

    pub(super) fn release(&self, acknowledged: &[Position]) {
        let mut held = self.held.lock();
        for position in acknowledged {
            held.remove(position);
        }
        self.released.notify_one();
    }

    pub(super) fn holds(&self, position: Position) -> bool {
        self.held.lock().contains_key(&position)
    }

    /// What it has held for at least `time`, in order.
    pub(super) fn held_for(&self, time: Duration) -> Vec<Position> {
        let (now, held) = (Instant::now(), self.held.lock());
        let old = held.iter().filter(|&(_, &read)| now - read >= time);
        old.map(|(&position, _)| position).collect()
    }

    pub(super) async fn holds_nothing(&self) {
        while !self.held.lock().is_empty() {
            self.released.notified().await;
        }
    }

    /// `positions` in runs of one stream, each short enough for a command.
    pub(super) fn pages<'a>(
        &'a self,
        positions: &'a [Position],
    ) -> Vec<(&'a Origin, Vec<EntryId>)> {
        let runs = positions.chunk_by(|a, b| a.shard == b.shard);
        let ids = |page: &[Position]| page.iter().map(|at| at.id).collect();
        runs.flat_map(|run| run.chunks(PAGE))
            .map(|page| (&*self.shards[page[0].shard], ids(page)))
            .collect()
    }

    pub(super) fn count_lost(&self, shard: usize, entries: u64) {
        if entries > 0 {
            let stream = &*self.shards[shard].stream;
            tracing::warn!(
                stream,
                entries,
                "entries were deleted before they were settled"
            );
            self.feeder.count(Bypassed::Lost, entries);
        }
    }
}
