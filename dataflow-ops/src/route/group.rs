//! One key's queue, which can outlive the pipeline that reads it.

use std::task::Context;

use dataflow_core::policy::Wait;
use dataflow_core::{
    Accept, Capacity, Demand, Depth, Edge, Inlet, NodeId, Outcome, Plan, Progress, Publisher,
    Receipt, Scope, Stage, inlet_with_receipts,
};
use futures::channel::oneshot;

/// The items of one key, from [`group_by`](super::RouteExt::group_by).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Group<T, R = ()> {
    /// Until it is dropped, when the edge goes back with whatever is still in it.
    loan: Option<Loan<Edge<T, R>>>,
    stage: Stage,
}

type Loan<E> = (E, oneshot::Sender<E>);

impl<T, R: Receipt> Publisher for Group<T, R> {
    type Item = T;
    type Receipt = R;

    #[inline]
    fn poll_emit<S: Accept<T, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (edge, _) = self.loan.as_mut().expect("it has not been dropped");
        edge.poll_emit(cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let (edge, _) = self.loan.as_ref().expect("it has not been dropped");
        edge.describe(plan)
    }

    /// Its edge was started with its queue.
    fn start(&mut self, _: &mut Scope) {}

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<T, R> Drop for Group<T, R> {
    fn drop(&mut self) {
        if let Some((edge, lender)) = self.loan.take() {
            // If the queue has gone, dropping the edge counts its items as cancelled.
            let _ = lender.send(edge);
        }
    }
}

pub(super) struct Queue<T, R> {
    /// Until the input ends.
    inlet: Option<Inlet<T, R>>,
    depth: Depth,
    lent: oneshot::Receiver<Edge<T, R>>,
    /// The items that earlier pipelines took.
    taken: u64,
}

/// The items that a pipeline left in its queue when it completed.
pub(super) struct Remainder<T, R> {
    pub(super) group: Group<T, R>,
    /// Whether the pipeline took none at all.
    pub(super) is_untouched: bool,
}

impl<T: Send + 'static, R: Receipt + Send + 'static> Queue<T, R> {
    pub(super) fn open(capacity: Capacity, stage: &Stage, scope: &Scope) -> (Self, Group<T, R>) {
        let (depth, ledger) = (Depth::new(), stage.clone());
        let (inlet, mut edge) = inlet_with_receipts(stage.name().clone())
            .report_depth(&depth)
            .on_discard(move |_, reason| ledger.count(reason, 1))
            .bounded(capacity, Wait);
        edge.start(&mut scope.clone());
        let (group, lent) = lend(edge);
        let queue = Self {
            inlet: Some(inlet),
            depth,
            lent,
            taken: 0,
        };
        (queue, group)
    }

    pub(super) fn inlet(&self) -> Inlet<T, R> {
        self.inlet.clone().expect("no item follows the input's end")
    }

    pub(super) fn close(&mut self, outcome: &Outcome) {
        if let (Some(inlet), Err(error)) = (self.inlet.take(), outcome) {
            inlet.fail(error.clone());
        }
    }

    /// Call it once the pipeline has been dropped.
    pub(super) fn remainder(&mut self) -> Option<Remainder<T, R>> {
        // If the pipeline moved the edge to another task, that task cancels what is left.
        let edge = self.lent.try_recv().ok()??;
        let level = self.depth.level().filter(|level| level.queued > 0)?;
        let taken = level.offered - level.queued as u64;
        let (group, lent) = lend(edge);
        self.lent = lent;
        Some(Remainder {
            group,
            is_untouched: std::mem::replace(&mut self.taken, taken) == taken,
        })
    }
}

fn lend<T, R: Receipt>(mut edge: Edge<T, R>) -> (Group<T, R>, oneshot::Receiver<Edge<T, R>>) {
    let (lender, lent) = oneshot::channel();
    let group = Group {
        stage: edge.stage().clone(),
        loan: Some((edge, lender)),
    };
    (group, lent)
}
