use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::occupant::Occupant;
use super::shared::Shared;
use super::store::Store;
use crate::ledger::Gauge;
use crate::{EdgeSnapshot, Error, Name};

/// Reads and evicts one subscriber, from any task. Dropping it changes nothing.
pub struct Seat<S: Store> {
    pub(super) hub: Arc<Shared<S>>,
    pub(super) occupant: Arc<Occupant<S>>,
}

/// Why a subscriber lost its seat: the cause of the [`Overflow`](crate::ErrorKind::Overflow) error
/// with which it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Evicted {
    /// See [`evict_after`](super::Builder::evict_after).
    #[error("the subscriber was evicted, as it took nothing for {0:?}")]
    Stalled(Duration),
    /// It fell more than so many items behind a [`bounded`](super::Builder::bounded) hub with the
    /// policy [`Fail`](crate::policy::Fail).
    #[error("the subscriber was evicted, as it fell more than {0} items behind")]
    Lagged(usize),
    /// See [`Seat::evict`].
    #[error("the subscriber was evicted on request")]
    OnRequest,
}

impl<S: Store> Seat<S> {
    /// How many joined the hub before this subscriber.
    pub fn id(&self) -> u64 {
        self.occupant.id
    }

    /// The subscriber's own ledger, while it runs or after it.
    ///
    /// It is offered the values that the hub had when it joined, and every item since.
    pub fn ledger(&self) -> EdgeSnapshot {
        self.ledger_as(self.hub.terms.name.clone())
    }

    fn ledger_as(&self, name: Name) -> EdgeSnapshot {
        self.hub.line(name, 1, self.occupant.read(&self.hub))
    }

    /// Frees the seat now, counts what is queued as shed, and ends the subscriber with an error.
    /// It does nothing to one that has left.
    pub fn evict(&self) {
        self.occupant.evict(&self.hub, Evicted::OnRequest);
    }

    /// Waits until the subscriber is evicted, which may be never, and gives the error that it ends
    /// with. A task that is stuck in a write does not poll its subscriber, so race the two.
    pub fn evicted(&self) -> impl Future<Output = Error> + Send + use<S> {
        let eviction = self.occupant.eviction.clone();
        async move {
            match eviction.await {
                Ok(error) => error,
                Err(_has_left) => std::future::pending().await,
            }
        }
    }
}

impl<S: Store> Gauge for (Seat<S>, Name) {
    fn read(&self) -> EdgeSnapshot {
        self.0.ledger_as(self.1.clone())
    }
}

impl<S: Store> Clone for Seat<S> {
    fn clone(&self) -> Self {
        let (hub, occupant) = (self.hub.clone(), self.occupant.clone());
        Self { hub, occupant }
    }
}

impl<S: Store> fmt::Debug for Seat<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut seat = f.debug_struct("Seat");
        seat.field("hub", &self.hub.terms.name);
        seat.field("id", &self.id()).finish()
    }
}
