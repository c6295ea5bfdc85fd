use super::kind::{self, Kind};
use super::scales::{Scales, Weigher};
use super::{Edge, Unbounded};
use crate::policy::{Suits, Wait};
use crate::{Capacity, Receipt};

/// A queue that has its bound in bytes, and still needs its bound in items and its policy.
#[must_use = "an edge does nothing until it has a bound and a sink"]
pub struct Weighed<T, R = (), K = kind::Tasks> {
    edge: Unbounded<T, R, K>,
    max_bytes: usize,
    weigh: Weigher<T>,
}

impl<T, R, K> Unbounded<T, R, K> {
    /// Bounds each lane in bytes as well: `weigh` gives the heap memory that an item owns, and the
    /// lane is full when the next item would take it past `max_bytes`.
    ///
    /// An item can be weighed only once it exists, so items cross one at a time, and each
    /// producing task holds at most one outside the bound.
    ///
    /// An item that weighs more than `max_bytes` never waits and evicts nothing: the policy
    /// discards or rejects it at once. [`Wait`] may lose nothing, so there an inlet hands it back,
    /// and a task fails the edge.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let (feed, frames) = hot("frames").weighed(8, String::len).bounded(capacity!(100), DropOldest);
    /// ["first", "second", "ok"].map(move |frame| feed.offer(frame.to_owned()));
    /// assert_eq!(frames.collect(capacity!(5)).await?, ["second", "ok"]);
    /// # Ok(()) }
    /// ```
    pub fn weighed(
        self,
        max_bytes: usize,
        weigh: impl Fn(&T) -> usize + Send + Sync + 'static,
    ) -> Weighed<T, R, K> {
        Weighed {
            edge: self,
            max_bytes,
            weigh: Box::new(weigh),
        }
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static, K> Weighed<T, R, K> {
    /// See [`Unbounded::bounded`].
    pub fn bounded(self, capacity: Capacity, policy: impl Suits<K>) -> K::Bounded<T, R>
    where
        K: Kind,
    {
        let store = Scales::new(self.edge.writers(), capacity.get(), self.max_bytes);
        self.edge.build(
            store,
            self.weigh,
            (capacity, Some(self.max_bytes)),
            policy.overflow(),
        )
    }
}

impl<T: Send + 'static, R: Receipt + Send + 'static> Weighed<T, R, kind::Branch> {
    /// See [`Unbounded::coupled`].
    pub fn coupled(self, capacity: Capacity) -> Edge<T, R> {
        let edge = self.edge.into_branch::<kind::Tasks>();
        edge.weighed(self.max_bytes, self.weigh)
            .bounded(capacity, Wait)
    }
}
