use std::task::Context;

use dataflow_core::{Accept, Demand, Input, Node, NodeId, Plan, Progress, Publisher, Scope, Stage};

/// See [`concat`](super::CombineExt::concat).
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Concat<A, B> {
    first: Input<A>,
    second: Input<B>,
    stage: Stage,
}

impl<A: Publisher, B: Publisher> Concat<A, B> {
    pub(super) fn new(first: A, second: B) -> Self {
        Self {
            first: Input::new(first),
            second: Input::new(second),
            stage: Stage::new("concat"),
        }
    }
}

impl<A, B> Publisher for Concat<A, B>
where
    A: Publisher,
    B: Publisher<Item = A::Item, Receipt = A::Receipt>,
{
    type Item = A::Item;
    type Receipt = A::Receipt;

    #[inline]
    fn poll_emit<S: Accept<A::Item, A::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        match self.first.poll_emit(cx, out) {
            Progress::Done(Ok(())) => self.second.poll_emit(cx, out),
            failed @ Progress::Done(_) => failed,
            paused => {
                let _ = self.second.attend(cx, out);
                self.second.conclude(true, paused)
            }
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let (first, second) = (self.first.describe(plan), self.second.describe(plan));
        plan.add(Node::of(&self.stage).after(first).after(second))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.first.start(scope);
        self.second.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
