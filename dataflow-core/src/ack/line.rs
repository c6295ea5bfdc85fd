//! A source's line in the ledger, and the rates of its partitions.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::Instant;

use super::snapshot::{PartitionSnapshot, SourceSnapshot};
use crate::sync::Mutex;
use crate::{Backlog, Name};

/// Rates are taken over this long.
const WINDOW: Duration = Duration::from_secs(10);

/// Why a group has passed records that its pipeline did not settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bypassed {
    /// The broker deleted them first.
    Lost,
    /// They were skipped on purpose.
    Skipped,
    /// The source moved them to the dead letters.
    DeadLettered,
}

/// Where a group stands on one partition or stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionReading {
    /// Its name, such as `ticks/3`.
    pub name: String,
    /// Whether this source reads it.
    pub is_assigned: bool,
    /// The records that the group has yet to finish with.
    pub lag: u64,
    /// The count of those before them, from any fixed start. An offset will do.
    pub done: u64,
}

pub(crate) struct SourceLine(Mutex<Line>);

struct Line {
    source: SourceSnapshot,
    history: HashMap<String, VecDeque<Sample>>,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    done: u64,
    appended: u64,
}

impl SourceLine {
    pub(crate) fn new(name: Name) -> Self {
        let source = SourceSnapshot {
            name,
            ..SourceSnapshot::default()
        };
        let history = HashMap::default();
        Self(Mutex::new(Line { source, history }))
    }

    pub(crate) fn read(&self) -> SourceSnapshot {
        self.0.lock().source.clone()
    }

    pub(crate) fn report(&self, change: impl FnOnce(&mut SourceSnapshot)) {
        change(&mut self.0.lock().source);
    }

    pub(super) fn count_read(&self, records: usize) {
        self.report(|source| {
            source.read += records as u64;
            source.unsettled += records;
        });
    }

    pub(super) fn count_settled(&self, records: usize) {
        self.report(|source| {
            source.settled += records as u64;
            source.unsettled -= records;
        });
    }

    pub(super) fn count_abandoned(&self, records: usize) {
        self.report(|source| {
            source.abandoned += records as u64;
            source.unsettled -= records;
        });
    }

    pub(super) fn count_bypassed(&self, why: Bypassed, records: u64) {
        self.report(|source| match why {
            Bypassed::Lost => source.lost += records,
            Bypassed::Skipped => source.skipped += records,
            Bypassed::DeadLettered => source.dead_lettered += records,
        });
    }

    pub(super) fn report_partitions(&self, readings: Vec<PartitionReading>) {
        let now = Instant::now();
        let mut line = self.0.lock();
        let mut known = std::mem::take(&mut line.history);
        line.source.partitions.clear();
        for reading in readings {
            let mut samples = known.remove(&reading.name).unwrap_or_default();
            let backlog = record(&mut samples, &reading, now);
            line.history.insert(reading.name.clone(), samples);
            line.source.partitions.push(PartitionSnapshot {
                name: reading.name,
                is_assigned: reading.is_assigned,
                lag: reading.lag,
                done: reading.done,
                backlog,
            });
        }
    }
}

/// Adds `reading` to a partition's `samples`, and gives its rates over them.
fn record(
    samples: &mut VecDeque<Sample>,
    reading: &PartitionReading,
    now: Instant,
) -> Option<Backlog> {
    let newest = Sample {
        at: now,
        done: reading.done,
        appended: reading.done.saturating_add(reading.lag),
    };
    // After a rewind or a truncation, earlier counts say nothing of a rate.
    samples.retain(|sample| sample.done <= newest.done && sample.appended <= newest.appended);
    while samples.get(1).is_some_and(|next| now - next.at >= WINDOW) {
        samples.pop_front();
    }
    samples.push_back(newest);
    let oldest = samples[0];
    let seconds = (now - oldest.at).as_secs_f64();
    (seconds > 0.0).then(|| Backlog {
        items: reading.lag,
        arrival_rate: (newest.appended - oldest.appended) as f64 / seconds,
        drain_rate: (newest.done - oldest.done) as f64 / seconds,
    })
}
