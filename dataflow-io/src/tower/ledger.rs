//! Puts a server's overload in the ledger of the graph behind it.

use std::task::Context;

use dataflow_ops::overload::Priority;
use dataflow_ops::{Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Scope, Stage};

use super::Admission;

/// See [`admitted_by`](super::TowerExt::admitted_by).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Admitted<P> {
    pub(super) input: P,
    pub(super) admission: Admission,
    pub(super) stage: Stage,
}

impl<P: Publisher> Publisher for Admitted<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<A: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        self.input.poll_emit(cx, out)
    }

    /// It loses nothing that was accepted, so a lossless sink may follow it.
    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.stage).after([self.input.describe(plan)]);
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.admission.report_to(Priority::ALL.map(|class| {
            let mut line = Stage::new(format!("{}/{}", self.stage.name(), class.as_str()));
            line.start(scope);
            line
        }));
        self.stage.start_unlisted(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
