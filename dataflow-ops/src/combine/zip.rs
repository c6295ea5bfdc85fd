use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use super::inbox::{BURST, Inbox, paused};

/// See [`zip`](super::CombineExt::zip).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Zip<A: Publisher, B: Publisher> {
    left: Inbox<A>,
    right: Inbox<B>,
    stage: Stage,
}

impl<A: Publisher, B: Publisher> Zip<A, B> {
    pub(super) fn new(left: A, right: B) -> Self {
        Self {
            left: Inbox::new(left, BURST),
            right: Inbox::new(right, BURST),
            stage: Stage::new("zip"),
        }
    }

    fn has_pair(&self) -> bool {
        !self.left.is_empty() && !self.right.is_empty()
    }
}

impl<A: Publisher, B: Publisher<Receipt = A::Receipt>> Publisher for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Receipt = A::Receipt;

    #[inline]
    fn poll_emit<S: Accept<Self::Item, A::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        // The side that is behind has first call on the budget. Both are always polled.
        while match self.left.is_empty() {
            true => self.left.fill(cx, out) & self.right.fill(cx, out),
            false => self.right.fill(cx, out) & self.left.fill(cx, out),
        } {
            while self.has_pair()
                && let Some(permit) = out.permit()
                && let Some((left, mut receipt)) = self.left.pop()
                && let Some((right, other)) = self.right.pop()
            {
                receipt.join(other);
                permit.emit((left, right), receipt);
            }
        }
        match self.left.failure().or(self.right.failure()) {
            Some(error) if !self.has_pair() => Progress::Done(Err(error.clone())),
            _ if self.left.outcome().or(self.right.outcome()).is_some() => Progress::Done(Ok(())),
            _ => paused(out),
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.left.describe(plan, Node::of(&self.stage));
        let node = self.right.describe(plan, node);
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.left.start(scope);
        self.right.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<A: Publisher, B: Publisher> Drop for Zip<A, B> {
    fn drop(&mut self) {
        let unpaired = self.left.held() + self.right.held();
        self.stage.count(Reason::Cancelled, unpaired);
    }
}
