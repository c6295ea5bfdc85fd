use std::sync::Arc;

use crate::ack::SourceLine;
use crate::control::{Control, Membership};
use crate::hub::Census;
use crate::ledger::{Gauge, Tally};
use crate::prefix::Prefix;
use crate::rings::Watch;
use crate::{Capacity, Error, Name, Pace, Publisher, Signals};

/// What a publisher is started in: its graph's ledger, signals and pace.
///
/// The default scope belongs to no graph. A bare chain runs in one: it keeps no snapshot and is
/// never drained, and its tasks end when what they feed is dropped.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    signals: Signals,
    /// The graph that keeps its ledger, even where it gets no signals.
    ledger: Signals,
    pace: Pace,
    pub(crate) prefix: Prefix,
    pub(crate) watch: Watch,
    has_edge: bool,
    conflated: bool,
}

impl Scope {
    pub(crate) fn new(graph: Arc<Control>, pace: Pace) -> Self {
        let signals = Signals {
            graph: Some(graph),
            ..Signals::default()
        };
        Self {
            ledger: signals.clone(),
            signals,
            pace,
            ..Self::default()
        }
    }

    /// The scope of a bare chain whose sources' drivers are tasks of `graph`.
    pub(crate) fn keeping_ledger(graph: Arc<Control>) -> Self {
        let mut scope = Self::default();
        scope.ledger.graph = Some(graph);
        scope
    }

    /// The graph's signals, which a source must keep and heed.
    #[inline]
    pub fn signals(&self) -> Signals {
        self.signals.clone()
    }

    /// Whether the inputs started so far in this task include a conflating edge. An operator
    /// behind one takes no more items than it can work on, or they would go stale in its hands.
    pub fn is_conflated(&self) -> bool {
        self.conflated
    }

    /// For a stage that passes on the values of a conflating edge that was started elsewhere.
    pub fn mark_conflated(&mut self) {
        self.conflated = true;
    }

    /// Starts the input of an operator that deals with errors, so that an error on its way there
    /// does not fail the graph.
    pub fn handling_errors(&mut self, start: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.signals.errors_handled, true);
        start(self);
        self.signals.errors_handled = before;
    }

    /// Starts the input of an operator that changes errors, so that one that is reported on its way
    /// there fails the graph as `rewrite` makes it. That may be on any thread, and more than once.
    pub fn rewriting_errors(
        &mut self,
        rewrite: impl Fn(&Error) -> Error + Send + Sync + 'static,
        start: impl FnOnce(&mut Self),
    ) {
        let after = self.signals.clone();
        let both = Arc::new(move |error: &Error| after.rewritten(&rewrite(error)));
        let before = self.signals.rewrite.replace(both);
        start(self);
        self.signals.rewrite = before;
    }

    /// Whether what `start` starts includes a conflating edge, whatever was started before it.
    pub(crate) fn conflates(&mut self, start: impl FnOnce(&mut Self)) -> bool {
        let before = std::mem::take(&mut self.conflated);
        start(self);
        let conflates = self.conflated;
        self.conflated |= before;
        conflates
    }

    /// Starts `stream` as if it were the first in this scope.
    #[inline]
    pub fn start_afresh(&mut self, stream: &mut impl Publisher) {
        (self.has_edge, self.conflated) = (false, false);
        stream.start(self);
    }

    /// A scope to keep, and to [start](Self::start_afresh) each stream in that an operator makes
    /// from an item.
    ///
    /// Such a stream is part of an item that has been accepted, so a drain does not stop it. Its
    /// stages and edges are in the graph's ledger, those of one name on one line.
    pub fn for_inner_streams(&self) -> Self {
        Self {
            signals: Signals::default(),
            ..self.for_task()
        }
    }

    /// Makes the streams that are started in this scope stop with `signals`' graph.
    pub fn heed(&mut self, signals: Signals) {
        self.signals = signals;
    }

    /// Starts the first run of a stream that is restarted when it fails, and gives the scope to
    /// clone for each later run.
    ///
    /// Its errors are not the graph's, and a drain stops its sources.
    pub fn restartable(&mut self, start: impl FnOnce(&mut Self)) -> Self {
        let mut run = self.clone();
        run.signals.errors_handled = true;
        let later = run.clone();
        start(&mut run);
        (self.has_edge, self.conflated) = (run.has_edge, run.conflated);
        later
    }

    /// The scope of another task in the same graph.
    pub(crate) fn for_task(&self) -> Self {
        Self {
            watch: Watch::default(),
            has_edge: false,
            conflated: false,
            ..self.clone()
        }
    }

    pub(crate) fn has_edge(&self) -> bool {
        self.has_edge
    }

    pub(crate) fn pace(&self) -> Pace {
        self.pace
    }

    pub(crate) fn join(&self) -> Option<Membership> {
        self.signals.graph.clone().map(Membership::new)
    }

    /// Unlike `join`, this counts for an inner stream and a bare chain too.
    pub(crate) fn join_for_commits(&self) -> Option<Membership> {
        self.ledger.graph.clone().map(Membership::new)
    }

    pub(crate) fn source_line(&self, name: &Name, max_unsettled: Capacity) -> Arc<SourceLine> {
        let line = match &self.ledger.graph {
            Some(control) => control.ledger.source(name),
            None => Arc::new(SourceLine::new(name.clone())),
        };
        line.report(|source| source.max_unsettled = max_unsettled.get());
        line
    }

    pub(crate) fn add_edge(&mut self, edge: Arc<dyn Gauge>, conflates: bool) {
        self.has_edge = true;
        self.conflated |= conflates;
        if let Some(control) = &self.ledger.graph {
            control.ledger.add_edge(edge);
        }
    }

    pub(crate) fn add_hub(&self, hub: Arc<dyn Census>) {
        if let Some(control) = &self.ledger.graph {
            control.ledger.add_hub(hub);
        }
    }

    pub(crate) fn tally(&self, name: &Name) -> Option<Arc<Tally>> {
        Some(self.ledger.graph.as_ref()?.ledger.tally(name))
    }
}
