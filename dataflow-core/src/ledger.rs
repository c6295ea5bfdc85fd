//! Where every item went.

use std::fmt;
use std::ops::Index;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Serialize, Serializer};
use tokio::time::Instant;

use crate::observe::Glance;
use crate::policy::Overflow;
use crate::sync::AtomicU64;
use crate::{HubSnapshot, Level, Name, Receipt, SourceSnapshot, Timing, Waits};

/// Why an item was not delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
// As one byte, it has the items that share an enum with it copied in pieces, which is slow.
#[repr(usize)]
pub enum Reason {
    /// A full edge dropped it.
    Overflow,
    /// It was handed back to whoever offered it.
    Rejected,
    /// A newer value of its key replaced it, or was merged with it.
    Superseded,
    /// It was past its useful life.
    Expired,
    /// It was given up to relieve load.
    Shed,
    /// A stage chose not to pass it on.
    Filtered,
    /// It met an error or a panic.
    Failed,
    /// It went to a dead-letter output.
    DeadLettered,
    /// It was still held when the stream was cancelled or failed.
    Cancelled,
}

impl Reason {
    /// Every reason.
    pub const ALL: [Self; 9] = [
        Self::Overflow,
        Self::Rejected,
        Self::Superseded,
        Self::Expired,
        Self::Shed,
        Self::Filtered,
        Self::Failed,
        Self::DeadLettered,
        Self::Cancelled,
    ];

    /// Its name in a snapshot.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Overflow => "overflow",
            Self::Rejected => "rejected",
            Self::Superseded => "superseded",
            Self::Expired => "expired",
            Self::Shed => "shed",
            Self::Filtered => "filtered",
            Self::Failed => "failed",
            Self::DeadLettered => "dead_lettered",
            Self::Cancelled => "cancelled",
        }
    }

    /// Disposes of a discarded item's receipt: settled if the discard was deliberate, and
    /// otherwise dropped unsettled.
    #[inline(always)]
    pub fn dispose(self, receipt: impl Receipt) {
        if !matches!(self, Self::Rejected | Self::Failed | Self::Cancelled) {
            receipt.settle();
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Discarded items by [`Reason`]. Serialises as a map of the reasons that occurred.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Discards([u64; Reason::ALL.len()]);

impl Discards {
    /// The count over all reasons.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    /// The reasons that occurred, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (Reason, u64)> + use<> {
        let counts = Reason::ALL.into_iter().zip(self.0);
        counts.filter(|&(_, count)| count > 0)
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, reason: Reason, items: u64) {
        self.0[reason as usize] += items;
    }
}

impl Index<Reason> for Discards {
    type Output = u64;

    fn index(&self, reason: Reason) -> &u64 {
        &self.0[reason as usize]
    }
}

impl fmt::Debug for Discards {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Serialize for Discards {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().collect::<Vec<_>>())
    }
}

/// A reading of a graph's ledger. Each edge is read at one instant, one edge after another.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// Every source that acknowledges to a broker.
    pub sources: Vec<SourceSnapshot>,
    /// Every edge and bridge, upstream first.
    pub edges: Vec<EdgeSnapshot>,
    /// What the stages between edges have discarded.
    pub stages: Vec<StageSnapshot>,
    /// The occupancy of each hub, which also has a line among the edges.
    pub hubs: Vec<HubSnapshot>,
}

impl Snapshot {
    /// The acknowledged source called `name`.
    pub fn source(&self, name: &str) -> Option<&SourceSnapshot> {
        self.sources.iter().find(|source| source.name == name)
    }

    /// The hub called `name`.
    pub fn hub(&self, name: &str) -> Option<&HubSnapshot> {
        self.hubs.iter().find(|hub| hub.name == name)
    }

    /// The edge or bridge called `name`.
    pub fn edge(&self, name: &str) -> Option<&EdgeSnapshot> {
        self.edges.iter().find(|edge| edge.name == name)
    }

    /// The stages called `name`, taken together.
    pub fn stage(&self, name: &str) -> Option<&StageSnapshot> {
        self.stages.iter().find(|stage| stage.name == name)
    }
}

/// One edge's ledger, in which `offered = delivered + discarded + queued`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EdgeSnapshot {
    /// The edge's name.
    pub name: Name,
    /// Its bound, over all of its lanes.
    pub capacity: usize,
    /// What it does when it is full.
    pub policy: Overflow,
    /// Items that reached it.
    pub offered: u64,
    /// Items passed downstream.
    pub delivered: u64,
    /// Items that it holds now.
    pub queued: usize,
    /// Their weight, if it is bounded in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued_bytes: Option<usize>,
    /// The most that it has held, so that a burst between two readings still shows.
    pub high_water: usize,
    /// Items that it gave up.
    pub discarded: Discards,
    /// Producers now waiting for room.
    pub blocked: usize,
    /// Whether its consumer is waiting for an item.
    pub starved: bool,
    /// Its sampled times, once the graph has been [observed](crate::Monitor::observe). A hub has
    /// none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
}

impl EdgeSnapshot {
    /// Whether every offered item is accounted for.
    pub fn balances(&self) -> bool {
        self.offered == self.delivered + self.discarded.total() + self.queued as u64
    }
}

/// What the stages of one name have discarded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StageSnapshot {
    /// The stages' name.
    pub name: Name,
    /// Items that they gave up.
    pub discarded: Discards,
}

/// Gets each discarded item that still exists.
pub(crate) type Hook<T> = Box<dyn Fn(T, Reason) + Send + Sync>;

/// Disposes of items that have been counted as discarded. Runs user code, so never under a lock.
pub(crate) fn dispose<T, R: Receipt>(
    hook: Option<&Hook<T>>,
    discarded: impl IntoIterator<Item = ((T, R), Reason)>,
) {
    for ((item, receipt), reason) in discarded {
        match hook {
            Some(hook) => hook(item, reason),
            None => drop(item),
        }
        reason.dispose(receipt);
    }
}

/// Anything with a line among a snapshot's edges.
pub(crate) trait Gauge: Send + Sync {
    fn read(&self) -> EdgeSnapshot;

    /// Takes a sample, and adds to `waits` those that have ended since the last. `None` if it is
    /// not timed: a look at each subscriber of a hub would cost too much.
    fn sample(&self, _now: Instant, _waits: &mut Waits) -> Option<Glance> {
        None
    }

    /// The part of `read` that is wanted often.
    fn level(&self) -> Level {
        let edge = self.read();
        Level {
            queued: edge.queued,
            places_by_weight: 0,
            capacity: edge.capacity,
            offered: edge.offered,
        }
    }
}

/// An edge's running totals, kept under its lock.
#[derive(Default)]
pub(crate) struct Counts {
    pub(crate) offered: u64,
    /// Items that the consumer has taken out, some of which may still be in its hand.
    pub(crate) taken: u64,
    pub(crate) discarded: Discards,
    pub(crate) high_water: usize,
}

impl Counts {
    /// Counts `items` that arrived, and as many that were discarded.
    #[inline(always)]
    pub(crate) fn refuse(&mut self, reason: Reason, items: usize) {
        self.offered += items as u64;
        self.discarded.add(reason, items as u64);
    }
}

/// The live counters behind a [`StageSnapshot`].
#[derive(Debug, Default)]
pub(crate) struct Tally([AtomicU64; Reason::ALL.len()]);

impl Tally {
    pub(crate) fn add(&self, reason: Reason, items: u64) {
        self.0[reason as usize].fetch_add(items, Relaxed);
    }

    pub(crate) fn read(&self) -> Discards {
        Discards(self.0.each_ref().map(|count| count.load(Relaxed)))
    }
}
