use std::sync::Arc;
use std::task::Context;

use dataflow_core::sync::Mutex;
use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Stage,
};

use super::isolate::{Slot, isolate, pull};
use super::restart::Origin;

/// The input of [`restarting`](super::SuperviseExt::restarting), which outlives each run on it.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Lent<P> {
    /// A run may move its share to another task.
    loan: Arc<Mutex<Loan<P>>>,
    /// The run that this share was made for. The lender's own has none.
    run: Option<u64>,
    stage: Stage,
}

struct Loan<P> {
    input: Input<P>,
    current_run: u64,
}

impl<P: Publisher> Lent<P> {
    pub(super) fn new(input: P) -> Self {
        Self {
            loan: Arc::new(Mutex::new(Loan {
                input: Input::new(input),
                current_run: 0,
            })),
            run: None,
            stage: Stage::new("input"),
        }
    }
}

impl<P: Publisher> Origin for Lent<P> {
    fn share(&self) -> Self {
        let mut loan = self.loan.lock();
        loan.current_run += 1;
        Self {
            loan: self.loan.clone(),
            run: Some(loan.current_run),
            stage: self.stage.clone(),
        }
    }

    fn begin(&mut self, scope: &mut Scope) {
        self.stage.start(scope);
        self.loan.lock().input.start(scope);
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
        isolate(&self.stage, out, |out, slot| {
            let mut loan = self.loan.lock();
            if self.run.is_some_and(|run| run != loan.current_run) {
                // A task of a failed run must not take the new run's items or its wake-up.
                return Progress::Done(Ok(()));
            }
            pull(&mut loan.input, &self.stage, cx, out, slot)
        })
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.loan.lock().input.describe(plan);
        input.unwrap_or_else(|| plan.add(Node::of(&self.stage)))
    }

    /// The input is started once, by the stage that lends it.
    fn start(&mut self, scope: &mut Scope) {
        if self.loan.lock().input.is_conflated() {
            scope.mark_conflated();
        }
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
