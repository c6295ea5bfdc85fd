use std::ops::ControlFlow;
use std::task::{Context, Poll};

use super::{Ending, Outlets, Standing};
use crate::{Accept, Consumer, Error, Outcome, Reason, Scope, Stage};

/// [`Outlets`] as the consumer of a task.
pub(super) struct Writer<O> {
    outlets: O,
    stage: Stage,
    scope: Scope,
}

impl<O: Outlets> Writer<O> {
    pub(super) fn new(outlets: O, stage: Stage) -> Self {
        let scope = Scope::default();
        Self {
            outlets,
            stage,
            scope,
        }
    }

    #[inline]
    fn publish(&mut self, cx: &mut Context<'_>) -> Standing {
        let standing = self.outlets.publish(cx, &self.scope.watch);
        if standing.strays > 0 {
            // Most tasks never have any, and get no line in the ledger.
            let mut stage = self.stage.clone();
            stage.start(&mut self.scope);
            stage.count(Reason::Cancelled, standing.strays as u64);
        }
        standing
    }
}

impl<T, R, O: Accept<T, R>> Accept<T, R> for Writer<O> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.outlets.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.outlets.accept(item, receipt);
    }
}

impl<T, R, O: Outlets + Accept<T, R>> Consumer<T, R> for Writer<O> {
    type Output = ();

    const STAGES_ITEMS: bool = true;

    /// Its edges count what it stages.
    fn holds(&self) -> usize {
        0
    }

    fn start(&mut self, _: &Stage, scope: &mut Scope) {
        self.scope = scope.clone();
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        if self.publish(cx).closed {
            ControlFlow::Break(Ok(()))
        } else {
            ControlFlow::Continue(())
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        if self.publish(cx).flushed {
            Poll::Ready(Ok(()))
        } else {
            Poll::Pending
        }
    }

    fn finish(mut self, outcome: Outcome) -> Result<(), Error> {
        let ending = match outcome {
            Err(error) if self.scope.signals().stop() != Some(Err(error.clone())) => {
                Ending::Failed(error)
            }
            outcome => Ending::WithOthers(outcome),
        };
        self.outlets.end(&ending);
        Ok(())
    }
}
