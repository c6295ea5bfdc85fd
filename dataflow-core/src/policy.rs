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

mod sealed {
    pub trait Sealed {}
}

/// One of this module's policies.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an overflow policy",
    label = "what should the edge do when it is full?",
    note = "use `Wait`, `WaitThenShed(timeout)`, `DropNewest`, `DropOldest`, `Reject` or `Fail`"
)]
pub trait Policy: sealed::Sealed {
    /// The policy as a value.
    fn overflow(self) -> Overflow;
}

/// A policy that never slows the producer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` would slow a producer that must never wait",
    label = "a hot source or a decoupled branch needs a policy that does not wait",
    note = "use `DropNewest`, `DropOldest` or `Fail` (or `Reject`, on a hot source)",
    note = "a source that can be slowed is `inlet(..)`, and a branch that may set the pace is `.coupled(..)`"
)]
pub trait NeverWaits: Policy {}

/// A policy that has no need to hand an item back.
#[diagnostic::on_unimplemented(
    message = "`{Self}` hands the item back, but a task has no caller to hand it to",
    label = "this policy is for `hot(..)` and `inlet(..)`",
    note = "use `DropNewest`, and `.on_discard(..)` to get the item"
)]
pub trait NeverRejects: Policy {}

/// A policy that an edge of [`kind`] `K` can have.
pub trait Suits<K>: Policy {}

impl<P: NeverRejects> Suits<kind::Tasks> for P {}
impl<P: Policy> Suits<kind::Waiting> for P {}
impl<P: NeverWaits> Suits<kind::Hot> for P {}
impl<P: NeverWaits + NeverRejects> Suits<kind::Decoupled> for P {}

macro_rules! policies {
    ($($policy:ident $(($field:ident))?: $($marker:ident),+;)+) => {$(
        impl sealed::Sealed for $policy {}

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
