use std::mem::take;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Plan, Progress, Publisher, Reason, Receipt, Scope, Stage,
};

use super::inbox::{BURST, Inbox};

/// See [`with_latest_from`](super::CombineExt::with_latest_from).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct WithLatestFrom<P: Publisher, Q: Publisher, F> {
    main: Inbox<P>,
    side: Input<Q>,
    latest: Latest<Q::Item>,
    /// The side input goes first, for freshness, unless it used up the last poll's budget.
    side_took_all: bool,
    combine: F,
    stage: Stage,
}

struct Latest<T> {
    value: Option<T>,
    is_unused: bool,
    /// Not yet in the graph's ledger.
    superseded: u64,
}

impl<T, R: Receipt> Accept<T, R> for Latest<T> {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn accept(&mut self, value: T, receipt: R) {
        self.superseded += u64::from(self.is_unused);
        (self.value, self.is_unused) = (Some(value), true);
        receipt.settle();
    }
}

impl<P: Publisher, Q: Publisher, F> WithLatestFrom<P, Q, F> {
    pub(super) fn new(main: P, side: Q, combine: F) -> Self {
        Self {
            main: Inbox::new(main, BURST),
            side: Input::new(side),
            latest: Latest {
                value: None,
                is_unused: false,
                superseded: 0,
            },
            side_took_all: false,
            combine,
            stage: Stage::new("with_latest_from"),
        }
    }

    fn refresh<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) {
        self.side.pull(cx, out, &mut self.latest);
        let superseded = take(&mut self.latest.superseded);
        self.stage.count(Reason::Superseded, superseded);
    }

    #[inline]
    fn emit<U, S: Accept<U, P::Receipt>>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>)
    where
        F: FnMut(P::Item, &Q::Item) -> U,
    {
        while self.main.fill(cx, out)
            && let Some(latest) = &self.latest.value
        {
            self.latest.is_unused = false;
            while let Some(permit) = out.permit()
                && let Some((item, receipt)) = self.main.pop()
            {
                let result = self.stage.guard_item(|| (self.combine)(item, latest));
                permit.emit(result, receipt);
            }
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

    fn poll_emit<S: Accept<U, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if take(&mut self.side_took_all) && self.latest.value.is_some() {
            self.emit(cx, out);
            self.refresh(cx, out);
        } else {
            self.refresh(cx, out);
            self.side_took_all = out.is_spent();
            self.emit(cx, out);
        }
        let has_value = self.latest.value.is_some();
        match (self.side.outcome(), self.main.failure()) {
            (Some(Err(error)), _) => Progress::Done(Err(error.clone())),
            (_, Some(error)) if !has_value => Progress::Done(Err(error.clone())),
            (Some(Ok(())), _) if !has_value => Progress::Done(Ok(())),
            _ => self.main.progress(out),
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.main.describe(plan, Node::of(&self.stage));
        let node = node.after(self.side.describe(plan)).holding::<Q::Item>(1);
        plan.add(node.losing(Reason::Superseded))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.main.start(scope);
        self.side.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, Q: Publisher, F> Drop for WithLatestFrom<P, Q, F> {
    fn drop(&mut self) {
        let unused = self.main.held() + u64::from(self.latest.is_unused);
        self.stage.count(Reason::Cancelled, unused);
    }
}
