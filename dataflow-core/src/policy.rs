//! What an edge does with an item that arrives when it is full.
//!
//! Each policy is a type, so the compiler can refuse one that does not suit the edge:
//!
//! | policy | task | [`inlet`](crate::inlet) | [`hot`](crate::hot) | decoupled branch |
//! |---|---|---|---|---|
//! | [`Wait`], [`WaitThenShed`] | yes | yes | | |
//! | [`DropNewest`], [`DropOldest`], [`Fail`] | yes | yes | yes | yes |
//! | [`Reject`] | | yes | yes | |

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use self::sealed::{GetsNothingBackFrom, IsNotSlowedBy};
use crate::{Reason, kind};

/// The producer waits for room. Nothing is lost.
#[doc(alias = "backpressure")]
#[derive(Clone, Copy, Debug)]
pub struct Wait;

/// An item waits this long for room, and is then discarded as [`Shed`](crate::Reason::Shed).
#[derive(Clone, Copy, Debug)]
pub struct WaitThenShed(pub Duration);

/// The arriving item is discarded as [`Overflow`](crate::Reason::Overflow).
#[doc(alias = "on_backpressure_drop", alias = "dropNew")]
#[derive(Clone, Copy, Debug)]
pub struct DropNewest;

/// The oldest item of the same lane, or the key that has been pending longest, is discarded as
/// [`Overflow`](crate::Reason::Overflow).
#[doc(alias = "dropHead")]
#[derive(Clone, Copy, Debug)]
pub struct DropOldest;

/// The arriving item is handed back, and counted as [`Rejected`](crate::Reason::Rejected).
#[derive(Clone, Copy, Debug)]
pub struct Reject;

/// The edge closes, delivers what it holds, and ends with an
/// [`Overflow`](crate::ErrorKind::Overflow) error.
#[doc(alias = "on_backpressure_error")]
#[derive(Clone, Copy, Debug)]
pub struct Fail;

/// A policy as plans and snapshots report it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Overflow {
    /// See [`Wait`].
    Wait,
    /// See [`WaitThenShed`].
    WaitThenShed(Duration),
    /// See [`DropNewest`].
    DropNewest,
    /// See [`DropOldest`].
    DropOldest,
    /// See [`Reject`].
    Reject,
    /// See [`Fail`].
    Fail,
}

impl Overflow {
    /// Whether a full edge slows its producers.
    #[inline]
    pub fn waits(self) -> bool {
        matches!(self, Self::Wait | Self::WaitThenShed(_))
    }

    /// Whether an item that finds no room waits for some. An `overdue` one has waited long enough.
    #[inline]
    pub(crate) fn holds_back(self, overdue: bool) -> bool {
        self.waits() && !overdue
    }

    /// What an item that finds no room, and does not wait, is counted as.
    pub(crate) fn reason(self) -> Reason {
        match self {
            Self::WaitThenShed(_) => Reason::Shed,
            Self::DropNewest | Self::DropOldest => Reason::Overflow,
            Self::Reject => Reason::Rejected,
            // Only an item that could never fit gets here with `Wait`, which may lose nothing.
            Self::Fail | Self::Wait => Reason::Failed,
        }
    }

    /// How long an item waits before it is shed, if it ever is.
    pub(crate) fn patience(self) -> Option<Duration> {
        match self {
            Self::WaitThenShed(patience) => Some(patience),
            _ => None,
        }
    }
}

impl fmt::Display for Overflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wait => f.pad("wait"),
            Self::WaitThenShed(patience) => f.pad(&format!("wait {patience:?}, then shed")),
            Self::DropNewest => f.pad("drop newest"),
            Self::DropOldest => f.pad("drop oldest"),
            Self::Reject => f.pad("reject"),
            Self::Fail => f.pad("fail"),
        }
    }
}

/// When `P: Suits<K>` fails on another bound of `P`, the compiler prints the message of `Suits`.
/// So each reason to refuse a policy is a bound on the kind, which has its own message printed.
mod sealed {
    pub trait Sealed {
        /// Unknown for a type that is no policy, which is therefore refused only once.
        type Policy;
    }

    #[diagnostic::on_unimplemented(
        message = "this edge would slow a producer that must never wait",
        label = "a hot source or a decoupled branch needs a policy that does not wait",
        note = "use `DropNewest`, `DropOldest` or `Fail` (or `Reject`, on a hot source)",
        note = "a source that can be slowed is `inlet(..)`, and a branch that may set the pace is `.coupled(..)`"
    )]
    pub trait IsNotSlowedBy<P> {}

    #[diagnostic::do_not_recommend]
    impl<K, P: super::NeverWaits> IsNotSlowedBy<P> for K {}

    #[diagnostic::on_unimplemented(
        message = "`Reject` hands the item back, but a task has no caller to hand it to",
        label = "this policy is for `hot(..)` and `inlet(..)`",
        note = "use `DropNewest`, and `.on_discard(..)` to get the item"
    )]
    pub trait GetsNothingBackFrom<P> {}

    #[diagnostic::do_not_recommend]
    impl<K, P: super::NeverRejects> GetsNothingBackFrom<P> for K {}
}

/// One of this module's policies.
pub trait Policy: sealed::Sealed<Policy = Self> {
    /// The policy as a value.
    fn overflow(self) -> Overflow;
}

/// A policy that never slows the producer.
pub trait NeverWaits: Policy {}

/// A policy that has no need to hand an item back.
pub trait NeverRejects: Policy {}

/// A policy that an edge of [`kind`] `K` can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an overflow policy for this edge",
    label = "what should the edge do when it is full?",
    note = "use `Wait`, `WaitThenShed(timeout)`, `DropNewest`, `DropOldest`, `Reject` or `Fail`"
)]
pub trait Suits<K>: Policy {}

impl<P: Policy> Suits<kind::Waiting> for P {}
impl<P: Policy> Suits<kind::Tasks> for P where kind::Tasks: GetsNothingBackFrom<P::Policy> {}
impl<P: Policy> Suits<kind::Hot> for P where kind::Hot: IsNotSlowedBy<P::Policy> {}
impl<P: Policy> Suits<kind::Decoupled> for P where
    kind::Decoupled: IsNotSlowedBy<P::Policy> + GetsNothingBackFrom<P::Policy>
{
}
// A branch is refused for not being a `Kind`, which says more than refusing its policy would.
impl<P: Policy> Suits<kind::Branch> for P {}

macro_rules! policies {
    ($($policy:ident $(($field:ident))?: $($marker:ident),+;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl sealed::Sealed for $policy {
            type Policy = Self;
        }

        #[diagnostic::do_not_recommend]
        impl Policy for $policy {
            fn overflow(self) -> Overflow {
                let $policy $(($field))? = self;
                Overflow::$policy $(($field))?
            }
        }

        $(#[diagnostic::do_not_recommend] impl $marker for $policy {})+
    )+};
}

policies! {
    Wait: NeverRejects;
    WaitThenShed(patience): NeverRejects;
    DropNewest: NeverRejects, NeverWaits;
    DropOldest: NeverRejects, NeverWaits;
    Reject: NeverWaits;
    Fail: NeverRejects, NeverWaits;
}
