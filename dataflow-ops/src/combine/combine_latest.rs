use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Outcome, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use super::inbox::{BURST, Inbox, paused};

/// See [`combine_latest`](super::CombineExt::combine_latest).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct CombineLatest<A: Publisher, B: Publisher, F> {
    left: Side<A>,
    right: Side<B>,
    /// Kept between polls, or the left would get all of a demand or a budget of one.
    is_lefts_turn: bool,
    combine: F,
    stage: Stage,
}

struct Side<P: Publisher> {
    inbox: Inbox<P>,
    latest: Option<P::Item>,
    /// The receipt of `latest`, until that has been part of a result.
    unused: Option<P::Receipt>,
}

impl<P: Publisher> Side<P> {
    fn new(input: P) -> Self {
        Self {
            inbox: Inbox::new(input, BURST),
            latest: None,
            unused: None,
        }
    }

    /// Combines one burst with the latest value of `other`, and says whether it used its turn.
    #[inline]
    fn take_turn<Q: Publisher<Receipt = P::Receipt>, U, S: Accept<U, P::Receipt>>(
        &mut self,
        other: &mut Side<Q>,
        stage: &Stage,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        mut combine: impl FnMut(&P::Item, &Q::Item) -> U,
    ) -> bool {
        let had_budget = !out.is_spent();
        if !self.inbox.fill(cx, out) {
            return had_budget && out.is_spent();
        }
        let mut superseded = 0;
        while let Some(permit) = out.permit()
            && let Some((item, mut receipt)) = self.inbox.pop()
        {
            let latest = self.latest.insert(item);
            if let Some(partner) = &other.latest {
                let result = stage.guard_item(|| combine(latest, partner));
                if let Some(partners) = other.unused.take() {
                    receipt.join(partners);
                }
                permit.emit(result, receipt);
            } else if let Some(older) = self.unused.replace(receipt) {
                superseded += 1;
                older.settle();
            }
        }
        stage.count(Reason::Superseded, superseded);
        true
    }

    /// How the operator ends, if this side has failed or will never have a value.
    fn dead_end(&self) -> Option<&Outcome> {
        let outcome = self.inbox.outcome();
        outcome.filter(|outcome| outcome.is_err() || self.latest.is_none())
    }

    fn held(&self) -> u64 {
        self.inbox.held() + u64::from(self.unused.is_some())
    }

    fn describe(&self, plan: &mut Plan, node: Node) -> Node {
        self.inbox.describe(plan, node).holding::<P::Item>(1)
    }
}

impl<A: Publisher, B: Publisher, F> CombineLatest<A, B, F> {
    pub(super) fn new(left: A, right: B, combine: F) -> Self {
        Self {
            left: Side::new(left),
            right: Side::new(right),
            is_lefts_turn: true,
            combine,
            stage: Stage::new("combine_latest"),
        }
    }

    fn outcome(&self) -> Option<Outcome> {
        let (left, right) = (&self.left.inbox, &self.right.inbox);
        let dead_end = self.left.dead_end().or(self.right.dead_end());
        dead_end.or(left.outcome().and(right.outcome()))?;
        let failure = left.failure().or(right.failure());
        Some(failure.cloned().map_or(Ok(()), Err))
    }
}

impl<A, B, U, F> Publisher for CombineLatest<A, B, F>
where
    A: Publisher,
    B: Publisher<Receipt = A::Receipt>,
    F: FnMut(&A::Item, &B::Item) -> U,
{
    type Item = U;
    type Receipt = A::Receipt;

    fn poll_emit<S: Accept<U, A::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (left, right, stage) = (&mut self.left, &mut self.right, &self.stage);
        let (mut is_left, mut idle_sides) = (self.is_lefts_turn, 0);
        while idle_sides < 2 {
            let was_busy = if is_left {
                left.take_turn(right, stage, cx, out, &mut self.combine)
            } else {
                right.take_turn(left, stage, cx, out, |b, a| (self.combine)(a, b))
            };
            is_left = !is_left;
            idle_sides += 1;
            if was_busy {
                (self.is_lefts_turn, idle_sides) = (is_left, 0);
            }
        }
        self.outcome().map_or_else(|| paused(out), Progress::Done)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.left.describe(plan, Node::of(&self.stage));
        let node = self.right.describe(plan, node);
        plan.add(node.losing(Reason::Superseded))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.left.inbox.start(scope);
        self.right.inbox.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<A: Publisher, B: Publisher, F> Drop for CombineLatest<A, B, F> {
    fn drop(&mut self) {
        let unused = self.left.held() + self.right.held();
        self.stage.count(Reason::Cancelled, unused);
    }
}
