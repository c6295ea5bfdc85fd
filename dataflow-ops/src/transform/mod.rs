//! Operators that work item by item, fused into their task.

mod books;
mod distinct;
mod fifo_map;
mod flat_map;
mod holding;
mod steps;
mod watched;

use std::hash::Hash;

pub(crate) use books::{Books, Hook};
use dataflow_core::{BoxError, Boxed, Capacity, Name, Publisher, Stepped};
pub use distinct::{Distinct, DistinctBy};
pub(crate) use fifo_map::FifoMap;
pub use flat_map::FlatMap;
pub use holding::{Burst, Holder, Holding, Put};
pub use steps::{Enumerate, Filter, FilterMap, Inspect, Map, Scan, TryMap};
pub use watched::{Watched, Watcher};

/// Operators that work item by item.
///
/// Unless it says otherwise, each **emits** as its input does, **backpressures** and **cancels**
/// when downstream does, **completes** with its input, and **holds** and **discards** nothing.
pub trait TransformExt: Publisher + Sized {
    /// Applies `f` to each item.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let doubled = from_iter(1..=3).map(|n| n * 2);
    /// assert_eq!(doubled.fold(0, |sum, n| sum + n).await?, 12);
    /// # Ok(()) }
    /// ```
    fn map<U, F: FnMut(Self::Item) -> U>(self, f: F) -> Stepped<Self, Map<F>> {
        Stepped::new("map", self, Map(f))
    }

    /// Applies `f` to each item, and ends the stream at its first error.
    ///
    /// **Discards** the item that failed, as `Failed`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() {
    /// let numbers = from_iter(["1", "x"]).try_map(str::parse::<u8>).named("parse");
    /// assert_eq!(numbers.for_each(drop).await.unwrap_err().stage(), "parse");
    /// # }
    /// ```
    fn try_map<U, E, F>(self, f: F) -> Stepped<Self, TryMap<F>>
    where
        E: Into<BoxError>,
        F: FnMut(Self::Item) -> Result<U, E>,
    {
        Stepped::new("try_map", self, TryMap(f))
    }

    /// Keeps the items for which `keep` is true.
    ///
    /// **Discards** the rest, as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let even = from_iter(1..=4)
    ///     .filter(|n| n % 2 == 0)
    ///     .on_discard(|n, reason| println!("{n} was {reason}"));
    /// assert_eq!(even.fold(0, |sum, n| sum + n).await?, 6);
    /// # Ok(()) }
    /// ```
    fn filter<F: FnMut(&Self::Item) -> bool>(self, keep: F) -> Stepped<Self, Filter<F>> {
        Stepped::new("filter", self, Filter(keep))
    }

    /// Applies `f` to each item, and keeps the results that are `Some`.
    ///
    /// **Discards** the rest, as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let numbers = from_iter(["1", "x", "2"]).filter_map(|text| text.parse::<u8>().ok());
    /// assert_eq!(numbers.fold(0, |sum, n| sum + n).await?, 3);
    /// # Ok(()) }
    /// ```
    fn filter_map<U, F>(self, f: F) -> Stepped<Self, FilterMap<F>>
    where
        F: FnMut(Self::Item) -> Option<U>,
    {
        Stepped::new("filter_map", self, FilterMap(f))
    }

    /// Emits the items of the iterator that `f` makes of each item, each only when there is demand
    /// for it.
    ///
    /// - **Holds** one iterator, which may be endless. The item's receipt is settled once all its
    ///   results are done.
    /// - **Discards** an item that has no results, as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let words = from_iter(["to be", "or not"]).flat_map(str::split_whitespace);
    /// assert_eq!(words.count().await?, 4);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "flatMapIterable", alias = "mapConcat")]
    fn flat_map<I, F>(self, f: F) -> FlatMap<Self, I, F>
    where
        I: IntoIterator,
        F: FnMut(Self::Item) -> I,
    {
        FlatMap::new(self, f)
    }

