use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use crate::transform::Books;

/// See [`with_latest_from`](super::CombineExt::with_latest_from).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct WithLatestFrom<P, Q: Publisher, F> {
    main: Input<P>,
    side: Input<Q>,
    latest: Latest<Q::Item>,
    combine: F,
}

struct Latest<T> {
    value: Option<T>,
    /// The value counts as held until it is first used.
    books: Books,
}

impl<T, R: Receipt> Accept<T, R> for Latest<T> {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn accept(&mut self, value: T, receipt: R) {
        if std::mem::replace(&mut self.books.held, 1) > 0 {
            self.books.discard(Reason::Superseded);
        }
        self.value = Some(value);
        receipt.settle();
    }
}

impl<P: Publisher, Q: Publisher, F> WithLatestFrom<P, Q, F> {
    pub(super) fn new(main: P, side: Q, combine: F) -> Self {
        Self {
            main: Input::new(main),
            side: Input::new(side),
            latest: Latest {
                value: None,
                books: Books::new("with_latest_from"),
            },
            combine,
        }
    }
}

impl<P, Q, U, F> Publisher for WithLatestFrom<P, Q, F>
where
    P: Publisher,
    Q: Publisher,
    F: FnMut(P::Item, &Q::Item) -> U,
{
    type Item = U;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<U, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let side = self.side.pull(cx, out, &mut self.latest);
        let Latest { value, books } = &mut self.latest;
        books.post();
        match (side, value) {
            (failed @ Progress::Done(Err(_)), _) => failed,
            (_, Some(latest)) => self.main.relay(cx, out, |item, receipt, permit| {
                books.held = 0;
                let result = books.stage.guard_item(|| (self.combine)(item, latest));
                permit.emit(result, receipt);
                ControlFlow::Continue(())
            }),
            (side, None) => match self.main.attend(cx, out) {
                ended @ Progress::Done(_) => ended,
                _ => side,
            },
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.latest.books.stage).after(self.main.describe(plan));
        let node = node.after(self.side.describe(plan)).holding::<Q::Item>(1);
        plan.add(node.losing(Reason::Superseded))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.main.start(scope);
        self.side.start(scope);
        self.latest.books.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.latest.books.stage
    }
}
