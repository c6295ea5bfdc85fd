//! The ends through which code outside a graph puts items into it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use super::ends::{AnyEdge, Waiter};
use super::{Edge, Unbounded, kind};
use crate::{BoxError, Error, ErrorKind, Name, Reason, Receipt};

/// A source that cannot be slowed: a callback, a multicast socket, a timer.
///
/// It needs a bound and a policy that never waits, which gives its [`HotInlet`] and its [`Edge`].
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
/// let (feed, ticks) = hot("ticks").bounded(capacity!(1), Reject);
/// let offers = std::thread::spawn(move || [feed.offer(1), feed.offer(2)]);
/// assert_eq!(offers.join().unwrap(), [Offer::Queued, Offer::Rejected(2)]);
/// assert_eq!(ticks.count().await?, 1);
/// # Ok(()) }
/// ```
pub fn hot<T>(name: impl Into<Name>) -> Unbounded<T, (), kind::Hot> {
    Unbounded::new(name.into(), None, Vec::new())
}

/// A source whose senders can wait for room.
///
/// It needs a bound and a policy, which gives its [`Inlet`] and its [`Edge`].
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
/// let (sender, orders) = inlet("orders").bounded(capacity!(8), Wait);
/// tokio::spawn(async move {
///     for order in 0..100 {
///         sender.send(order).await.unwrap();
///     }
/// });
/// assert_eq!(orders.count().await?, 100);
/// # Ok(()) }
/// ```
#[doc(alias = "channel", alias = "queue")]
pub fn inlet<T>(name: impl Into<Name>) -> Unbounded<T, (), kind::Waiting> {
    Unbounded::new(name.into(), None, Vec::new())
}

/// An [`inlet`] whose items come with receipts, for a source that wants acknowledgement.
pub fn inlet_with_receipts<T, R>(name: impl Into<Name>) -> Unbounded<T, R, kind::Waiting> {
    Unbounded::new(name.into(), None, Vec::new())
}

/// What became of an offered item. The edge's ledger has counted it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer<T> {
    /// It is queued.
    Queued,
    /// It is queued, and an older item was discarded for this reason.
    Displaced(Reason),
    /// It was discarded.
    Discarded(Reason),
    /// The edge is full, and hands it back.
    Rejected(T),
    /// The stream has ended or is draining, and hands it back.
    Closed(T),
}

impl<T> Offer<T> {
    /// Whether the item went into the edge.
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Queued | Self::Displaced(_))
    }
}

impl Offer<()> {
    /// The same answer, with the item if it is handed back.
    #[inline(always)]
    fn with<T>(self, item: impl FnOnce() -> Option<T>) -> Offer<T> {
        let item = || item().expect("the edge has left the item");
        match self {
            Self::Queued => Offer::Queued,
            Self::Displaced(reason) => Offer::Displaced(reason),
            Self::Discarded(reason) => Offer::Discarded(reason),
            Self::Rejected(()) => Offer::Rejected(item()),
            Self::Closed(()) => Offer::Closed(item()),
        }
    }

    #[inline(always)]
    fn into_result<T>(self, item: impl FnOnce() -> Option<T>) -> Result<(), SendError<T>> {
        if self.is_accepted() {
            return Ok(());
        }
        Err(match self.with(item) {
            Offer::Rejected(item) => SendError::Full(item),
            Offer::Closed(item) => SendError::Closed(item),
            Offer::Discarded(reason) => SendError::Discarded(reason),
            Offer::Queued | Offer::Displaced(_) => unreachable!("it was not accepted"),
        })
    }
}

/// Why a sent item did not go into the edge.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SendError<T> {
    /// The edge's policy discarded it.
    #[error("the edge is full, and discarded the item ({0})")]
    Discarded(Reason),
    /// There was no room in time, or the edge's policy is to reject.
    #[error("the edge is full")]
    Full(T),
    /// The stream has ended or is draining.
    #[error("the stream has ended")]
    Closed(T),
}

impl<T> std::fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Discarded(reason) => write!(f, "Discarded({reason:?})"),
            Self::Full(_) => f.write_str("Full(..)"),
            Self::Closed(_) => f.write_str("Closed(..)"),
        }
    }
}

/// Closes the edge when the last clone of its inlet is dropped.
struct Door<T, R> {
    edge: Arc<dyn AnyEdge<T, R>>,
    name: Name,
    gives_credit: bool,
    a_producer_died: AtomicBool,
}

impl<T, R> Drop for Door<T, R> {
    fn drop(&mut self) {
        // A producer that has died must not look like one that has finished.
        self.edge.close(if *self.a_producer_died.get_mut() {
            let cause = "a producer panicked while it held the inlet";
            Err(Error::new(&self.name, ErrorKind::Panicked, cause))
        } else {
            Ok(())
        });
    }
}

/// The producer's end of a [`hot`] source.
///
/// The stream ends when its last clone is dropped: with an error if any was dropped by a panic.
pub struct HotInlet<T, R = ()> {
    /// The door's, at hand for each item.
    edge: Arc<dyn AnyEdge<T, R>>,
    door: Arc<Door<T, R>>,
}

