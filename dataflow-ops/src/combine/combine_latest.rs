use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Outcome, Permit, Plan, Progress, Publisher, Reason,
    Receipt, Scope, Stage,
};

use super::inbox::BURST;
use crate::transform::Books;

/// See [`combine_latest`](super::CombineExt::combine_latest).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct CombineLatest<A: Publisher, B: Publisher, F> {
    left: Side<A>,
    right: Side<B>,
    /// Kept between polls, or the left would get all of a demand or a budget of one.
    is_lefts_turn: bool,
    combine: F,
    /// A value counts as held until it has been part of a result.
    books: Books,
}

struct Side<P: Publisher> {
    input: Input<P>,
    latest: Option<P::Item>,
    /// The receipt of `latest`, until that has been part of a result.
    unused: Option<P::Receipt>,
}

impl<P: Publisher> Side<P> {
    fn new(input: P) -> Self {
        Self {
            input: Input::new(input),
            latest: None,
            unused: None,
        }
    }

    /// Combines one burst with the latest value of `other`, and says whether it used its turn.
    #[inline]
    fn take_turn<Q: Publisher<Receipt = P::Receipt>, U, S: Accept<U, P::Receipt>>(
        &mut self,
        other: &mut Side<Q>,
        books: &mut Books,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        mut combine: impl FnMut(&P::Item, &Q::Item) -> U,
    ) -> bool {
        // Values that find no partner use up no room, so they are counted against it here.
        let mut wanted = out.room();
        let each = |item, mut receipt: P::Receipt, permit: Permit<'_, &mut S>| {
            let latest = self.latest.insert(item);
            if let Some(partner) = &other.latest {
                let result = books.stage.guard_item(|| combine(latest, partner));
                if let Some(partners) = other.unused.take() {
                    receipt.join(partners);
                    books.held = 0;
                }
                permit.emit(result, receipt);
            } else if let Some(older) = self.unused.replace(receipt) {
                books.discard(Reason::Superseded);
                older.settle();
            } else {
                books.held = 1;
            }
            wanted = wanted.saturating_sub(1);
            match wanted {
                0 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        let (_, spent) = out.at_most(BURST, |out| self.input.relay(cx, out, each));
        spent > 0
    }

    /// How the operator ends, if this side has failed or will never have a value.
    fn dead_end(&self) -> Option<&Outcome> {
        let outcome = self.input.outcome();
        outcome.filter(|outcome| outcome.is_err() || self.latest.is_none())
    }

    fn describe(&self, plan: &mut Plan, node: Node) -> Node {
        node.after(self.input.describe(plan)).holding::<P::Item>(1)
    }
}

impl<A: Publisher, B: Publisher, F> CombineLatest<A, B, F> {
    pub(super) fn new(left: A, right: B, combine: F) -> Self {
        Self {
            left: Side::new(left),
            right: Side::new(right),
            is_lefts_turn: true,
            combine,
            books: Books::new("combine_latest"),
        }
    }

    fn outcome(&self) -> Option<Outcome> {
        let (left, right) = (self.left.input.outcome(), self.right.input.outcome());
        let dead_end = self.left.dead_end().or(self.right.dead_end());
        dead_end.or(left.and(right))?;
        Some(left.into_iter().chain(right).cloned().collect())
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
        let (left, right, books) = (&mut self.left, &mut self.right, &mut self.books);
        let (mut is_left, mut idle_sides) = (self.is_lefts_turn, 0);
        while idle_sides < 2 {
            let was_busy = if is_left {
                left.take_turn(right, books, cx, out, &mut self.combine)
            } else {
                right.take_turn(left, books, cx, out, |b, a| (self.combine)(a, b))
            };
            is_left = !is_left;
            idle_sides += 1;
            if was_busy {
                (self.is_lefts_turn, idle_sides) = (is_left, 0);
            }
        }
        books.post();
        self.outcome().map_or_else(|| out.paused(), Progress::Done)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.left.describe(plan, Node::of(&self.books.stage));
        let node = self.right.describe(plan, node);
        plan.add(node.joining_inputs().losing(Reason::Superseded))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.left.input.start(scope);
        self.right.input.start(scope);
        self.books.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}
