//! Operators that work item by item, fused into their task.

mod steps;

use dataflow_core::{BoxError, Boxed, Name, Publisher, Stepped};
pub use steps::{Filter, FilterMap, Map, Take, TryMap};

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
    /// let even = from_iter(1..=4).filter(|n| n % 2 == 0);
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

    /// Passes the first `n` items, and never asks its input for more than that.
    ///
    /// **Completes** and **cancels** its input after the last of them.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..).take(3).fold(0, |sum, n| sum + n).await?, 6);
    /// # Ok(()) }
    /// ```
    fn take(self, n: usize) -> Stepped<Self, Take> {
        Stepped::new("take", self, Take(n))
    }

    /// Names the last stage, for errors, the plan and the ledger.
    fn named(mut self, name: impl Into<Name>) -> Self {
        self.stage().rename(name);
        self
    }

    /// Erases the type, at the cost of one virtual call for each item.
    fn boxed(self) -> Boxed<Self::Item, Self::Receipt>
    where
        Self: Send + 'static,
    {
        Boxed::new(self)
    }
}

impl<P: Publisher> TransformExt for P {}
