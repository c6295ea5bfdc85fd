use std::fmt;

use dataflow_core::Name;
use serde::Serialize;

use super::State;

/// Something that helps. It displays as advice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lever {
    /// Let the queue do its job.
    Wait,
    /// Skip what is too old to be of use.
    Expire,
    /// Do the slow work for many items at once.
    Batch,
    /// Give up the work that matters least.
    Shed,
    /// Do more of the slow work at the same time.
    AddConsumers {
        /// The most that can have work, if partitions limit that.
        up_to: Option<usize>,
    },
    /// Add partitions, since each already has a consumer.
    AddPartitions,
    /// Spread the load of this partition over the others.
    SpreadKeys(String),
    /// Raise the limit that this stage shares with other consumers.
    RelieveDependency(Name),
    /// Make room for a whole burst.
    RaiseCapacity,
    /// Find the call that does not return.
    FindHang,
    /// Find the subscribers that are slow.
    CheckSubscribers,
    /// Get the partition's consumer past the record that it is stuck on.
    Unstick,
    /// Stop this many consumers, which have no work.
    RemoveConsumers(usize),
}

impl fmt::Display for Lever {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wait => f.write_str("Nothing yet: the queue is doing its job."),
            Self::Expire => {
                f.write_str("Expire stale items just before the slow stage (`expire`).")
            }
            Self::Batch => f.write_str("Batch the slow stage's calls (`chunks_timeout`)."),
            Self::Shed => f.write_str("Shed low-priority work in front of the queue (`shed`)."),
            Self::AddConsumers { up_to } => {
                f.write_str("Add consumers")?;
                match up_to {
                    Some(partitions) => write!(f, ", up to {partitions} in all")?,
                    None => f.write_str(" or concurrency")?,
                }
                f.write_str(", unless they would share what is slow.")
            }
            Self::AddPartitions => {
                f.write_str("Add partitions: a consumer without one would have no work.")
            }
            Self::SpreadKeys(partition) => write!(
                f,
                "Spread the keys of `{partition}`: it has most of the lag, and only one consumer \
                 can read it."
            ),
            Self::RelieveDependency(stage) => write!(
                f,
                "Raise the limit that `{stage}` waits on. More consumers would only share it."
            ),
            Self::RaiseCapacity => f.write_str("Raise the edge's capacity to hold a whole burst."),
            Self::FindHang => {
                f.write_str("Find the call that does not return, and give it a timeout.")
            }
            Self::CheckSubscribers => f.write_str(
                "Find the slow subscribers by their ledgers, and have them ask for less.",
            ),
            Self::Unstick => f.write_str(
                "Look at the partition's next record and at its consumer. Send a poison record to \
                 the dead letters, or restart a consumer that hangs.",
            ),
            Self::RemoveConsumers(idle) => {
                write!(f, "Stop {idle} of the consumers, or add partitions.")
            }
        }
    }
}

/// How more work could be done at once.
pub(super) enum Scaling {
    Consumers { up_to: Option<usize> },
    Partitions,
    Keys(String),
    Dependency(Name),
}

/// What decides the levers, besides the state.
pub(super) struct Advice {
    /// A sink behind the bottleneck has to get every item.
    pub(super) is_lossless: bool,
    pub(super) scaling: Scaling,
}

impl Advice {
    /// The levers that help in `state`, cheapest first.
    pub(super) fn levers(self, state: &State) -> Vec<Lever> {
        use Lever::{Batch, Expire, Shed};

        let scale = match self.scaling {
            Scaling::Consumers { up_to } => Lever::AddConsumers { up_to },
            Scaling::Partitions => Lever::AddPartitions,
            Scaling::Keys(partition) => Lever::SpreadKeys(partition),
            Scaling::Dependency(stage) => Lever::RelieveDependency(stage),
        };
        let mut levers = match state {
            State::Healthy => Vec::new(),
            State::AbsorbingBurst => vec![Lever::Wait],
            State::Conflating | State::Backpressuring => vec![Lever::Wait, Batch, scale],
            State::CatchingUp => vec![Lever::Wait, Expire, Batch, Shed, scale],
            State::KeepingUp | State::FallingBehind => vec![Expire, Batch, Shed, scale],
            State::Overflowing => vec![Lever::RaiseCapacity, Batch],
            State::SlowSubscribers => vec![Lever::CheckSubscribers],
            State::Stalled => vec![Lever::FindHang],
            State::StuckPartition { .. } => vec![Lever::Unstick],
            State::IdleConsumers {
                consumers,
                partitions,
            } => vec![Lever::RemoveConsumers(consumers - partitions)],
        };
        levers.retain(|lever| !(self.is_lossless && matches!(lever, Expire | Shed)));
        levers
    }
}