    /// Applies `f` to each item and a state of its own, as [`Iterator::scan`] does.
    ///
    /// **Completes** and **cancels** its input when `f` gives `None`, and **discards** that item as
    /// `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let totals = from_iter(1..=3).scan(0, |total, n| {
    ///     *total += n;
    ///     Some(*total)
    /// });
    /// assert_eq!(totals.collect(capacity!(3)).await?, [1, 3, 6]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "statefulMap")]
    fn scan<A, U, F>(self, state: A, f: F) -> Stepped<Self, Scan<A, F>>
    where
        F: FnMut(&mut A, Self::Item) -> Option<U>,
    {
        let has_ended = false;
        Stepped::new(
            "scan",
            self,
            Scan {
                state,
                f,
                has_ended,
            },
        )
    }

    /// Shows each item to `f`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut sum = 0;
    /// from_iter(1..=3).inspect(|n| sum += n).count().await?;
    /// assert_eq!(sum, 6);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "doOnNext", alias = "tap")]
    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Stepped<Self, Inspect<F>> {
        Stepped::new("inspect", self, Inspect(f))
    }

    /// Pairs each item with its position, from zero.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(['a', 'b']).enumerate().last().await?, Some((1, 'b')));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "index", alias = "zipWithIndex")]
    fn enumerate(self) -> Stepped<Self, Enumerate> {
        Stepped::new("enumerate", self, Enumerate(0))
    }

    /// Keeps the items that differ from the one before.
    ///
    /// **Holds** a clone of the last item, and **discards** repeats as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let changes = from_iter([1, 1, 2, 1]).distinct_until_changed();
    /// assert_eq!(changes.collect(capacity!(4)).await?, [1, 2, 1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "distinctUntilChanged", alias = "dedup")]
    fn distinct_until_changed(self) -> Stepped<Self, Distinct<Self::Item>>
    where
        Self::Item: Clone + PartialEq,
    {
        Stepped::new("distinct_until_changed", self, Distinct(None))
    }

    /// Keeps the items whose value differs from the last of their key. `entry` gives an item's key
    /// and value.
    ///
    /// - **Holds** the last value of at most `keys` keys. At that bound it forgets the key that it
    ///   has known longest, whose next item then passes: a repeat may get through, but a change is
    ///   never lost.
    /// - **Discards** repeats, as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let moves = from_iter([("BTC", 7), ("ETH", 7), ("BTC", 7), ("BTC", 8)])
    ///     .distinct_until_changed_by(capacity!(100), |&(symbol, price)| (symbol, price));
    /// assert_eq!(moves.count().await?, 3);
    /// # Ok(()) }
    /// ```
    fn distinct_until_changed_by<K, V, F>(
        self,
        keys: Capacity,
        entry: F,
    ) -> Stepped<Self, DistinctBy<K, V, F>>
    where
        K: Hash + Eq,
        V: PartialEq,
        F: FnMut(&Self::Item) -> (K, V),
    {
        let last = FifoMap::default();
        Stepped::new(
            "distinct_until_changed_by",
            self,
            DistinctBy { last, keys, entry },
        )
    }

    /// Names the last stage, for errors, the plan and the ledger.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() {
    /// let shares = from_iter([0]).map(|n| 100 / n).named("share");
    /// assert_eq!(shares.count().await.unwrap_err().stage(), "share");
    /// # }
    /// ```
    fn named(mut self, name: impl Into<Name>) -> Self {
        self.stage().rename(name);
        self
    }

    /// Erases the type, at the cost of one virtual call for each item.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let both = merge([once(1).boxed(), from_iter(2..=3).map(|n| n * 10).boxed()]);
    /// assert_eq!(both.fold(0, |sum, n| sum + n).await?, 51);
    /// # Ok(()) }
    /// ```
    fn boxed(self) -> Boxed<Self::Item, Self::Receipt>
    where
        Self: Send + 'static,
    {
        Boxed::new(self)
    }
}

impl<P: Publisher> TransformExt for P {}
