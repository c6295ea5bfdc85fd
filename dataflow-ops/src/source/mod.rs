//! The starts of a stream. One that cannot be slowed is [`hot`](crate::hot), or an [`interval`].

mod channel;
mod iter;
mod stream;
mod subscriber;

pub use channel::{FromReceiver, from_receiver};
pub use iter::{FromIter, from_iter};
pub use stream::{FromStream, from_stream};
pub use subscriber::{AsSubscriber, SourceSubscription, SubscriberInlet, as_subscriber};

use std::time::Duration;

use dataflow_core::{Name, Unbounded, kind};
use futures::stream::{Unfold, poll_fn};
use tokio::time::Instant;

use crate::{EdgeExt, TransformExt};

/// A stream of one item.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::source::once;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// assert_eq!(once(7).last().await?, Some(7));
/// # Ok(()) }
/// ```
#[doc(alias = "just", alias = "single")]
pub fn once<T>(item: T) -> FromIter<std::iter::Once<T>> {
    from_iter(std::iter::once(item)).named("once")
}

/// A stream that completes at once, with demand or without.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::source::empty;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// assert_eq!(empty::<u8>().count().await?, 0);
/// # Ok(()) }
/// ```
pub fn empty<T>() -> FromIter<std::iter::Empty<T>> {
    from_iter(std::iter::empty()).named("empty")
}

/// The items that `next` makes, each with the state for the one after it, until it gives `None`.
///
/// `next` is called, and its future polled, only when there is demand. A drain drops that future.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::source::unfold;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let pages = unfold(1, |page| async move { (page <= 3).then_some((page * 10, page + 1)) });
/// assert_eq!(pages.collect(capacity!(3)).await?, [10, 20, 30]);
/// # Ok(()) }
/// ```
#[doc(alias = "unfoldAsync", alias = "generate")]
pub fn unfold<S, T, Fut, F>(state: S, next: F) -> FromStream<Unfold<S, F, Fut>>
where
    Fut: Future<Output = Option<(T, S)>>,
    F: FnMut(S) -> Fut,
{
    from_stream(futures::stream::unfold(state, next)).named("unfold")
}

/// A tick when the stream starts and every `period` after that, as the time at which it was due.
///
/// Time cannot be slowed, so the ticks go into an edge called `name`, which needs a bound and a
/// policy that never waits. It completes when the graph drains.
///
/// # Panics
///
/// If `period` is zero.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # use std::time::Duration;
/// use dataflow_ops::source::interval;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Error> {
/// let ticks = interval("ticks", Duration::from_secs(1)).on_backpressure_latest();
/// let times = ticks.take(3).collect(capacity!(3)).await?;
/// assert_eq!(times[2] - times[0], Duration::from_secs(2));
/// # Ok(()) }
/// ```
#[doc(alias = "tick")]
pub fn interval(
    name: impl Into<Name>,
    period: Duration,
) -> Unbounded<Instant, (), kind::Decoupled> {
    assert!(!period.is_zero(), "an interval's period must be above zero");
    // Made at the first poll, since building a chain needs no runtime.
    let mut timer = None;
    let ticks = poll_fn(move |cx| {
        let timer = timer.get_or_insert_with(|| tokio::time::interval(period));
        timer.poll_tick(cx).map(Some)
    });
    from_stream(ticks).named("interval").edge(name).hot()
}
