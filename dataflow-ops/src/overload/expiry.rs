//! Work that has outlived its use.

use std::time::{Duration, SystemTime};

use dataflow_core::{Reason, Step, Verdict};
use tokio::time::Instant;

/// A moment on some clock, from which an item's age is measured.
pub trait Timestamp {
    /// The time since then, or zero if it is still to come.
    fn age(&self) -> Duration;

    /// Whether it is past a useful `life`.
    #[inline]
    fn has_outlived(&self, life: Duration) -> bool {
        self.age() > life
    }
}

impl Timestamp for Instant {
    #[inline]
    fn age(&self) -> Duration {
        self.elapsed()
    }
}

impl Timestamp for std::time::Instant {
    #[inline]
    fn age(&self) -> Duration {
        Instant::from_std(*self).elapsed()
    }
}

/// By the wall clock, which does not pause with tokio's.
impl Timestamp for SystemTime {
    #[inline]
    fn age(&self) -> Duration {
        self.elapsed().unwrap_or_default()
    }
}

/// An item, and when it joined a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamped<T> {
    /// The item.
    pub item: T,
    /// When it was stamped.
    pub at: Instant,
}

impl<T> Stamped<T> {
    /// Stamps `item` with tokio's clock.
    #[inline]
    pub fn now(item: T) -> Self {
        let at = Instant::now();
        Self { item, at }
    }
}

/// See [`expire_by`](super::OverloadExt::expire_by).
#[derive(Debug)]
pub struct ExpireBy<F>(pub(super) Duration, pub(super) F);

impl<T, S: Timestamp, F: FnMut(&T) -> S> Step<T> for ExpireBy<F> {
    type Out = T;

    #[inline]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if (self.1)(&item).has_outlived(self.0) {
            Verdict::Discard(item)
        } else {
            Verdict::Emit(item)
        }
    }

    #[inline(always)]
    fn reason(&self) -> Reason {
        Reason::Expired
    }
}

/// See [`expire`](super::OverloadExt::expire).
#[derive(Debug)]
pub struct Expire(pub(super) Duration);

impl<T> Step<Stamped<T>> for Expire {
    type Out = T;

    #[inline]
    fn push(&mut self, stamped: Stamped<T>) -> Verdict<Stamped<T>, T> {
        if stamped.at.has_outlived(self.0) {
            Verdict::Discard(stamped)
        } else {
            Verdict::Emit(stamped.item)
        }
    }

    #[inline(always)]
    fn reason(&self) -> Reason {
        Reason::Expired
    }
}
