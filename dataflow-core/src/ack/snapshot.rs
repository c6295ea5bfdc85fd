//! What a snapshot says of a broker's source.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::{Backlog, Bypassed, Name};

/// An [`acknowledged`](crate::acknowledged) source, in which
/// `read = settled + abandoned + unsettled`. The runs of one that is restarted share a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SourceSnapshot {
    /// The source's name.
    pub name: Name,
    /// Its bound on `unsettled`, at which it stops reading.
    pub max_unsettled: usize,
    /// Records that it has taken from the broker.
    pub read: u64,
    /// Those that the pipeline is done with, and that the driver has passed on to be committed.
    pub settled: u64,
    /// Those that were unsettled when it ended, which the broker delivers again.
    pub abandoned: u64,
    /// The rest.
    pub unsettled: usize,
    /// Records that the broker deleted before the group was done with them.
    pub lost: u64,
    /// Records that were skipped on purpose.
    pub skipped: u64,
    /// Records that the source itself moved to the dead letters.
    pub dead_lettered: u64,
    /// The members of its group, if the broker tells.
    pub consumers: Option<usize>,
    /// The partitions of its topics, or its streams.
    pub partitions: Vec<PartitionSnapshot>,
    /// The group's pending list, on a broker that keeps one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<PendingEntries>,
}

impl SourceSnapshot {
    /// The records that the group has passed without the pipeline settling them, by cause.
    pub fn bypassed(&self) -> [(Bypassed, u64); 3] {
        [
            (Bypassed::Lost, self.lost),
            (Bypassed::Skipped, self.skipped),
            (Bypassed::DeadLettered, self.dead_lettered),
        ]
    }
}

/// How far the group is behind on one partition.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartitionSnapshot {
    /// Its name, such as `ticks/3`.
    pub name: String,
    /// Whether this source reads it, and not only another member of the group.
    pub is_assigned: bool,
    /// The records that the group has yet to finish with.
    pub lag: u64,
    /// The count of those before them, from any fixed start.
    pub done: u64,
    /// The lag with its rates, from which follow the time to clear it and the wait of a new
    /// arrival. `None` until it has been read twice.
    pub backlog: Option<Backlog>,
}

/// The entries that a whole group has read and not acknowledged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PendingEntries {
    /// How many there are.
    pub count: u64,
    /// The age of the oldest, if there is one.
    #[serde(rename = "oldest_seconds", serialize_with = "seconds")]
    pub oldest: Option<Duration>,
    /// How many each consumer has.
    pub owners: BTreeMap<String, u64>,
}

fn seconds<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}
