//! Operators that leave items alone and decide how the stream ends.

use std::task::Context;

use dataflow_core::{
    Accept, Demand, Name, NodeId, Outcome, Plan, Progress, Publisher, Scope, Stage, Step, Stepped,
    Verdict,
};

/// An operator that can end the stream, or change how it ends. [`Watched`] makes it a publisher.
pub trait Watcher {
    /// Called before each poll of the input, to end the stream without it.
    #[inline]
    fn before(&mut self, _: &mut Context<'_>) -> Option<Outcome> {
        None
    }

    /// Called after each poll that leaves the input running, to end the stream.
    #[inline]
    fn after(&mut self, _: &mut Context<'_>, _has_demand: bool, _: &Stage) -> Option<Outcome> {
        None
    }

    /// Gives the stream's outcome for that of the input.
    #[inline]
    fn ended(&mut self, outcome: Outcome) -> Outcome {
        outcome
    }
}

/// A publisher followed by a [`Watcher`], and by a step through which that can see items pass.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Watched<P: Publisher, W, S = Pass> {
    input: Stepped<P, S>,
    watcher: W,
}

impl<P: Publisher, W: Watcher, S: Step<P::Item>> Watched<P, W, S> {
    /// Puts `step` and `watcher` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, step: S, watcher: W) -> Self {
        let input = Stepped::new(name, input, step);
        Self { input, watcher }
    }
}

impl<P: Publisher, W: Watcher, S: Step<P::Item>> Publisher for Watched<P, W, S> {
    type Item = S::Out;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<A: Accept<S::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        let Self { input, watcher } = self;
        if let Some(outcome) = input.stage().guard(|| watcher.before(cx)) {
            return Progress::Done(outcome);
        }
        let progress = input.poll_emit(cx, out);
        let stage = &*input.stage();
        stage.guard(|| match progress {
            Progress::Done(outcome) => Progress::Done(watcher.ended(outcome)),
            running => (watcher.after(cx, out.room() > 0, stage)).map_or(running, Progress::Done),
        })
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        self.input.describe(plan)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        self.input.stage()
    }
}

/// The step that passes every item on.
#[derive(Debug)]
pub struct Pass;

impl<T> Step<T> for Pass {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        Verdict::Emit(item)
    }
}
