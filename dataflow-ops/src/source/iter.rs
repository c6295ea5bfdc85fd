use std::ops::ControlFlow::{Break, Continue};
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Scope, Signals, Stage,
};

/// The items of an iterator, each made only when there is demand for it.
///
/// It completes when the iterator ends or the graph drains. The iterator runs on the async
/// runtime, so it must not block.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// assert_eq!(from_iter(1..=4).fold(0, |sum, n| sum + n).await?, 10);
/// # Ok(()) }
/// ```
#[doc(alias = "fromIterable")]
pub fn from_iter<I: IntoIterator>(items: I) -> FromIter<I::IntoIter> {
    FromIter {
        items: items.into_iter(),
        stage: Stage::new("from_iter"),
        signals: Signals::default(),
    }
}

/// See [`from_iter`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct FromIter<I> {
    items: I,
    stage: Stage,
    signals: Signals,
}

impl<I: Iterator> Publisher for FromIter<I> {
    type Item = I::Item;
    type Receipt = ();

    #[inline(always)]
    fn poll_emit<S: Accept<I::Item, ()>>(
        &mut self,
        _: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if let Some(outcome) = self.signals.stop() {
            return Progress::Done(outcome);
        }
        let next = || match self.stage.guard(|| self.items.next()) {
            Some(item) => Continue((item, ())),
            None => Break(()),
        };
        if out.emit_each(next).is_break() {
            return Progress::Done(Ok(()));
        }
        // Completion needs no demand, but only a size hint can show it without making another item.
        match self.items.size_hint() {
            (_, Some(0)) => Progress::Done(Ok(())),
            _ => Progress::Full,
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        plan.add(Node::of(&self.stage))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start_unlisted(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
