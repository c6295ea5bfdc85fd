//! Seeing a graph run: sampled times, losses, and `tracing` events.
//!
//! None of it reads a clock for each item or each burst. A task looks at the edges now and then,
//! and exists only while somebody is interested.

mod events;
mod loss;
mod probe;
mod sampler;
mod stopwatch;
mod timing;

pub(crate) use events::narrate;
pub use loss::{Loss, LossCause};
pub(crate) use probe::Probe;
pub use sampler::Observer;
pub(crate) use stopwatch::Stopwatch;
pub(crate) use timing::Glance;
pub use timing::{Timing, Waits};
