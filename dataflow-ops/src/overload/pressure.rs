//! How loaded something is: the signal that shedding and degradation act on.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dataflow_core::sync::AtomicUsize;
use dataflow_core::{Capacity, Depth};

use crate::resilience::Limiter;

/// Anything that can say how full it is: an edge's [`Depth`], an [`InFlight`] count, a
/// [`TokenBucket`](super::TokenBucket), or a gauge of your own.
pub trait Pressure {
    /// The load now.
    fn load(&self) -> Load;
}

impl<G: Pressure> Pressure for Arc<G> {
    #[inline]
    fn load(&self) -> Load {
        (**self).load()
    }
}

/// One reading of a [`Pressure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Load {
    pub(super) used: usize,
    capacity: usize,
    /// For an edge, which is read under a lock and written in bursts: the items it has been given.
    pub(super) offered: Option<u64>,
}

impl Load {
    /// `used` places out of `capacity`.
    pub fn new(used: usize, capacity: Capacity) -> Self {
        Self {
            used,
            capacity: capacity.get(),
            offered: None,
        }
    }

    /// The part that is used: 0.8 is 80% full.
    #[inline]
    pub fn fullness(self) -> f64 {
        self.used as f64 / self.capacity as f64
    }
}

/// The depth over all of the edge's lanes: in items, or in bytes if that bound is the nearer. An
/// edge that is not there counts as empty.
impl Pressure for Depth {
    fn load(&self) -> Load {
        let absent = Load::new(0, Capacity::ONE);
        self.level().map_or(absent, |level| Load {
            used: level.queued.max(level.places_by_weight),
            // A fan-in of no inputs has no lanes.
            capacity: level.capacity.max(1),
            offered: Some(level.offered),
        })
    }
}

/// A count of the work under way. Its clones share the count, on any thread.
#[derive(Clone, Debug)]
pub struct InFlight {
    count: Arc<AtomicUsize>,
    capacity: Capacity,
}

impl InFlight {
    /// A count of zero, which is full at `capacity`.
    pub fn new(capacity: Capacity) -> Self {
        let count = Arc::default();
        Self { count, capacity }
    }

    /// Counts one piece of work until the guard is dropped, however many there are.
    pub fn enter(&self) -> InFlightGuard {
        self.count.fetch_add(1, Relaxed);
        InFlightGuard(self.count.clone())
    }

    /// Like [`enter`](Self::enter), if it is not full and `admits` agrees to the load. The two
    /// are one step, so racing callers cannot overshoot.
    pub fn enter_if(&self, admits: impl Fn(Load) -> bool) -> Option<InFlightGuard> {
        let one_more = |used| {
            let fits = used < self.capacity.get() && admits(Load::new(used, self.capacity));
            fits.then_some(used + 1)
        };
        self.count.fetch_update(Relaxed, Relaxed, one_more).ok()?;
        Some(InFlightGuard(self.count.clone()))
    }
}

impl Pressure for InFlight {
    #[inline]
    fn load(&self) -> Load {
        Load::new(self.count.load(Relaxed), self.capacity)
    }
}

/// Its calls under way, out of the most that it could allow.
impl Pressure for Limiter {
    fn load(&self) -> Load {
        Load::new(self.in_flight(), self.max())
    }
}

/// One piece of work in an [`InFlight`] count.
#[derive(Debug)]
#[must_use = "the work is counted only until this is dropped"]
pub struct InFlightGuard(Arc<AtomicUsize>);

impl Drop for InFlightGuard {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
