use std::sync::{Arc, Weak};

use crate::ledger::Gauge;
use crate::sync::Mutex;

/// How full an edge is, for those who act on it: a stage that sheds load in front of it, or an
/// HTTP layer. Make one first, and give it to the edge with
/// [`report_depth`](crate::Unbounded::report_depth).
#[derive(Clone, Debug, Default)]
pub struct Depth(Arc<Mutex<Option<Weak<dyn Gauge>>>>);

/// One reading of a [`Depth`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// Items in the edge. What its producers have staged is not among them yet.
    pub queued: usize,
    /// For an edge that is bounded in bytes too, the share of that bound in use, as a share of
    /// `capacity`. Otherwise zero.
    pub places_by_weight: usize,
    /// The edge's bound, over all of its lanes.
    pub capacity: usize,
    /// Items that have reached the edge, which changes whenever a producer publishes.
    pub offered: u64,
}

impl Depth {
    /// A depth that no edge reports to yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The level now, which takes the edge's lock. `None` before the edge has a bound, and after
    /// it has gone.
    pub fn level(&self) -> Option<Level> {
        let edge = self.0.lock().as_ref()?.upgrade()?;
        Some(edge.level())
    }

    pub(super) fn attach(&self, edge: Weak<dyn Gauge>) {
        *self.0.lock() = Some(edge);
    }
}
