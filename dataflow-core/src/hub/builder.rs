use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use super::shared::{Shared, Terms};
use super::{Feed, Hub, KeyedHub, Latest, Recent, Store};
use crate::policy::{DropNewest, DropOldest, Fail, Overflow};
use crate::{Capacity, Name};

/// A hub called `name`, which at most `subscribers` can join at a time.
///
/// It never waits for a subscriber, and what an item costs its feed does not depend on how many
/// there are. Like a decoupled branch it is at-most-once: a receipt is settled as its item enters.
///
/// Subscribers clone items under a lock that the feed waits for, so put a large one in an `Arc`.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (book, feed) = hub("book", capacity!(500)).latest_by_key(capacity!(1000), Fail);
/// let ticks = from_iter([("BTC", 1), ("ETH", 2), ("BTC", 3)]);
/// ticks.map(|(symbol, price)| Update::Set(symbol, price)).into_hub(feed).await?;
///
/// let bitcoin = book.subscribe_to(|&symbol| symbol == "BTC")?;
/// assert_eq!(bitcoin.collect(capacity!(8)).await?, [Update::Set("BTC", 3)]);
/// # Ok(()) }
/// ```
#[doc(alias = "BroadcastHub", alias = "last_value_cache", alias = "watch")]
pub fn hub(name: impl Into<Name>, subscribers: Capacity) -> Builder {
    Builder {
        name: name.into(),
        subscribers,
        patience: None,
    }
}

/// A hub that has yet to be given a bound on what it keeps.
#[derive(Debug)]
#[must_use = "finish it with `bounded` or `latest_by_key`"]
pub struct Builder {
    name: Name,
    subscribers: Capacity,
    patience: Option<Duration>,
}

impl Builder {
    /// Evicts a subscriber that has items waiting and asks for none during `patience`, at most half
    /// as long again after that. Otherwise it keeps its seat, and costs nothing more.
    pub fn evict_after(mut self, patience: Duration) -> Self {
        self.patience = Some(patience);
        self
    }

    /// Gives each subscriber every item from when it joins, in order, out of one ring of the last
    /// `capacity`. One that falls further behind skips to the oldest of those ([`DropOldest`]), or
    /// is evicted when it next asks, and so never sees a gap ([`Fail`]).
    pub fn bounded<T: Clone + Send + Sync + 'static>(
        self,
        capacity: Capacity,
        policy: impl SuitsHub<Recent<T>>,
    ) -> (Hub<Recent<T>>, Feed<Recent<T>>) {
        self.build(capacity, policy)
    }

    /// Keeps the last value of at most `keys`, as [`Update`](super::Update)s set and remove them.
    /// A subscriber gets every key's value and then its changes, skipping those that it is too slow
    /// for. It hears of a removal only if it has had a value of the key.
    ///
    /// A key beyond the bound is discarded ([`DropNewest`]), or fails the hub ([`Fail`]).
    pub fn latest_by_key<K, V>(
        self,
        keys: Capacity,
        policy: impl SuitsHub<Latest<K, V>>,
    ) -> (KeyedHub<K, V>, Feed<Latest<K, V>>)
    where
        K: Clone + Hash + Eq + Send + Sync + 'static,
        V: Clone + Send + Sync + 'static,
    {
        self.build(keys, policy)
    }

    fn build<S: Store, P: SuitsHub<S>>(self, capacity: Capacity, _: P) -> (Hub<S>, Feed<S>) {
        let hub = Arc::new(Shared::new(Terms {
            name: self.name,
            subscribers: self.subscribers.get(),
            capacity: capacity.get(),
            policy: P::POLICY,
            patience: self.patience,
        }));
        (Hub(hub.clone()), Feed(hub))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is no policy for this hub",
    note = "a hub never waits: `bounded` takes `DropOldest` or `Fail`, and `latest_by_key` takes `DropNewest` or `Fail`"
)]
pub trait SuitsHub<S> {
    const POLICY: Overflow;
}

impl<S> SuitsHub<S> for Fail {
    const POLICY: Overflow = Overflow::Fail;
}

impl<T> SuitsHub<Recent<T>> for DropOldest {
    const POLICY: Overflow = Overflow::DropOldest;
}

impl<K, V> SuitsHub<Latest<K, V>> for DropNewest {
    const POLICY: Overflow = Overflow::DropNewest;
}
