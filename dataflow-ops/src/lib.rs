//! Reactive streams where a slow consumer slows the producer or sheds load on purpose, and an
//! unbounded queue does not compile.
//!
//! ```
//! use dataflow_ops::prelude::*;
//!
//! # #[tokio::main] async fn main() -> Result<(), Error> {
//! let sum = from_iter(1..=100_u64)
//!     .map(|n| n * n)
//!     .edge("squares")
//!     .bounded(capacity!(16), Wait)
//!     .fold(0, |sum, n| sum + n)
//!     .await?;
//! assert_eq!(sum, 338_350);
//! # Ok(()) }
//! ```
//!
//! | to | see |
//! |---|---|
//! | start a stream | [`from_iter`], [`from_stream`], [`hot`], [`inlet`] |
//! | change its items | [`TransformExt`] |
//! | cross tasks or threads, branch, or merge | [`EdgeExt`], [`fan_in`], [`Unbounded`], [`policy`] |
//! | end it | [`SinkExt`] |
//! | run several sinks, drain them, and read the ledger | [`Graph`] |
//! | declare a whole graph, with every bound in sight | [`pipeline!`] |
//! | look things up without waiting | [`Refreshed`] |
//! | write an operator | [`Step`], [`Publisher`], [`Consumer`] |

mod edges;
mod pipeline;
mod refreshed;
pub mod sink;
pub mod source;
#[cfg(feature = "testkit")]
pub mod testkit;
pub mod transform;

pub use dataflow_core::*;
pub use edges::EdgeExt;
pub use futures::future::Either;
#[doc(hidden)]
pub use pipeline::support as __pipeline;
pub use refreshed::{Reading, Refreshed};
pub use sink::SinkExt;
pub use source::{from_iter, from_stream};
pub use transform::TransformExt;

/// What most programs need.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::pipeline;
    pub use crate::policy::{DropNewest, DropOldest, Fail, Reject, Wait, WaitThenShed};
    pub use crate::{
        Capacity, Edge, Either, Error, Graph, Offer, Publisher, Reason, Subscriber, Subscription,
        capacity, fan_in, from_iter, from_stream, hot, inlet,
    };
    pub use crate::{EdgeExt as _, SinkExt as _, TransformExt as _};
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
