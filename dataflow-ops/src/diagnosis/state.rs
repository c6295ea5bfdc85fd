use std::fmt;

use serde::Serialize;

/// How a queue is doing: an edge, a bridge, or a source's backlog at its broker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "is", rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// It has no backlog to speak of.
    Healthy,
    /// It has a backlog that is younger than the [`WINDOW`](super::WINDOW), or has just had one.
    AbsorbingBurst,
    /// Its consumer is saturated, and newer values replace those that wait.
    Conflating,
    /// It is full, and its producers wait. What they would send otherwise cannot be seen from here.
    Backpressuring,
    /// Its backlog shrinks. [`Finding::backlog`](super::Finding::backlog) has the time to clear it
    /// and the wait of a new arrival.
    CatchingUp,
    /// Its backlog is large and flat: the consumer keeps up, and never catches up.
    KeepingUp,
    /// Its backlog goes on growing, or it is full and discards what its consumer has no time for.
    FallingBehind,
    /// It discards bursts that do not fit, though its consumer has time to spare between them.
    Overflowing,
    /// It holds items, and none has left for a whole window.
    Stalled,
    /// It is a hub, and some subscribers are too slow for it. They hold back nothing else.
    SlowSubscribers,
    /// These partitions have lag and make no progress, while the others are near zero.
    StuckPartition {
        /// Their names.
        partitions: Vec<String>,
    },
    /// The group has more consumers than partitions, so some get no work.
    IdleConsumers {
        /// The members of the group.
        consumers: usize,
        /// The partitions that they share.
        partitions: usize,
    },
}

/// How much a [`State`] matters. Worse is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Nothing is saturated or lost.
    Fine,
    /// The pipeline is under load, and deals with it as it was designed to.
    Notice,
    /// Items are late or lost.
    Warning,
    /// It gets worse until the load falls or somebody acts.
    Critical,
}

impl State {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        match self {
            Self::Healthy => Severity::Fine,
            Self::AbsorbingBurst
            | Self::Conflating
            | Self::Backpressuring
            | Self::IdleConsumers { .. } => Severity::Notice,
            Self::CatchingUp | Self::KeepingUp | Self::Overflowing | Self::SlowSubscribers => {
                Severity::Warning
            }
            Self::FallingBehind | Self::Stalled | Self::StuckPartition { .. } => Severity::Critical,
        }
    }

    /// Whether any queue in front of a slow stage can come to be in it, just by being held back.
    pub(super) fn spreads_upstream(&self) -> bool {
        matches!(self, Self::Backpressuring | Self::KeepingUp | Self::Stalled)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Healthy => "Healthy",
            Self::AbsorbingBurst => "Absorbing a burst",
            Self::Conflating => "Conflating",
            Self::Backpressuring => "Slowing its producers",
            Self::CatchingUp => "Catching up",
            Self::KeepingUp => "Keeping up, but not catching up",
            Self::FallingBehind => "Falling behind",
            Self::Overflowing => "Overflowing in bursts",
            Self::Stalled => "Stalled",
            Self::SlowSubscribers => "Slow subscribers",
            Self::StuckPartition { .. } => "Stuck partition",
            Self::IdleConsumers { .. } => "More consumers than partitions",
        })
    }
}
