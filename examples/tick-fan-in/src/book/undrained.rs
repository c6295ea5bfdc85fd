use std::task::Context;

use dataflow_ops::{Accept, Demand, NodeId, Plan, Progress, Publisher, Scope, Signals, Stage};

/// A source that a drain does not stop, since the rest of the graph is still filling it.
pub(super) struct Undrained<P>(pub P);

impl<P: Publisher> Publisher for Undrained<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.0.poll_emit(cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        self.0.describe(plan)
    }

    fn start(&mut self, scope: &mut Scope) {
        let signals = scope.signals();
        scope.heed(Signals::default());
        self.0.start(scope);
        scope.heed(signals);
    }

    fn stage(&mut self) -> &mut Stage {
        self.0.stage()
    }
}
