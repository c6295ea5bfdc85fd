use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Permit, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use super::inbox::Inbox;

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
            left: Inbox::new(left),
            right: Inbox::new(right),
            stage: Stage::new("zip"),
        }
    }

    /// Polls both inputs, and says whether there is now both a pair and a permit.
    #[inline(always)]
    fn fill<U, R, S: Accept<U, R>>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) -> bool {
        let (left, right) = (&mut self.left, &mut self.right);
        // The side that is behind has first call on the budget.
        if left.is_empty() && may_take(left, right) {
            left.fill(cx, out) & right.fill_if(may_take(right, left), cx, out)
        } else {
            right.fill_if(may_take(right, left), cx, out)
                & left.fill_if(may_take(left, right), cx, out)
        }
    }

    fn has_pair(&self) -> bool {
        !self.left.is_empty() && !self.right.is_empty()
    }
}

/// A conflated value stays in its edge, where it is kept fresh, until its partner is here. Of two
/// such, one has to come first.
#[inline]
fn may_take(side: &Inbox<impl Publisher>, other: &Inbox<impl Publisher>) -> bool {
    !side.is_conflated() || other.is_conflated() || !other.is_empty()
}

#[inline(always)]
fn emit_pair<A, B, R: Receipt>(
    (left, mut receipt): (A, R),
    (right, other): (B, R),
    permit: Permit<'_, impl Accept<(A, B), R>>,
) {
    receipt.join(other);
    permit.emit((left, right), receipt);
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
        let (lefts, rights) = (&mut self.left, &mut self.right);
        // While the left is ahead, items of the right go straight to their partners.
        while rights.is_empty() && may_take(lefts, rights) && lefts.fill(cx, out) {
            rights.relay(cx, out, |right, other, permit| {
                let left = lefts.pop().expect("the relay stops at the last");
                emit_pair(left, (right, other), permit);
                match lefts.is_empty() {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            });
            if !lefts.is_empty() {
                break;
            }
        }
        while self.fill(cx, out) {
            while self.has_pair()
                && let Some(permit) = out.permit()
                && let Some(left) = self.left.pop()
                && let Some(right) = self.right.pop()
            {
                emit_pair(left, right, permit);
            }
        }
        match self.left.failure().or(self.right.failure()) {
            Some(error) if !self.has_pair() => Progress::Done(Err(error.clone())),
            _ if self.left.outcome().or(self.right.outcome()).is_some() => Progress::Done(Ok(())),
            _ => out.paused(),
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.left.describe(plan, Node::of(&self.stage));
        let node = self.right.describe(plan, node);
        plan.add(node.joining_inputs())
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
