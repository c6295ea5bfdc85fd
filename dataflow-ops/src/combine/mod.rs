//! Several streams into one, within one task. To give each a task, use [`fan_in`](crate::fan_in).
//!
//! | to | use |
//! |---|---|
//! | run one after another | [`concat`](CombineExt::concat) |
//! | pair items off | [`zip`](CombineExt::zip) |
//! | follow two changing values | [`combine_latest`](CombineExt::combine_latest) |
//! | look up a changing value | [`with_latest_from`](CombineExt::with_latest_from) |
//! | interleave | [`merge()`], [`merge_weighted`], [`merge_by_priority`], [`merge_sorted_by_key`] |

mod combine_latest;
mod concat;
pub(crate) mod inbox;
mod merge;
mod sorted;
mod with_latest_from;
mod zip;

pub use combine_latest::CombineLatest;
pub use concat::Concat;
use dataflow_core::Publisher;
pub use merge::{Merge, merge, merge_by_priority, merge_weighted};
pub use sorted::{MergeSorted, merge_sorted_by_key};
pub use with_latest_from::WithLatestFrom;
pub use zip::Zip;

/// Operators that make one stream of two.
///
/// Unless it says otherwise, each **backpressures** and **cancels** both inputs when downstream
/// does, fails when either input does, and **discards** nothing. It takes no more from an input
/// than downstream has asked for.
pub trait CombineExt: Publisher + Sized {
    /// Emits this stream's items, and then those of `next`.
    ///
    /// **Holds** nothing. Both inputs start together, so edges inside `next` fill while it waits.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let book = from_iter(["snapshot"]).concat(from_iter([" delta", " delta"]));
    /// assert_eq!(book.fold(String::new(), |all, s| all + s).await?, "snapshot delta delta");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "chain", alias = "concatWith")]
    fn concat<Q>(self, next: Q) -> Concat<Self, Q>
    where
        Q: Publisher<Item = Self::Item, Receipt = Self::Receipt>,
    {
        Concat::new(self, next)
    }

    /// Pairs each item with the one at the same position in `other`, and joins their receipts.
    ///
    /// - **Completes** when either input has, and its items have all been paired.
    /// - **Holds** at most 32 items of each input. A value behind a conflating edge stays there,
    ///   fresh, until its partner has come; if both inputs conflate, one value waits here.
    /// - **Discards** those left without a partner, as `Cancelled`: they stay unsettled.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let fills = from_iter([10, 20]).zip(from_iter(1..));
    /// assert_eq!(fills.fold(0, |cost, (price, size)| cost + price * size).await?, 50);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "zipWith")]
    fn zip<Q: Publisher<Receipt = Self::Receipt>>(self, other: Q) -> Zip<Self, Q> {
        Zip::new(self, other)
    }

    /// Applies `combine` to the latest value of each input, whenever either has a new one.
    ///
    /// A value's receipt goes with the first result that it is part of, so a value that stays the
    /// latest holds back no acknowledgement.
    ///
    /// - **Emits** once for each item, from when both inputs have a value. They take turns.
    /// - **Completes** when both inputs have, or when one has without any item.
    /// - **Holds** the latest value of each input.
    /// - **Discards** values replaced before the other input has its first, as `Superseded`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let (bids, asks) = (from_iter([98, 99]), from_iter([103, 101]));
    /// let spreads = bids.combine_latest(asks, |bid, ask| ask - bid);
    /// assert_eq!(spreads.fold(0, |_, spread| spread).await?, 2);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "combineLatest", alias = "zipLatestWith")]
    fn combine_latest<Q, U, F>(self, other: Q, combine: F) -> CombineLatest<Self, Q, F>
    where
        Q: Publisher<Receipt = Self::Receipt>,
        F: FnMut(&Self::Item, &Q::Item) -> U,
    {
        CombineLatest::new(self, other, combine)
    }

    /// Applies `combine` to each item and the latest value of `side`.
    ///
    /// `side` is read whatever the demand, and its receipts are settled as its values arrive.
    ///
    /// - **Backpressures** this stream until `side` has a value.
    /// - **Completes** with this stream. If `side` ends or is drained without any value, it
    ///   completes then, and **cancels** this stream with the items that were waiting.
    /// - **Holds** one value of `side`.
    /// - **Discards** values of `side` that are replaced before any use, as `Superseded`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let yen = from_iter([1, 2]).with_latest_from(from_iter([150]), |usd, rate| usd * rate);
    /// assert_eq!(yen.fold(0, |sum, n| sum + n).await?, 450);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "withLatestFrom")]
    fn with_latest_from<Q, U, F>(self, side: Q, combine: F) -> WithLatestFrom<Self, Q, F>
    where
        Q: Publisher,
        F: FnMut(Self::Item, &Q::Item) -> U,
    {
        WithLatestFrom::new(self, side, combine)
    }
}

impl<P: Publisher> CombineExt for P {}
