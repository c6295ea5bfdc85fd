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
//! | change, cut or batch its items | [`TransformExt`], [`SliceExt`], [`TimeExt`] |
//! | keep state for each key, or put its items in order | [`KeyedExt`] |
//! | make async calls, limit and retry them | [`ConcurrentExt`], [`ResilienceExt`] |
//! | join or route streams | [`CombineExt`], [`merge`], [`RouteExt`] |
//! | throttle, shed or expire | [`OverloadExt`] |
//! | deal with errors, or restart | [`ErrorExt`], [`SuperviseExt`], [`restart`] |
//! | cross tasks or threads, branch, or merge | [`EdgeExt`], [`fan_in`], [`Unbounded`], [`policy`] |
//! | serve subscribers that come and go | [`hub()`] |
//! | end it | [`SinkExt`] |
//! | run several sinks, drain them, and read the ledger | [`Graph`] |
//! | find the bottleneck, and what to do about it | [`diagnosis`] |
//! | declare a whole graph, with every bound in sight | [`pipeline!`] |
//! | look things up without waiting | [`Refreshed`] |
//! | write an operator | [`Step`], [`transform::Holder`], [`Publisher`], [`Consumer`] |
//! | test one | the `testkit` module, behind the feature of that name |

pub mod combine;
pub mod concurrent;
pub mod diagnosis;
mod edges;
pub mod errors;
pub mod keyed;
pub mod overload;
mod pipeline;
mod refreshed;
pub mod resilience;
pub mod route;
pub mod sink;
pub mod slice;
pub mod source;
pub mod supervise;
#[cfg(feature = "testkit")]
pub mod testkit;
pub mod time;
pub mod transform;

pub use combine::{CombineExt, merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
pub use concurrent::ConcurrentExt;
pub use dataflow_core::*;
pub use edges::EdgeExt;
pub use errors::ErrorExt;
pub use futures::future::Either;
pub use keyed::KeyedExt;
pub use overload::OverloadExt;
#[doc(hidden)]
pub use pipeline::support as __pipeline;
pub use refreshed::{Reading, Refreshed};
pub use resilience::ResilienceExt;
pub use route::RouteExt;
pub use sink::SinkExt;
pub use slice::SliceExt;
pub use source::{
    as_subscriber, empty, from_iter, from_receiver, from_stream, interval, once, unfold,
};
pub use supervise::{SuperviseExt, restart};
pub use time::TimeExt;
pub use transform::TransformExt;

/// What most programs need.
pub mod prelude {
    pub use crate::combine::{merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
    pub use crate::hub::{Hub, KeyedHub, Update, hub};
    pub use crate::keyed::{Scanned, Sequence, Sequenced};
    pub use crate::overload::{Priority, Rate, Shedding, TokenBucket};
    #[doc(no_inline)]
    pub use crate::pipeline;
    pub use crate::policy::{DropNewest, DropOldest, Fail, Reject, Wait, WaitThenShed};
    pub use crate::resilience::{Aimd, DeadLetter, Failure, Limiter, Retry};
    pub use crate::source::as_subscriber;
    pub use crate::time::Tumbling;
    pub use crate::{
        Capacity, Depth, Edge, Either, Error, Graph, Offer, Publisher, Reason, Subscriber,
        Subscription, burst, capacity, empty, fan_in, from_iter, from_receiver, from_stream, hot,
        inlet, interval, once, restart, unfold,
    };
    pub use crate::{
        CombineExt as _, ConcurrentExt as _, EdgeExt as _, ErrorExt as _, KeyedExt as _,
        OverloadExt as _, ResilienceExt as _, RouteExt as _, SinkExt as _, SliceExt as _,
        SuperviseExt as _, TimeExt as _, TransformExt as _,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/edges.md")]
#[doc = include_str!("../../docs/graphs.md")]
#[doc = include_str!("../../docs/hub.md")]
#[doc = include_str!("../../docs/resilience.md")]
#[doc = include_str!("../../docs/testing.md")]
struct Manual;
