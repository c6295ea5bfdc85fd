//! Acknowledgement, for any broker: a source whose records are committed once they are settled.
//!
//! A *driver* task talks to the broker through a [`Feeder`]. The [`Acknowledged`] publisher tells it
//! of demand and emits its records, each with an [`Ack`], which reports back when it is settled.

mod claim;
mod driver;
mod exchange;
mod feeder;
mod line;
mod snapshot;
mod source;

pub use claim::Ack;
pub use feeder::{Feeder, Settled};
pub(crate) use line::SourceLine;
pub use line::{Bypassed, PartitionReading};
pub use snapshot::{PartitionSnapshot, PendingEntries, SourceSnapshot};
pub use source::{Acknowledged, acknowledged};
