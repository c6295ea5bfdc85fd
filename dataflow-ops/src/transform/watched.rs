//! Operators that leave items alone and decide how the stream ends.

use std::task::Context;

use dataflow_core::{
    Accept, Demand, Name, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Stage,
};

/// An operator that can end the stream, or change how it ends. [`Watched`] makes it a publisher.
pub trait Watcher {
    /// Called once, to have `start_input` called in the scope that it wants.
    fn start(&mut self, _: &Stage, scope: &mut Scope, start_input: impl FnOnce(&mut Scope)) {
        start_input(scope);
    }

    /// Called before each poll of the input, to end the stream without it.
    #[inline]
    fn before(&mut self, _: &mut Context<'_>) -> Option<Outcome> {
        None
    }

    /// Called for each item that passes.
    #[inline(always)]
    fn passing(&mut self) {}

    /// Called after each poll that leaves the input running, to end the stream.
    #[inline]
    fn after(&mut self, _: &mut Context<'_>, _has_demand: bool, _: &Stage) -> Option<Outcome> {
        None
    }

    /// Gives the stream's outcome for that of the input.
    #[inline]
    fn ended(&mut self, outcome: Outcome, _: &Stage) -> Outcome {
        outcome
    }
}

/// A publisher followed by a [`Watcher`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Watched<P, W> {
    input: P,
    watcher: W,
    stage: Stage,
}

impl<P: Publisher, W: Watcher> Watched<P, W> {
    /// Puts `watcher` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, watcher: W) -> Self {
        Self {
            input,
            watcher,
            stage: Stage::new(name),
        }
    }
}

impl<P: Publisher, W: Watcher> Publisher for Watched<P, W> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (watcher, stage) = (&mut self.watcher, &self.stage);
        if let Some(outcome) = stage.guard(|| watcher.before(cx)) {
            return Progress::Done(outcome);
        }
        let progress = out.pass(&mut self.input, cx, |receipt| {
            watcher.passing();
            receipt
        });
        stage.guard(|| match progress {
            Progress::Done(outcome) => Progress::Done(watcher.ended(outcome, stage)),
            paused => (watcher.after(cx, out.room() > 0, stage)).map_or(paused, Progress::Done),
        })
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        plan.add(Node::of(&self.stage).after([input]))
    }

    fn start(&mut self, scope: &mut Scope) {
        let start_input = |scope: &mut Scope| self.input.start(scope);
        self.watcher.start(&self.stage, scope, start_input);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
