//! An edge before it has a bound, and the ways to give it one.

use std::hash::Hash;
use std::marker::PhantomData;
use std::sync::Arc;

use super::ends::{AnyEdge, Bounds};
use super::fifo::Fifo;
use super::keyed::{Keyed, Merge, Replace, Update};
use super::kind::{self, Kind};
use super::outlet::Socket;
use super::reader::{Edge, Feed};
use super::shared::Shared;
use super::state::State;
use super::store::{Entry, Store};
use super::upstream::Upstream;
use crate::ledger::Hook;
use crate::policy::{Overflow, Suits, Wait};
use crate::{Capacity, Depth, Name, Reason, Receipt, Stage};

/// An edge that has no bound yet. It is no [`Publisher`](crate::Publisher), so nothing can run it.
///
/// `K` is its [`kind`]. Giving it a bound and a policy returns the [`Edge`], paired with the inlet
/// if it came from [`hot`](crate::hot) or [`inlet`](crate::inlet).
#[must_use = "an edge does nothing until it has a bound and a sink"]
pub struct Unbounded<T, R = (), K = kind::Tasks> {
    name: Name,
    hook: Option<Hook<T>>,
    depth: Option<Depth>,
    is_branch: bool,
    /// Absent if an inlet feeds it.
    upstream: Option<Upstream>,
    sockets: Vec<Socket<T, R>>,
    kind: PhantomData<K>,
}

impl<T, R, K> Unbounded<T, R, K> {
    pub(crate) fn new(name: Name, upstream: Option<Upstream>, sockets: Vec<Socket<T, R>>) -> Self {
        Self {
            name,
            hook: None,
            depth: None,
            is_branch: false,
            upstream,
            sockets,
            kind: PhantomData,
        }
    }

    /// Gives `hook` each item that the edge discards, with the reason.
    ///
    /// It runs outside the edge's lock, on the thread that caused the discard. It does not get
    /// items that are handed back, or that a merge function has consumed.
    pub fn on_discard(mut self, hook: impl Fn(T, Reason) + Send + Sync + 'static) -> Self {
        self.hook = Some(Box::new(hook));
        self
    }

    /// Lets `depth` read how full the edge is, in place of any edge that reported to it before.
    pub fn report_depth(mut self, depth: &Depth) -> Self {
        self.depth = Some(depth.clone());
        self
    }

    /// Runs each task that feeds the edge on a thread of its own, where it may block or spin
    /// without holding up the runtime.
    #[doc(alias = "subscribeOn", alias = "pinned_dispatcher")]
    pub fn on_own_thread(self) -> Self
    where
        K: kind::FedByTasks,
    {
        self.upstream.iter().for_each(Upstream::dedicate);
        self
    }

    fn into_kind<L>(self) -> Unbounded<T, R, L> {
        Unbounded {
            hook: self.hook,
            depth: self.depth,
            is_branch: self.is_branch,
            ..Unbounded::new(self.name, self.upstream, self.sockets)
        }
    }
}

impl<T, R> Unbounded<T, R> {
    /// Marks what feeds the edge as hot: a timer, or a socket that has to be read whatever the
    /// consumer does. A policy that waits then does not compile.
    pub fn hot(self) -> Unbounded<T, R, kind::Decoupled> {
        self.into_kind()
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static> Unbounded<T, R, kind::Branch> {
    /// Makes the branch lossless: when it holds `capacity` items, every branch waits for it.
    pub fn coupled(self, capacity: Capacity) -> Edge<T, R> {
        self.into_branch::<kind::Tasks>().bounded(capacity, Wait)
    }

    /// Makes the branch independent: it needs a bound and a policy that never waits. It is
    /// at-most-once, since it does not hold back the source's acknowledgement.
    pub fn decoupled(self) -> Unbounded<T, R, kind::Decoupled> {
        self.into_branch()
    }

    pub(super) fn into_branch<K>(mut self) -> Unbounded<T, R, K> {
        self.is_branch = true;
        self.into_kind()
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static, K> Unbounded<T, R, K> {
    /// A queue of `capacity` items for each producer, with `policy` for when it is full.
    ///
    /// Each input of a fan-in has its own lane of that size. Lanes are served in turn, so one wild
    /// input neither starves nor evicts the others. The clones of an inlet share one lane.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, ticks) = hot("ticks").bounded(capacity!(2), DropOldest);
    /// (1..=5).for_each(move |n| _ = feed.offer(n));
    /// assert_eq!(ticks.collect(capacity!(5)).await?, [4, 5]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "buffer", alias = "on_backpressure_buffer")]
    pub fn bounded(self, capacity: Capacity, policy: impl Suits<K>) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        let policy = policy.overflow();
        let store = Fifo::new(self.writers(), capacity.get(), policy.waits());
        self.build(store, (), (capacity, None), policy)
    }

    /// Keeps only the newest item. With several instruments in one stream, use
    /// [`on_backpressure_latest_by`](Self::on_backpressure_latest_by), or the quiet ones lose
    /// their last price to the busy ones.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, price) = hot("price").on_backpressure_latest();
    /// (1..=1000).for_each(move |n| _ = feed.offer(n));
    /// assert_eq!(price.collect(capacity!(5)).await?, [1000]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "onBackpressureLatest", alias = "watch")]
    pub fn on_backpressure_latest(self) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        self.keyed(Capacity::ONE, |_| (), Replace, Overflow::DropOldest)
    }

    /// Keeps only the newest item of each key, and serves keys in the order in which they became
    /// pending. Nothing is queued before or behind it, so what it emits is as fresh as can be.
    ///
    /// `keys` bounds the keys that are *pending*: one that has been delivered costs nothing.
    /// `policy` says what happens to a new key at that bound. [`Wait`] alone loses no final value.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, prices) = hot("prices")
    ///     .on_backpressure_latest_by(capacity!(100), Fail, |tick: &(&str, u32)| tick.0);
    /// [("BTC", 1), ("ETH", 7), ("BTC", 2)].map(move |tick| feed.offer(tick));
    /// assert_eq!(prices.collect(capacity!(5)).await?, [("BTC", 2), ("ETH", 7)]);
    /// # Ok(()) }
    /// ```
    pub fn on_backpressure_latest_by<Key: Hash + Eq + Send + 'static>(
        self,
        keys: Capacity,
        policy: impl Suits<K>,
        key: impl Fn(&T) -> Key + Send + Sync + 'static,
    ) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        self.keyed(keys, key, Replace, policy.overflow())
    }

