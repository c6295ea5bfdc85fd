//! One stream into several, each item to one of them. To give every item to every branch, use
//! [`fan_out`](crate::EdgeExt::fan_out).

mod group;
mod group_by;

use std::hash::{BuildHasher, Hash};

use dataflow_core::policy::Wait;
use dataflow_core::{Capacity, Edge, Name, Publisher, Unbounded, Within, fan_in};
use foldhash::quality::FixedState;
use futures::future::Either;
pub use group::Group;
pub use group_by::{GroupBy, GroupError};

/// An edge that is to carry the items of `P`.
type Route<P> = Unbounded<<P as Publisher>::Item, <P as Publisher>::Receipt>;

/// The items of one lane of [`partition_by_key`](RouteExt::partition_by_key).
pub type Lane<T, R = ()> = Within<Edge<T, R>>;

/// Operators that send each item one of several ways.
///
/// Those that give edges run everything so far as a task of its own. Each edge then needs a bound
/// and a policy, which say what it **holds** and **discards**. Every edge **completes** or fails
/// when the input does, and the input is **cancelled** when all of them have been dropped.
pub trait RouteExt: Publisher + Sized {
    /// An edge for each of `names`. `choose` gives the position of the one that gets an item, and
    /// a position out of range fails the stream.
    ///
    /// **Backpressures** while any edge that waits is full.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let edges = from_iter(1..=4).partition(["even", "odd"], |n| n % 2);
    /// let [even, odd] = edges.map(|edge| edge.bounded(capacity!(8), Wait).fold(0, |a, n| a + n));
    /// assert_eq!(tokio::try_join!(even.into_future(), odd.into_future())?, (6, 4));
    /// # Ok(()) }
    /// ```
    fn partition<const N: usize>(
        self,
        names: [impl Into<Name>; N],
        choose: impl FnMut(&Self::Item) -> usize + Send + 'static,
    ) -> [Route<Self>; N]
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
    {
        one_for_each_name(dataflow_core::partition(self, names, choose))
    }

    /// An edge for each of `names`. Each item goes to the next that has room, so a slow worker
    /// gets fewer.
    ///
    /// **Backpressures** only while every edge is full.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let edges = from_iter(1..=100).balance(["a", "b"]);
    /// let workers = edges.map(|edge| edge.bounded(capacity!(8), Wait).map(|n| n * 2));
    /// let results = fan_in(workers).edge("results").bounded(capacity!(8), Wait);
    /// assert_eq!(results.fold(0, |sum, n| sum + n).await?, 10_100);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "round_robin")]
    fn balance<const N: usize>(self, names: [impl Into<Name>; N]) -> [Route<Self>; N]
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
    {
        one_for_each_name(dataflow_core::balance(self, names))
    }

    /// Two edges with different item types: `route` sends each item to the left or the right.
    ///
    /// **Backpressures** while either edge that waits is full.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let route = |s: &'static str| s.parse::<u8>().map_or(Either::Right(s), Either::Left);
    /// let (numbers, words) = from_iter(["1", "two", "3"]).split(["numbers", "words"], route);
    /// let sum = numbers.bounded(capacity!(8), Wait).fold(0, |sum, n| sum + n);
    /// let word = words.on_backpressure_latest().fold("", |_, word| word);
    /// assert_eq!(tokio::try_join!(sum.into_future(), word.into_future())?, (4, "two"));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "partition_map")]
    fn split<A: Send + 'static, B: Send + 'static>(
        self,
        names: [impl Into<Name>; 2],
        route: impl FnMut(Self::Item) -> Either<A, B> + Clone + Send + 'static,
    ) -> (Unbounded<A, Self::Receipt>, Unbounded<B, Self::Receipt>)
    where
        Self: Publisher<Receipt: Send + 'static> + Send + 'static,
    {
        fan_in([self]).split(names, route)
    }

