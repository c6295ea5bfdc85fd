use std::sync::Arc;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Stage,
};
use parking_lot::Mutex;

use super::isolate::{Slot, isolate};
use super::restart::Origin;

/// The input of [`restarting`](super::SuperviseExt::restarting), which outlives each run on it.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Lent<P> {
    /// A run may move its share to another task.
    input: Arc<Mutex<Input<P>>>,
    stage: Stage,
}

impl<P: Publisher> Lent<P> {
    pub(super) fn new(input: P) -> Self {
        Self {
            input: Arc::new(Mutex::new(Input::new(input))),
            stage: Stage::new("input"),
        }
    }
}

impl<P: Publisher> Origin for Lent<P> {
    fn share(&self) -> Self {
        Self {
            input: self.input.clone(),
            stage: self.stage.clone(),
        }
    }

    fn begin(&mut self, scope: &mut Scope) {
        self.stage.start(scope);
        self.input.lock().start(scope);
    }

    fn poll_end(&mut self, cx: &mut Context<'_>) -> Option<Outcome> {
        let no_demand = Slot {
            is_wanted: false,
            entry: None,
        };
        match self.poll_emit(cx, &mut Demand::new(no_demand, 1)) {
            Progress::Done(outcome) => Some(outcome),
            Progress::Full | Progress::Pending => None,
        }
    }
}

impl<P: Publisher> Publisher for Lent<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        isolate(&mut self.input.lock(), &self.stage, cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.lock().describe(plan);
        input.unwrap_or_else(|| plan.add(Node::of(&self.stage)))
    }

    /// The input is started once, by the stage that lends it.
    fn start(&mut self, _: &mut Scope) {}

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