impl<T, R: Receipt> HotInlet<T, R> {
    pub(super) fn new(edge: &Edge<T, R>) -> Self {
        let door = Arc::new(Door {
            edge: edge.edge.clone(),
            name: edge.stage.name().clone(),
            gives_credit: edge.edge.bounds().gives_credit(),
            a_producer_died: AtomicBool::new(false),
        });
        let edge = edge.edge.clone();
        Self { edge, door }
    }

    /// Offers `item`. It never waits for the consumer, and works on any thread, with no runtime.
    #[inline]
    pub fn offer(&self, item: T) -> Offer<T> {
        let mut entry = Some((item, R::default()));
        let offer = self.edge.offer(&mut entry, None).unwrap_or_else(|| {
            self.edge.withdraw(&mut None, true);
            Offer::Rejected(())
        });
        offer.with(|| Some(entry?.0))
    }

    /// Ends the stream with an error, after what is queued.
    pub fn fail(&self, cause: impl Into<BoxError>) {
        let error = Error::new(&self.door.name, ErrorKind::Failed, cause);
        self.edge.close(Err(error));
    }
}

/// The producer's end of an [`inlet`].
///
/// The stream ends when its last clone is dropped: with an error if any was dropped by a panic.
pub struct Inlet<T, R = ()>(HotInlet<T, R>);

impl<T, R: Receipt> Inlet<T, R> {
    pub(super) fn new(edge: &Edge<T, R>) -> Self {
        Self(HotInlet::new(edge))
    }

    /// Sends `item`, waiting for room if the edge's policy is to wait.
    ///
    /// # Errors
    ///
    /// If the item did not go into the edge.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future drops the item unsent. [`send_timeout`](Self::send_timeout) hands it
    /// back instead.
    pub fn send(&self, item: T) -> impl Future<Output = Result<(), SendError<T>>> {
        self.send_within((item, R::default()), None, |(item, _)| item)
    }

    /// Like [`send`](Self::send), but waits no longer than `timeout`.
    ///
    /// # Errors
    ///
    /// [`SendError::Full`] with the item, if no room came in time.
    pub fn send_timeout(
        &self,
        item: T,
        timeout: Duration,
    ) -> impl Future<Output = Result<(), SendError<T>>> {
        self.send_within((item, R::default()), Some(timeout), |(item, _)| item)
    }

    /// Like [`send`](Self::send), with the receipt that travels beside the item.
    ///
    /// # Errors
    ///
    /// If the item did not go into the edge.
    pub fn send_with_receipt(
        &self,
        item: T,
        receipt: R,
    ) -> impl Future<Output = Result<(), SendError<(T, R)>>> {
        self.send_within((item, receipt), None, |entry| entry)
    }

    /// Offers `item` without waiting. If it would have had to wait, it is handed back.
    #[doc(alias = "try_send")]
    pub fn offer(&self, item: T) -> Offer<T> {
        self.0.offer(item)
    }

    /// Ends the stream with an error, after what is queued.
    pub fn fail(&self, cause: impl Into<BoxError>) {
        self.0.fail(cause);
    }

    #[inline]
    fn send_within<U>(
        &self,
        entry: (T, R),
        timeout: Option<Duration>,
        hand_back: impl FnOnce((T, R)) -> U,
    ) -> impl Future<Output = Result<(), SendError<U>>> {
        // An `async fn` would hold the item twice, and copy it.
        let mut entry = Some(entry);
        async move {
            if !self.0.door.gives_credit {
                // It may never have to wait, and a loop of sends must let the consumer run.
                tokio::task::coop::consume_budget().await;
            }
            let offer = match self.0.edge.offer(&mut entry, None) {
                Some(offer) => offer,
                None => self.wait_for_room(&mut entry, timeout).await,
            };
            offer.into_result(|| entry.map(hand_back))
        }
    }

    async fn wait_for_room(
        &self,
        entry: &mut Option<(T, R)>,
        timeout: Option<Duration>,
    ) -> Offer<()> {
        let edge = &*self.0.edge;
        let patience = edge.bounds().policy.patience();
        let limit = timeout.into_iter().chain(patience).min();
        let mut deadline = pin!(limit.map(crate::sync::sleep));
        let mut ticket = scopeguard::guard(None, |mut ticket| {
            if ticket.is_some() {
                edge.withdraw(&mut ticket, false);
            }
        });
        poll_fn(|cx| {
            let deadline = deadline.as_mut().as_pin_mut();
            let late = deadline.is_some_and(|deadline| deadline.poll(cx).is_ready());
            let waiter = Waiter {
                ticket: &mut ticket,
                waker: cx.waker(),
                overdue: late && limit != timeout,
            };
            match edge.offer(entry, Some(waiter)) {
                Some(offer) => Poll::Ready(offer),
                None if late => {
                    edge.withdraw(&mut ticket, true);
                    Poll::Ready(Offer::Rejected(()))
                }
                None => Poll::Pending,
            }
        })
        .await
    }
}

impl<T, R> Drop for HotInlet<T, R> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.door.a_producer_died.store(true, Relaxed);
        }
    }
}

impl<T, R> Clone for HotInlet<T, R> {
    fn clone(&self) -> Self {
        let (edge, door) = (self.edge.clone(), self.door.clone());
        Self { edge, door }
    }
}

impl<T, R> Clone for Inlet<T, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
