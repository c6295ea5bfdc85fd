//! What the ends of an edge see of it. These traits hide the store's type, at the cost of one
//! virtual call for each burst.

use std::sync::Arc;
use std::task::Waker;

use super::STAGING;
use super::hand::Hand;
use super::inlet::Offer;
use super::waiters::Ticket;
use crate::ledger::Gauge;
use crate::policy::Overflow;
use crate::rings::EdgeId;
use crate::{Error, Name, Outcome, Reason};

/// What is fixed when an edge is made.
pub(crate) struct Bounds {
    pub(super) lanes: usize,
    pub(super) lane_capacity: usize,
    pub(super) lane_bytes: Option<usize>,
    pub(super) policy: Overflow,
    pub(super) conflates: bool,
    /// Whether a pending value takes in newer ones, with their receipts.
    pub(super) merges: bool,
    pub(super) is_branch: bool,
    pub(super) keys_own_heap: bool,
    /// The most memory that it can take, its producers' buffers included.
    pub(super) footprint: u64,
}

impl Bounds {
    pub(super) fn capacity(&self) -> usize {
        self.lanes * self.lane_capacity
    }

    /// The places that are the same share of its capacity as `bytes` are of its bound in bytes.
    pub(super) fn places_of(&self, bytes: Option<usize>) -> usize {
        bytes.zip(self.lane_bytes).map_or(0, |(bytes, lane_bytes)| {
            (bytes as u128 * self.lane_capacity as u128 / lane_bytes.max(1) as u128) as usize
        })
    }

    /// Why it may give up items without telling whoever offered them.
    pub(super) fn losses(&self) -> Vec<Reason> {
        let superseded = self.conflates.then_some(Reason::Superseded);
        let overflow = match self.policy {
            Overflow::Wait | Overflow::Reject | Overflow::Fail => None,
            // A single latest value is replaced, and so never overflows.
            Overflow::DropOldest if self.conflates && self.lane_capacity == 1 => None,
            policy => Some(policy.reason()),
        };
        superseded.into_iter().chain(overflow).collect()
    }

    /// Whether private buffers count against the capacity.
    #[inline]
    pub(super) fn gives_credit(&self) -> bool {
        self.policy.waits() && !self.conflates && self.lane_bytes.is_none()
    }

    /// What a producer may stage for a closed edge, to be counted there, within the plan.
    pub(super) fn grant_when_closed(&self) -> usize {
        if self.gives_credit() {
            self.lane_capacity
        } else {
            self.staging()
        }
    }

    /// The most items that a producer holds outside the capacity.
    #[inline]
    pub(super) fn staging(&self) -> usize {
        if self.gives_credit() {
            // An item can be shed only once it exists, so one is made even without a place.
            usize::from(self.policy.patience().is_some())
        } else if self.lane_bytes.is_some() {
            // Likewise, it can be weighed only once it exists.
            1
        } else {
            STAGING
        }
    }
}

/// An edge, whatever its store.
pub(super) trait AnyEdge<T, R>: Send + Sync {
    fn gauge(&self) -> Arc<dyn Gauge>;

    fn rename(&self, name: Name);

    fn bounds(&self) -> &Bounds;

    /// The writing end for the task that is producer number `writer`.
    fn port(self: Arc<Self>, writer: usize) -> Box<dyn Port<T, R>>;

    /// Offers an inlet's item. One that is handed back stays in `entry`, which saves moving it in
    /// and out. So does one that has to wait: that gives `None`, and `waiter` is woken when it may
    /// try again.
    fn offer(&self, entry: &mut Option<(T, R)>, waiter: Option<Waiter<'_>>) -> Option<Offer<()>>;

    /// Takes an inlet's sender off the waiting list, counting its item if that is handed back.
    fn withdraw(&self, ticket: &mut Ticket, handed_back: bool);

    /// Frees the places of emitted items and, if the hand is empty, takes more into it, for a
    /// consumer that can use `wanted` at once.
    fn fetch(&self, hand: &mut Hand<(T, R)>, wanted: usize, waker: &Waker) -> Fetched;

    /// Brings the ledger up to date without the lock.
    fn note_hand(&self, in_hand: usize);

    fn close(&self, outcome: Outcome);

    /// Closes, and discards what is stored and what is in `hand`.
    fn cancel(&self, hand: Vec<(T, R)>);
}

/// An inlet's sender that is prepared to wait.
pub(super) struct Waiter<'a> {
    pub(super) ticket: &'a mut Ticket,
    pub(super) waker: &'a Waker,
    pub(super) overdue: bool,
}

/// What the consumer found.
pub(super) enum Fetched {
    /// Items, in its hand or in the store.
    Items,
    /// Items, and behind them this error.
    ItemsThen(Error),
    Nothing,
    Done(Outcome),
}

/// How a producer ends.
#[derive(Clone)]
pub(crate) enum Ending {
    /// The edge closes when its other producers have ended too, and so gets all that they hold.
    /// An error here is the graph's own, which has reached them as well.
    WithOthers(Outcome),
    /// The edge closes at once, which cancels its other producers.
    Failed(Error),
    /// Likewise, but the task was dropped.
    CutShort,
}

/// One task's writing end. Dropped unfinished, it closes the edge with an error.
pub(crate) trait Port<T, R>: Send {
    fn edge(&self) -> EdgeId;

    fn bounds(&self) -> &Bounds;

    /// Publishes `staged`, leaving what has to wait, and gives the number of items to stage next,
    /// or `None` if the edge has closed. `waker` is woken when zero becomes more, and by a close.
    fn publish(&mut self, staged: &mut Vec<(T, R)>, overdue: bool, waker: &Waker) -> Option<usize>;

    /// Ends this producer, and discards what it could not publish.
    fn finish(&mut self, staged: Vec<(T, R)>, ending: Ending);
}
