//! Operators that keep state for each key.

mod patience;
mod resequence;
mod scan;
mod sequence;
mod stale;
mod table;
mod timed;

use std::hash::Hash;
use std::time::Duration;

use dataflow_core::{Capacity, Publisher, Stepped};
pub use resequence::Resequence;
pub use scan::{Departure, ScanByKey, Scanned};
pub use sequence::{Sequence, Sequenced};
pub use stale::DropStale;
pub use table::TooManyKeys;
use table::{KeyPolicy, Table};
pub use timed::Timed;

type Resequenced<P, K, N, F> =
    Timed<P, Resequence<K, N, <P as Publisher>::Item, <P as Publisher>::Receipt, F>>;

/// Operators that keep state for each of at most `keys` keys.
///
/// A key beyond that bound fails the stream ([`Fail`](crate::policy::Fail)), or takes the place of
/// the key that has been quiet longest ([`DropOldest`](crate::policy::DropOldest)).
///
/// Each **backpressures** and **cancels** when downstream does, and **completes** or fails with its
/// input once it has emitted what it holds.
///
/// What a timeout waits for may be queued upstream, after a stall. So one that is due takes effect
/// as soon as the input has nothing ready, or else after as long again.
pub trait KeyedExt: Publisher + Sized {
    /// Keeps a state for each key, which `initial` makes and `step` changes.
    ///
    /// - **Emits** each result of `step`. When a key has had no item for `idle`, is displaced, or
    ///   outlasts the input, it emits the key's state as [`Scanned::Left`] and forgets the key.
    /// - **Holds** `keys` states, and one result. A receipt travels with its item's result, so it
    ///   does not wait for the state.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let volumes = from_iter([("BTC", 2), ("ETH", 9), ("BTC", 3)]).scan_by_key(
    ///     capacity!(1000),
    ///     Fail,
    ///     Duration::from_secs(60),
    ///     |trade| trade.0,
    ///     |_| 0,
    ///     |volume, (_, size)| {
    ///         *volume += size;
    ///         *volume
    ///     },
    /// );
    /// let volumes = volumes.filter_map(Scanned::into_item);
    /// assert_eq!(volumes.collect(capacity!(8)).await?, [2, 9, 5]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "statefulMap", alias = "mapWithState")]
    fn scan_by_key<K, S, U, F, I, G>(
        self,
        keys: Capacity,
        policy: impl KeyPolicy,
        idle: Duration,
        key: F,
        initial: I,
        step: G,
    ) -> Timed<Self, ScanByKey<K, S, F, I, G>>
    where
        K: Hash + Eq,
        F: FnMut(&Self::Item) -> K,
        I: FnMut(&K) -> S,
        G: FnMut(&mut S, Self::Item) -> U,
    {
        let scan = ScanByKey {
            states: Table::new(keys, policy),
            key,
            initial,
            step,
        };
        Timed::new("scan_by_key", self, scan, idle)
    }

    /// Passes an item only if its version is above the last that it passed for the item's key, so
    /// that a late duplicate cannot take a price backwards. `entry` gives the key and the version.
    ///
    /// - **Holds** `keys` versions. The next item of a key that was displaced always passes.
    /// - **Discards** the other items as filtered.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let quotes = from_iter([("BTC", 7), ("ETH", 1), ("BTC", 6), ("BTC", 7), ("BTC", 9)]);
    /// let fresh = quotes.drop_stale(capacity!(1000), Fail, |&(symbol, time)| (symbol, time));
    /// assert_eq!(fresh.collect(capacity!(8)).await?, [("BTC", 7), ("ETH", 1), ("BTC", 9)]);
    /// # Ok(()) }
    /// ```
    fn drop_stale<K, V, F>(
        self,
        keys: Capacity,
        policy: impl KeyPolicy,
        entry: F,
    ) -> Stepped<Self, DropStale<K, V, F>>
    where
        K: Hash + Eq,
        V: Ord,
        F: FnMut(&Self::Item) -> (K, V),
    {
        let versions = Table::new(keys, policy);
        Stepped::new("drop_stale", self, DropStale { versions, entry })
    }

    /// Puts each key's items in order, drops duplicates, and reports gaps. `locate` gives an item's
    /// key and its place in that key's [`Sequence`], which begins at the first item to arrive.
    ///
    /// - **Emits** an item at once if it is next. One that is early waits for those before it, for
    ///   at most `patience`, and then follows a [`Sequenced::Gap`]. So it does when its key is reset
    ///   or displaced, or the input ends.
    /// - **Holds** `window` early items, over all keys, with their receipts. One more ends the wait
    ///   of the key that has waited longest.
    /// - **Discards** an item that is too late for its key's last gap as expired, and any other
    ///   that the sequence has passed as filtered.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// use Sequenced::{Gap, Item};
    ///
    /// let patience = Duration::from_secs(5);
    /// let ordered = from_iter([1, 3, 2, 3, 6])
    ///     .resequence(capacity!(1), Fail, capacity!(64), patience, |&n| ("BTC", Sequence::nth(n)));
    /// let gap = Gap { key: "BTC", after: 3, through: 5 };
    /// assert_eq!(ordered.collect(capacity!(8)).await?, [Item(1), Item(2), Item(3), gap, Item(6)]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "reorder", alias = "arbitrate", alias = "dedup")]
    fn resequence<K, N, F>(
        self,
        keys: Capacity,
        policy: impl KeyPolicy,
        window: Capacity,
        patience: Duration,
        locate: F,
    ) -> Resequenced<Self, K, N, F>
    where
        K: Clone + Hash + Eq,
        N: Clone + Ord,
        F: FnMut(&Self::Item) -> (K, Sequence<N>),
    {
        let machine = Resequence::new(Table::new(keys, policy), window, locate);
        Timed::new("resequence", self, machine, patience)
    }
}

impl<P: Publisher> KeyedExt for P {}
