//! The receipt of a broker's record.

use std::fmt;
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Claiming, Receipt};

/// A record's place among its source's unsettled ones.
pub(super) type Slot = u32;

/// How the pipeline left a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Settled,
    Abandoned,
}

/// A source, as its receipts see it.
pub(super) trait Claimant: Send + Sync {
    fn conclude(&self, slot: Slot, fate: Fate);
}

/// The [`Receipt`] of every [`acknowledged`](crate::acknowledged) source. It can claim records of
/// several, so streams from different brokers can be merged and zipped.
#[derive(Default)]
pub struct Ack(Claim);

/// Only `conclude` takes one apart, so that no depth of nesting can overflow the stack.
#[derive(Default)]
enum Claim {
    #[default]
    Nothing,
    Record(Arc<dyn Claimant>, Slot),
    Joined(Vec<Claim>),
    Share(Arc<Whole>),
}

/// A claim that has been split. Whoever gives up the last share concludes it.
struct Whole {
    claim: Claim,
    /// The count of the `Arc` orders it.
    has_lost_a_share: AtomicBool,
}

impl Ack {
    #[inline]
    pub(super) fn new(source: Arc<dyn Claimant>, slot: Slot) -> Self {
        Self(Claim::Record(source, slot))
    }
}

impl Claim {
    fn conclude(self, fate: Fate) {
        let (mut next, mut later) = (Some((self, fate)), Vec::new());
        while let Some((claim, fate)) = next.take() {
            match claim {
                Self::Nothing => {}
                Self::Record(source, slot) => source.conclude(slot, fate),
                Self::Joined(claims) => later.push((claims.into_iter(), fate)),
                Self::Share(whole) => next = Whole::give_up_share(whole, fate),
            }
            while next.is_none()
                && let Some((claims, fate)) = later.last_mut()
            {
                next = claims.next().map(|claim| (claim, *fate));
                if next.is_none() {
                    later.pop();
                }
            }
        }
    }

    /// Whether its newest part is a share of `whole`.
    fn ends_with_share_of(&self, whole: &Arc<Whole>) -> bool {
        let newest = match self {
            Self::Joined(claims) => claims.last(),
            claim => Some(claim),
        };
        matches!(newest, Some(Self::Share(own)) if Arc::ptr_eq(own, whole))
    }
}

impl Whole {
    fn give_up_share(whole: Arc<Self>, fate: Fate) -> Option<(Claim, Fate)> {
        if fate == Fate::Abandoned {
            whole.has_lost_a_share.store(true, Relaxed);
        }
        let whole = Arc::into_inner(whole)?;
        let fate = match whole.has_lost_a_share.into_inner() {
            true => Fate::Abandoned,
            false => Fate::Settled,
        };
        Some((whole.claim, fate))
    }
}

impl Receipt for Ack {
    fn split(&mut self) -> Self {
        let whole = match take(&mut self.0) {
            Claim::Nothing => return Self::default(),
            Claim::Share(whole) => whole,
            claim => Arc::new(Whole {
                claim,
                has_lost_a_share: AtomicBool::new(false),
            }),
        };
        self.0 = Claim::Share(whole.clone());
        Self(Claim::Share(whole))
    }

    fn join(&mut self, mut other: Self) {
        match (&mut self.0, take(&mut other.0)) {
            (_, Claim::Nothing) => {}
            (own @ Claim::Nothing, claim) => *own = claim,
            // One share says it all, so the many items of one record join in constant space.
            (own, Claim::Share(whole)) if own.ends_with_share_of(&whole) => {}
            (Claim::Joined(claims), claim) => claims.push(claim),
            (own, claim) => *own = Claim::Joined(vec![take(own), claim]),
        }
    }

    #[inline]
    fn settle(mut self) {
        take(&mut self.0).conclude(Fate::Settled);
    }
}

impl Claiming for Ack {}

impl Drop for Ack {
    #[inline]
    fn drop(&mut self) {
        if !matches!(self.0, Claim::Nothing) {
            take(&mut self.0).conclude(Fate::Abandoned);
        }
    }
}

impl fmt::Debug for Ack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ack").finish_non_exhaustive()
    }
}
