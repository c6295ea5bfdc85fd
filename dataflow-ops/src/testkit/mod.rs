//! Tools for testing pipelines and operators on tokio's virtual time. Needs the `testkit` feature.
//!
//! - [`probe_publisher`] and [`probe_subscriber`] are ends that a test drives by hand.
//! - [`Conformance`] runs an operator under random demand, cancellation and errors.
//! - [`assert_backpressured`] stalls a pipeline's sink and looks for a hidden queue.
//!
//! ```
//! use dataflow_ops::prelude::*;
//! use dataflow_ops::testkit::{idle, probe_publisher, probe_subscriber};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
//! let (source, upstream) = probe_publisher();
//! let (subscriber, downstream) = probe_subscriber();
//! tokio::spawn(source.map(|n: u32| n * 2).subscribe(subscriber).into_future());
//!
//! upstream.push(1..=3);
//! downstream.request(2);
//! idle().await;
//! assert_eq!(downstream.take(), [2, 4]);
//! assert_eq!(upstream.settled(), [0, 1]);
//! # }
//! ```

mod backpressure;
mod claim;
mod conformance;
mod publisher;
mod sink;
mod subscriber;
mod token;
mod trial;

use std::time::Duration;

pub use backpressure::assert_backpressured;
pub use claim::Claim;
pub use conformance::Conformance;
pub use publisher::{ProbePublisher, Upstream, probe_publisher};
pub use subscriber::{Downstream, ProbeSubscriber, probe_subscriber};
pub use token::{Token, Tokens};
pub use trial::Sources;

/// Returns once no task and no blocking call can make progress. Time must be paused, and moves on
/// by a millisecond.
pub async fn idle() {
    tokio::time::sleep(Duration::from_millis(1)).await;
}

fn paused_runtime() -> tokio::runtime::Runtime {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder
        .enable_time()
        .start_paused(true)
        .build()
        .expect("a tokio runtime starts")
}