    /// Like [`on_backpressure_latest`](Self::on_backpressure_latest), but `merge` folds the newer
    /// item into the pending one. It runs under the edge's lock, so keep it short.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, volume) = hot("volume").conflate(|sum, size| *sum += size);
    /// (1..=4).for_each(move |size| _ = feed.offer(size));
    /// assert_eq!(volume.collect(capacity!(5)).await?, [10]);
    /// # Ok(()) }
    /// ```
    pub fn conflate(self, merge: impl FnMut(&mut T, T) + Send + 'static) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        self.keyed(
            Capacity::ONE,
            |_| (),
            Merge(Some(merge)),
            Overflow::DropOldest,
        )
    }

    /// Like [`on_backpressure_latest_by`](Self::on_backpressure_latest_by), but `merge` folds the
    /// newer item into the pending one of its key: for summed volume, or book deltas.
    ///
    /// `merge` runs under the edge's lock, so keep it short. It sees only pending values, so it
    /// cannot enforce sequence order.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, volumes) = hot::<(&str, u32)>("volumes")
    ///     .conflate_by(capacity!(100), Fail, |trade| trade.0, |sum, trade| sum.1 += trade.1);
    /// [("BTC", 1), ("ETH", 7), ("BTC", 2)].map(move |trade| feed.offer(trade));
    /// assert_eq!(volumes.collect(capacity!(5)).await?, [("BTC", 3), ("ETH", 7)]);
    /// # Ok(()) }
    /// ```
    pub fn conflate_by<Key: Hash + Eq + Send + 'static>(
        self,
        keys: Capacity,
        policy: impl Suits<K>,
        key: impl Fn(&T) -> Key + Send + Sync + 'static,
        merge: impl FnMut(&mut T, T) + Send + 'static,
    ) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        self.keyed(keys, key, Merge(Some(merge)), policy.overflow())
    }

    fn keyed<Key: Hash + Eq + Send + 'static>(
        self,
        keys: Capacity,
        key: impl Fn(&T) -> Key + Send + Sync + 'static,
        update: impl Update<T>,
        policy: Overflow,
    ) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        let store = Keyed::new(keys.get(), update);
        self.build(store, (key, Default::default()), (keys, None), policy)
    }

    pub(super) fn writers(&self) -> usize {
        self.upstream.as_ref().map_or(1, |_| self.sockets.len())
    }

    pub(super) fn build<S: Store<Item = T, Receipt = R>>(
        self,
        store: S,
        keyer: S::Keyer,
        (capacity, lane_bytes): (Capacity, Option<usize>),
        policy: Overflow,
    ) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        let writers = self.writers();
        let mut bounds = Bounds {
            lanes: if S::CONFLATES { 1 } else { writers },
            lane_capacity: capacity.get(),
            policy,
            conflates: S::CONFLATES,
            merges: S::MERGES,
            is_branch: self.is_branch,
            keys_own_heap: std::mem::needs_drop::<S::Key>(),
            lane_bytes,
            footprint: 0,
        };
        bounds.footprint = footprint(&store, &bounds, self.sockets.len(), self.is_branch);
        let state = State::new(self.name.clone(), store, bounds.lanes, writers);
        let edge: Arc<dyn AnyEdge<T, R>> = Arc::new(Shared::new(bounds, state, keyer, self.hook));
        if let Some(depth) = self.depth {
            depth.attach(Arc::downgrade(&edge.gauge()));
        }
        for (writer, socket) in self.sockets.into_iter().enumerate() {
            // If the task has gone, dropping its port closes the edge with an error.
            let _ = socket.send(edge.clone().port(writer));
        }
        let feed = match self.upstream {
            Some(upstream) => Feed::Tasks(writers, Some(upstream)),
            None => Feed::Inlet,
        };
        K::bounded(Edge::new(edge, feed, Stage::new(self.name)))
    }
}

/// The most memory that an edge can take: its store, and the buffers of the tasks that feed it.
fn footprint<S: Store>(store: &S, bounds: &Bounds, tasks: usize, is_branch: bool) -> u64 {
    let (entry, key) = (size_of::<Entry<S>>() as u64, size_of::<S::Key>() as u64);
    let (capacity, staging) = (bounds.lane_capacity as u64, bounds.staging() as u64);
    // A queue trades buffers with its producers, so theirs can be as large as a lane.
    let staged = if bounds.conflates {
        staging
    } else {
        capacity.max(staging)
    };
    // Keys, leftovers and discards on their way out, in buffers that double.
    let scratch = 2 * (staging + 2) * (key + entry + size_of::<(Entry<S>, Reason)>() as u64);
    // A fan-out stages once more, for all of its branches.
    let buffers = (tasks as u64 + u64::from(is_branch)) * staged * entry + tasks as u64 * scratch;
    let payloads = bounds.lane_bytes.map_or(0, |bytes| {
        (bytes as u64).saturating_mul((bounds.lanes + tasks) as u64)
    });
    payloads.saturating_add(store.footprint(capacity) + buffers)
}
