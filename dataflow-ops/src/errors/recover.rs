use std::task::Context;

use dataflow_core::{
    Accept, Demand, Error, ErrorKind, Node, NodeId, Plan, Progress, Publisher, Reason, Scope,
    Signals, Stage,
};

/// See [`recover`](super::ErrorExt::recover).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Recover<P: Publisher, F> {
    /// The input and the handler, until the one fails and the other is called.
    running: Option<(P, F)>,
    last: Option<P::Item>,
    stage: Stage,
    signals: Signals,
}

impl<P: Publisher, F> Recover<P, F> {
    pub(super) fn new(input: P, handler: F) -> Self {
        Self {
            running: Some((input, handler)),
            last: None,
            stage: Stage::new("recover"),
            signals: Signals::default(),
        }
    }

    /// Sources end with their graph's failure, so once it has one an error may not be the input's.
    fn may_handle(&self, error: &Error) -> bool {
        !matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Panicked)
            && !matches!(self.signals.stop(), Some(Err(_)))
    }
}

impl<P: Publisher, F> Publisher for Recover<P, F>
where
    F: FnOnce(Error) -> Result<Option<P::Item>, Error>,
{
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if let Some((input, _)) = &mut self.running {
            let error = match input.poll_emit(cx, out) {
                Progress::Done(Err(error)) if self.may_handle(&error) => error,
                progress => return progress,
            };
            let (input, handler) = self.running.take().expect("it was just polled");
            drop(input);
            match self.stage.guard(|| handler(error)) {
                Ok(Some(last)) => self.last = Some(last),
                ended => return Progress::Done(ended.map(drop)),
            }
        }
        let Some(permit) = out.permit() else {
            return Progress::Full;
        };
        let last = self.last.take().expect("polled after it had ended");
        permit.emit(last, P::Receipt::default());
        Progress::Done(Ok(()))
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.running.as_ref().map(|(input, _)| input.describe(plan));
        plan.add(Node::of(&self.stage).after(input).holding::<P::Item>(1))
    }

    fn start(&mut self, scope: &mut Scope) {
        if let Some((input, _)) = &mut self.running {
            scope.handling_errors(|scope| input.start(scope));
        }
        self.stage.start(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, F> Drop for Recover<P, F> {
    fn drop(&mut self) {
        self.stage
            .count(Reason::Cancelled, self.last.is_some().into());
    }
}
