use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Permit, Plan, Progress, Publisher, Reason, Receipt, Scope,
    Stage,
};

use super::Books;

/// See [`flat_map`](super::TransformExt::flat_map).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct FlatMap<P: Publisher, I: IntoIterator, F> {
    input: Input<P>,
    expand: F,
    /// The results for which there were no permits, and their item's receipt.
    rest: Option<(I::IntoIter, P::Receipt)>,
    books: Books,
}

impl<P: Publisher, I: IntoIterator, F> FlatMap<P, I, F> {
    pub(super) fn new(input: P, expand: F) -> Self {
        Self {
            input: Input::new(input),
            expand,
            rest: None,
            books: Books::new("flat_map"),
        }
    }
}

/// Emits `results`, each with a share of `receipt`, and gives back what it had no permits for.
#[inline(always)]
fn emit_all<I: Iterator, R: Receipt, S: Accept<I::Item, R>>(
    (mut results, mut receipt): (I, R),
    mut permit: Permit<'_, S>,
    books: &mut Books,
    mut has_emitted: bool,
) -> Option<(I, R)> {
    while let Some(result) = books.stage.guard_item(|| results.next()) {
        // Seeing the end now lets the receipt settle, and the stream complete, with no more demand.
        if results.size_hint().1 == Some(0) {
            drop(results);
            permit.emit(result, receipt);
            return None;
        }
        has_emitted = true;
        match permit.emit_and_renew(result, receipt.split()) {
            Some(next) => permit = next,
            None => return Some((results, receipt)),
        }
    }
    if !has_emitted {
        books.discard(Reason::Filtered);
    }
    drop(results);
    receipt.settle();
    None
}

impl<P: Publisher, I: IntoIterator, F: FnMut(P::Item) -> I> Publisher for FlatMap<P, I, F> {
    type Item = I::Item;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<I::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (rest, books) = (&mut self.rest, &mut self.books);
        if let Some(permit) = out.permit()
            && let Some(unfinished) = rest.take()
        {
            books.held = 0;
            *rest = emit_all(unfinished, permit, books, true);
        }
        let progress = if rest.is_some() {
            self.input.attend(cx, out)
        } else {
            self.input.relay(cx, out, |item, receipt, permit| {
                let results = books.stage.guard_item(|| (self.expand)(item).into_iter());
                *rest = emit_all((results, receipt), permit, books, false);
                match rest {
                    Some(_) => ControlFlow::Break(()),
                    None => ControlFlow::Continue(()),
                }
            })
        };
        books.held = usize::from(rest.is_some());
        books.post();
        match rest {
            Some(_) => self.input.conclude(true, Progress::Full),
            None => progress,
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.books.stage).after(self.input.describe(plan));
        plan.add(node.holding::<I::IntoIter>(1))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.books.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}
