//! The edge: where any number of producers meet one consumer.
//!
//! There is one mechanism, in `shared`, over a pluggable `store`. Everything that threads share
//! sits under its one lock, and items cross that lock in bursts:
//!
//! - A task writes through an `outlet`. It stages items in a private buffer, then takes the lock
//!   once to publish them and to learn how many it may stage next. A plain thread or a caller of
//!   `send` writes through an `inlet`, one item at a time.
//! - The consumer, in `reader`, takes a burst into its hand and emits from there.
//!
//! On a queue that waits, staged items and those in hand count against the lane's capacity. Any
//! other edge bounds its store, and each producer stages at most `STAGING` items besides.
//!
//! Whoever finds nothing to do leaves its waker under the same lock that showed it so, which is
//! why no wake-up is lost. Wakers, hooks and the dropping of items all run after the lock.

mod depth;
mod ends;
mod fifo;
mod hand;
mod inlet;
mod keyed;
pub mod kind;
mod outlet;
mod port;
mod reader;
mod scales;
mod shared;
mod staging;
mod state;
mod store;
mod unbounded;
mod upstream;
mod waiters;
mod weighed;
mod writer;

pub use depth::{Depth, Level};
pub(crate) use ends::Ending;
pub use inlet::{HotInlet, Inlet, Offer, SendError, hot, inlet, inlet_with_receipts};
pub(crate) use outlet::{Outlet, Outlets, Standing};
pub use reader::Edge;
pub(crate) use staging::Staging;
pub(crate) use store::transfer;
pub use unbounded::Unbounded;
pub(crate) use upstream::{Upstream, outputs};
pub use weighed::Weighed;

/// The most items that a producer stages for an edge that hands out no credit.
const STAGING: usize = 256;
