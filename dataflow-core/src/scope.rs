use std::sync::Arc;

use crate::control::Membership;
use crate::ledger::{Gauge, Tally};
use crate::{Name, Pace, Signals};

/// What a publisher is started in: its graph's ledger, signals and pace.
///
/// The default scope belongs to no graph. A bare chain runs in one: it keeps no snapshot and is
/// never drained, and its tasks end when what they feed is dropped.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    signals: Signals,
    pace: Pace,
    has_edge: bool,
    conflated: bool,
}

impl Scope {
    pub(crate) fn new(signals: Signals, pace: Pace) -> Self {
        Self {
            signals,
            pace,
            has_edge: false,
            conflated: false,
        }
    }

    /// The graph's signals, which a source must keep and heed.
    pub fn signals(&self) -> Signals {
        self.signals.clone()
    }

    /// Whether the inputs started so far in this task include a conflating edge. An operator
    /// behind one takes no more items than it can work on, or they would go stale in its hands.
    pub fn is_conflated(&self) -> bool {
        self.conflated
    }

    pub(crate) fn has_edge(&self) -> bool {
        self.has_edge
    }

    pub(crate) fn pace(&self) -> Pace {
        self.pace
    }

    /// The scope of another task in the same graph.
    pub(crate) fn for_task(&self) -> Self {
        Self::new(self.signals(), self.pace)
    }

    pub(crate) fn join(&self) -> Option<Membership> {
        self.signals.0.clone().map(Membership::new)
    }

    pub(crate) fn add_edge(&mut self, edge: Arc<dyn Gauge>, conflates: bool) {
        self.has_edge = true;
        self.conflated |= conflates;
        if let Some(control) = &self.signals.0 {
            control.add_edge(edge);
        }
    }

    pub(crate) fn tally(&self, name: &Name) -> Option<Arc<Tally>> {
        Some(self.signals.0.as_ref()?.tally(name))
    }
}
