//! Operators that run a future, or a whole stream, for each item.

mod calls;
mod flat_map;
mod in_flight;
mod inners;
mod limit;
mod map_async;
mod results;
mod streams;
mod turns;
mod wakers;

pub use calls::Call;
use dataflow_core::{Capacity, Nests, Publisher};
use flat_map::AtLimit;
pub use flat_map::FlatMapStreams;
pub(crate) use inners::Inners;
pub use inners::Lone;
pub use limit::Limit;
pub use map_async::MapAsync;
pub use streams::Streams;
pub use turns::{ByKey, Unkeyed};

/// Operators that run a future, or a whole stream, for each item. They spawn nothing: the work is
/// polled in the operator's own task, when it has been woken, with or without demand.
///
/// Unless it says otherwise, each **backpressures** at its limit, **completes** or fails after its
/// input has and its own work is done, **cancels** by dropping that work, and **discards** nothing.
///
/// # Inner streams
///
/// An inner stream emits straight into downstream, with no buffer between. What it holds itself is
/// outside the plan. Its error ends the whole stream at once. It is part of an item that has been
/// accepted, so a drain waits for it, except under `switch_map`: give an endless one an end of its
/// own. The outer item's
/// receipt is settled when the inner stream has ended and all that it emitted has been settled.
/// If its receipts are of a type of your own, mark that as [`Claiming`](crate::Claiming).
pub trait ConcurrentExt: Publisher + Sized {
    /// Awaits `call` for each item, with at most `limit` in flight: a [`Capacity`], or a
    /// [`Limiter`](crate::resilience::Limiter).
    ///
    /// A limiter takes each finished call as a success, and so adapts by latency alone. For a call
    /// that can be refused, use [`map_async_retry`](crate::ResilienceExt::map_async_retry).
    ///
    /// - **Emits** results in the order of their items, unless it is made
    ///   [`unordered`](MapAsync::unordered) or [`ordered_by_key`](MapAsync::ordered_by_key).
    /// - **Backpressures** at its limit, and while one item waits for a limiter's permit. Behind a
    ///   conflating edge none waits: it takes an item only when it has the permit.
    /// - **Holds** at most `limit` items, or a limiter's maximum: in flight or finished.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # async fn fetch(id: u32) -> u32 { id * 10 }
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let rows = from_iter(1..=3).map_async(capacity!(64), fetch);
    /// assert_eq!(rows.fold(0, |sum, n| sum + n).await?, 60);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "mapAsync", alias = "buffered", alias = "then")]
    #[doc(alias = "flatMapSequential")]
    fn map_async<F, Fut>(self, limit: impl Into<Limit>, call: F) -> MapAsync<Self, F>
    where
        F: FnMut(Self::Item) -> Fut,
        Fut: Future,
    {
        MapAsync::new("map_async", self, limit.into(), call)
    }

    /// Runs the stream that `f` makes of each item, one after another.
    ///
    /// - **Backpressures** while a stream runs, or downstream has no demand.
    /// - **Holds** one [inner stream](ConcurrentExt#inner-streams).
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let letters = from_iter(["ab", "cd"]).concat_map(|word| from_iter(word.chars()));
    /// assert_eq!(letters.fold(String::new(), |all, c| format!("{all}{c}")).await?, "abcd");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "concatMap", alias = "flatMapConcat")]
    fn concat_map<Q, F>(self, f: F) -> FlatMapStreams<Self, Q, F>
    where
        Q: Publisher<Receipt: Nests<Self::Receipt>>,
        F: FnMut(Self::Item) -> Q,
    {
        FlatMapStreams::new("concat_map", self, Capacity::ONE, AtLimit::Wait, f)
    }

    /// Runs the stream that `f` makes of each item, at most `streams` at once.
    ///
    /// - **Emits** from the streams that have items in turn, a burst at a time. Each stream's order
    ///   is kept.
    /// - **Backpressures** while `streams` are running, or downstream has no demand.
    /// - **Holds** at most `streams` [inner streams](ConcurrentExt#inner-streams).
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let rows = from_iter([0, 10]).flat_map_merge(capacity!(4), |page| from_iter(page..page + 3));
    /// assert_eq!(rows.fold(0, |sum, n| sum + n).await?, 36);
    /// # Ok(()) }
    /// ```
    #[doc(
        alias = "flatMap",
        alias = "flatMapMerge",
        alias = "flat_map_unordered"
    )]
    fn flat_map_merge<Q, F>(
        self,
        streams: Capacity,
        f: F,
    ) -> FlatMapStreams<Self, Q, F, Streams<Q, Self::Receipt>>
    where
        Q: Publisher<Receipt: Nests<Self::Receipt>>,
        F: FnMut(Self::Item) -> Q,
    {
        FlatMapStreams::new("flat_map_merge", self, streams, AtLimit::Wait, f)
    }

    /// Runs the stream that `f` makes of the newest item, and cancels the one before it. Of items
    /// that arrive together, only the last is given to `f`.
    ///
    /// - **Backpressures** its inner stream, but never its input.
    /// - **Completes** after its input and the last stream have. It fails as soon as either does.
    ///   A drain stops the last stream's sources too.
    /// - **Holds** one [inner stream](ConcurrentExt#inner-streams).
    /// - **Discards** each item that is replaced before its stream has ended, as `Superseded`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let matches = from_iter(["b", "bt", "btc"]).switch_map(|typed| from_iter([typed.len()]));
    /// assert_eq!(matches.fold(0, |_, last| last).await?, 3);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "switchMap", alias = "flatMapLatest")]
    fn switch_map<Q, F>(self, f: F) -> FlatMapStreams<Self, Q, F>
    where
        Q: Publisher<Receipt: Nests<Self::Receipt>>,
        F: FnMut(Self::Item) -> Q,
    {
        FlatMapStreams::new("switch_map", self, Capacity::ONE, AtLimit::Switch, f)
    }
}

impl<P: Publisher> ConcurrentExt for P {}
