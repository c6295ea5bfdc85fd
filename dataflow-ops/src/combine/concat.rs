use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Signals, Stage,
};

use super::inbox::NoRoom;

/// See [`concat`](super::CombineExt::concat).
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Concat<A, B> {
    /// Until it completes.
    first: Option<A>,
    /// Or how it ended, if it did so before its turn.
    second: Result<B, Outcome>,
    stage: Stage,
    signals: Signals,
}

impl<A, B> Concat<A, B> {
    pub(super) fn new(first: A, second: B) -> Self {
        Self {
            first: Some(first),
            second: Ok(second),
            stage: Stage::new("concat"),
            signals: Signals::default(),
        }
    }
}

impl<A: Publisher, B: Publisher> Concat<A, B> {
    fn attend_to_second<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) {
        if let Ok(second) = &mut self.second
            && let Progress::Done(outcome) = out.pull(second, cx, NoRoom)
        {
            if let Err(error) = &outcome {
                self.signals.fail(error);
            }
            self.second = Err(outcome);
        }
    }
}

impl<A, B> Publisher for Concat<A, B>
where
    A: Publisher,
    B: Publisher<Item = A::Item, Receipt = A::Receipt>,
{
    type Item = A::Item;
    type Receipt = A::Receipt;

    #[inline]
    fn poll_emit<S: Accept<A::Item, A::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if let Some(first) = &mut self.first {
            match first.poll_emit(cx, out) {
                Progress::Done(Ok(())) => self.first = None,
                failed @ Progress::Done(_) => return failed,
                paused => {
                    self.attend_to_second(cx, out);
                    return paused;
                }
            }
        }
        match &mut self.second {
            Ok(second) => second.poll_emit(cx, out),
            Err(outcome) => Progress::Done(outcome.clone()),
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let first = self.first.as_ref().map(|first| first.describe(plan));
        let second = self.second.as_ref().map(|second| second.describe(plan));
        plan.add(Node::of(&self.stage).after(first).after(second))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.first.iter_mut().for_each(|first| first.start(scope));
        self.second.iter_mut().for_each(|next| next.start(scope));
        self.stage.start(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