    /// Works on `lanes` tasks in parallel. All the items of one `key` take the same lane, so
    /// their order is kept. `build` makes each lane's pipeline.
    ///
    /// The result is the edge in which the lanes meet, called `name`. The first lane's own edge
    /// is `name/0`, and what `build` adds to it is `name/0/...`.
    ///
    /// - **Backpressures** while any lane is full.
    /// - **Holds** `capacity` items in front of each lane, however many keys there are.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let values = from_iter([("BTC", 1), ("ETH", 2), ("BTC", 3)])
    ///     .partition_by_key("price", capacity!(4), capacity!(64), |tick| tick.0, |lane| {
    ///         lane.map(|(_, size)| size * 10)
    ///     })
    ///     .bounded(capacity!(64), Wait);
    /// assert_eq!(values.fold(0, |sum, n| sum + n).await?, 60);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "parallel", alias = "key_by", alias = "shard")]
    fn partition_by_key<K: Hash, Q>(
        self,
        name: impl Into<Name>,
        lanes: Capacity,
        capacity: Capacity,
        mut key: impl FnMut(&Self::Item) -> K + Send + 'static,
        mut build: impl FnMut(Lane<Self::Item, Self::Receipt>) -> Q,
    ) -> Route<Q>
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
        Q: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
    {
        let name = name.into();
        let names = (0..lanes.get()).map(|lane| format!("{name}/{lane}"));
        let choose = move |item: &Self::Item| {
            // Scales the hash to the lanes, which saves a division.
            let hash = FixedState::default().hash_one(key(item));
            ((u128::from(hash) * lanes.get() as u128) >> u64::BITS) as usize
        };
        let edges = dataflow_core::partition(self, names.clone(), choose);
        let lanes = names
            .zip(edges)
            .map(|(name, edge)| Within::new(name, edge.bounded(capacity, Wait), &mut build));
        fan_in(lanes).edge(name)
    }

    /// Runs a pipeline for each `key`, all in this task, and merges their results. `build` makes
    /// one when a key has none.
    ///
    /// A pipeline that completes frees its place, and the key's next item opens another: end
    /// groups with a count or an idle timeout where keys come and go. Each item crosses a lock, so
    /// for plain state by key, prefer a keyed operator or [`partition_by_key`].
    ///
    /// - **Emits** each group's results in their order.
    /// - **Backpressures** while the next item's group has `capacity` items queued.
    /// - **Completes** when the input and every group have. An error of a group ends it at once.
    ///   One of the input goes through every group, behind the items queued there.
    /// - **Fails** with [`GroupError::TooManyGroups`] if a new key arrives while `groups` are open,
    ///   once they have given the results that are ready and none has finished. It does not wait
    ///   for their timers or calls in flight.
    /// - **Holds** `capacity` items for each group and 33 more, besides what the pipelines hold.
    ///   Behind a conflating edge, where they would go stale, it is one for each group and one more.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let changes = from_iter([("BTC", 100), ("ETH", 10), ("BTC", 103), ("ETH", 11)])
    ///     .group_by(capacity!(100), capacity!(16), |tick| tick.0, |_, ticks| {
    ///         let mut last = None;
    ///         ticks.filter_map(move |(_, price)| Some(price - last.replace(price)?))
    ///     });
    /// assert_eq!(changes.fold(0, |sum, change: i32| sum + change).await?, 4);
    /// # Ok(()) }
    /// ```
    ///
    /// [`partition_by_key`]: Self::partition_by_key
    #[doc(alias = "groupBy", alias = "mergeSubstreams")]
    fn group_by<K, Q, F, B>(
        self,
        groups: Capacity,
        capacity: Capacity,
        key: F,
        build: B,
    ) -> GroupBy<Self, K, Q, F, B>
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static>,
        K: Hash + Eq + Clone,
        Q: Publisher,
        F: FnMut(&Self::Item) -> K,
        B: FnMut(&K, Group<Self::Item, Self::Receipt>) -> Q,
    {
        GroupBy::new(self, groups, capacity, key, build)
    }
}

impl<P: Publisher> RouteExt for P {}

fn one_for_each_name<T, const N: usize>(edges: Vec<T>) -> [T; N] {
    let edges = edges.try_into().ok();
    edges.expect("there is an edge for each name")
}
