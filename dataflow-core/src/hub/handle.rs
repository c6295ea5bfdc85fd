use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use serde::Serialize;

use super::herald::patrol_while_seated;
use super::latest::Latest;
use super::occupant::Occupant;
use super::seat::Seat;
use super::shared::{Census, Shared};
use super::store::{Store, View};
use super::subscriber::HubSubscriber;
use super::told::Told;
use crate::Name;

/// Where subscribers join, from any task or thread. It is cheap to clone, and dropping it changes
/// nothing. See [`hub`](super::hub()).
pub struct Hub<S: Store>(pub(super) Arc<Shared<S>>);

/// A hub that keeps the last `V` of each `K`.
pub type KeyedHub<K, V> = Hub<Latest<K, V>>;

/// Every seat of a hub is taken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{hub}` is full: its bound on subscribers is {subscribers}")]
pub struct HubFull {
    hub: Name,
    subscribers: usize,
}

/// A hub's occupancy. The sum of its subscribers' ledgers is the edge of the same name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HubSnapshot {
    /// The hub's name.
    pub name: Name,
    /// Items that it has stored.
    pub published: u64,
    /// The keys, or the recent items, that it has now.
    pub held: usize,
    /// Its bound on those.
    pub capacity: usize,
    /// Subscribers now.
    pub subscribers: usize,
    /// Its bound on those.
    pub max_subscribers: usize,
    /// Subscribers that it has ever had.
    pub joined: u64,
    /// Those that found it full.
    pub refused: u64,
    /// Those that it has evicted.
    pub evicted: u64,
}

impl<S: Store> Hub<S> {
    /// Joins now. The subscriber gets every key's value, if the hub is keyed, and then what is
    /// published from this call on. It can join before the feed starts, and after it has ended.
    ///
    /// # Errors
    ///
    /// If the hub has as many subscribers as its bound.
    pub fn subscribe(&self) -> Result<HubSubscriber<S>, HubFull> {
        self.join(S::Sieve::default())
    }

    fn join(&self, sieve: S::Sieve) -> Result<HubSubscriber<S>, HubFull> {
        let hub = self.0.clone();
        let view = S::View::new(&hub.store.read());
        let mut roster = hub.roster.lock();
        if roster.seated == hub.terms.subscribers {
            roster.refused += 1;
            return Err(HubFull {
                hub: hub.terms.name.clone(),
                subscribers: hub.terms.subscribers,
            });
        }
        let (number, id) = (roster.next_number(), roster.joined);
        let occupant = Arc::new(Occupant::new(number, id, view, roster.end.clone()));
        roster.add(occupant.clone());
        let off_duty = roster.off_duty.take();
        drop(roster);
        if let Some((runtime, patience)) = off_duty.zip(hub.terms.patience) {
            runtime.task(patrol_while_seated(hub.clone(), patience));
        }
        // Its ledger begins here, even if it is not polled for a while.
        occupant.read(&hub);
        Ok(HubSubscriber::new(Seat { hub, occupant }, sieve))
    }

    /// The seat of each subscriber, to find the slow ones and evict them.
    pub fn seats(&self) -> Vec<Seat<S>> {
        let occupants = self.0.roster.lock().occupants().into_iter();
        let seat = |occupant| Seat {
            hub: self.0.clone(),
            occupant,
        };
        occupants.map(seat).collect()
    }

    /// Its occupancy now, as in its graph's [`Snapshot`](crate::Snapshot).
    pub fn snapshot(&self) -> HubSnapshot {
        self.0.census()
    }
}

impl<K, V> KeyedHub<K, V>
where
    K: Clone + Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    /// Like [`subscribe`](Self::subscribe), for the keys that it `wants`. That is asked once when a
    /// key comes, in the subscriber's own task. Other keys wake it only in a flood of updates.
    ///
    /// # Errors
    ///
    /// If the hub has as many subscribers as its bound.
    pub fn subscribe_to(
        &self,
        wants: impl FnMut(&K) -> bool + Send + 'static,
    ) -> Result<HubSubscriber<Latest<K, V>>, HubFull> {
        self.join(Told::of(Box::new(wants)))
    }
}

impl<S: Store> Clone for Hub<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Store> fmt::Debug for Hub<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hub").field(&self.0.terms.name).finish()
    }
}
