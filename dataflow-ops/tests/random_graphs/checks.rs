//! What must hold of every graph, besides that it ends and drops all that it held.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::SeqCst;

use dataflow_ops::prelude::*;
use dataflow_ops::{ErrorKind, Plan, Role, Snapshot};

use crate::item::Id;
use crate::maker::{Maker, Source};
use crate::model::{Keeps, Model};
use crate::stages::PLANNED_PANIC;
use crate::trial::{Case, Ending, Run};

/// Holds at every reading.
pub fn check_ledger(ledger: &Snapshot) {
    for edge in &ledger.edges {
        assert!(edge.balances(), "{edge:#?}");
    }
}

impl Maker {
    pub fn check(&self, plan: &Plan, run: &Run) -> Vec<Case> {
        check_ledger(&run.ledger);
        self.check_peak(plan);
        self.check_hooks(&run.ledger);
        self.check_that_nothing_vanished(run);
        let mut cases = vec![self.check_outcome(run)];

        let taken = Vec::from_iter(self.sources.iter().map(Source::taken));
        let is_whole = run.outcome.is_ok();
        for (downstream, model) in &self.sinks {
            let got = downstream.take();
            model.check(&got, is_whole.then_some(&taken));
            self.check_receipts(&got, model);
            let due = model.ids.iter().filter(|id| id.number < taken[id.source]);
            cases.extend(match model.keeps {
                Keeps::All if is_whole && !got.is_empty() => Some(Case::Lossless),
                Keeps::LastOfKey if is_whole && got.len() < due.count() => Some(Case::Conflated),
                _ => None,
            });
        }
        cases
    }

    /// The items that are alive at once stay within the plan.
    fn check_peak(&self, plan: &Plan) {
        // Each task may have one item in its hands: a sink, an edge's producer or an inlet's sender.
        let in_hands = plan.nodes().iter().map(|node| match node.role {
            Role::Edge { .. } => node.inputs.len().max(1),
            Role::Sink { .. } => 1,
            _ => 0,
        });
        let bound = plan.holds() + in_hands.sum::<usize>() + self.unplanned;
        let peak = self.census.peak.load(SeqCst) as usize;
        assert!(peak <= bound, "{peak} items were alive, of at most {bound}");
    }

    /// A hook gets each item that its edge discards and does not hand back.
    fn check_hooks(&self, ledger: &Snapshot) {
        for (name, calls) in &self.hooks {
            let discarded = ledger.edge(name).unwrap().discarded;
            let kept = discarded.total() - discarded[Reason::Rejected];
            assert_eq!(calls.load(SeqCst), kept, "`{name}`: {discarded:?}");
        }
    }

    /// Each item was consumed, or is in the ledger once.
    fn check_that_nothing_vanished(
        &self,
        Run {
            outcome, ledger, ..
        }: &Run,
    ) {
        if self.wraps_items && (outcome.is_err() || self.quits_early) {
            return;
        }
        let by_edges = ledger.edges.iter().map(|edge| edge.discarded.total());
        let by_stages = ledger.stages.iter().map(|stage| stage.discarded.total());
        let discarded: u64 = by_edges.chain(by_stages).sum();
        let (made, consumed) = (
            self.census.made.load(SeqCst),
            self.census.consumed.load(SeqCst),
        );
        assert_eq!(made - consumed, discarded, "after {outcome:?}: {ledger:?}");
    }

    /// A fault never looks like completion, and nothing else fails a graph.
    fn check_outcome(
        &self,
        Run {
            ending, outcome, ..
        }: &Run,
    ) -> Case {
        let fired = self.fault_fired.load(SeqCst);
        let Err(error) = outcome else {
            assert!(!fired || self.quits_early, "a fault was hidden");
            let mut probes = self.sources.iter().filter_map(Source::probe);
            let is_settled = probes.all(|probe| probe.abandoned().is_empty());
            assert!(is_settled || self.quits_early || self.restarts);
            return if *ending == Ending::Drain {
                Case::Drained
            } else {
                Case::Completed
            };
        };
        match error.kind() {
            ErrorKind::Cancelled if *ending == Ending::Cancel => Case::Cancelled,
            ErrorKind::Overflow if self.is_faulty => Case::Overflowed,
            ErrorKind::Failed if fired => Case::Failed,
            ErrorKind::Panicked if fired && error.cause().to_string() == PLANNED_PANIC => {
                Case::Panicked
            }
            _ => panic!("it ended with {error:?}"),
        }
    }

    /// However the run ended, no record is settled that a lossless path has yet to deliver.
    fn check_receipts(&self, got: &[Id], model: &Model) {
        if model.keeps != Keeps::All {
            return;
        }
        let settled = Vec::from_iter(self.sources.iter().map(|source| {
            BTreeSet::from_iter(source.probe().into_iter().flat_map(|probe| probe.settled()))
        }));
        let got = BTreeSet::from_iter(got.iter().copied());
        let mut missing = model.ids.difference(&got);
        let early = missing.find(|id| settled[id.source].contains(&(id.number as usize)));
        assert_eq!(early, None, "it was settled, and never delivered");
    }
}
