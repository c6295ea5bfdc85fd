use std::pin::Pin;
use std::task::Context;
use std::time::Duration;

use dataflow_core::sync::{Sleep, sleep};
use dataflow_core::{
    Accept, Demand, Error, Input, Node, NodeId, Outcome, Plan, Progress, Publisher, Reason, Scope,
    Signals, Stage,
};
use tokio::time::Instant;

use super::isolate::{isolate, pull};
use crate::resilience::Retry;

/// Where a run's items come from.
pub trait Origin {
    /// The handle that a new run is built on.
    fn share(&self) -> Self;

    fn begin(&mut self, scope: &mut Scope);

    /// How it has ended, if a new run would get nothing from it.
    fn poll_end(&mut self, cx: &mut Context<'_>) -> Option<Outcome>;
}

/// The origin of a [`restart`](super::restart), whose runs have sources of their own.
#[derive(Clone, Debug, Default)]
pub struct Sourced(Signals);

impl Origin for Sourced {
    fn share(&self) -> Self {
        self.clone()
    }

    fn begin(&mut self, scope: &mut Scope) {
        self.0 = scope.signals();
    }

    fn poll_end(&mut self, _: &mut Context<'_>) -> Option<Outcome> {
        self.0.stop()
    }
}

type Observer = Box<dyn FnMut(&Error) + Send>;

/// See [`restart`](super::restart).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Restart<O, P, F> {
    /// The current run, or the backoff before the next.
    run: Result<Input<P>, Pin<Box<Sleep>>>,
    origin: O,
    factory: F,
    retry: Retry,
    failures: usize,
    started_at: Option<Instant>,
    forgives_after: Duration,
    observer: Option<Observer>,
    scope: Scope,
    stage: Stage,
}

impl<O: Origin, P: Publisher, F: FnMut(O) -> P> Restart<O, P, F> {
    pub(super) fn new(origin: O, retry: Retry, mut factory: F) -> Self {
        Self {
            run: Ok(Input::new(factory(origin.share()))),
            origin,
            factory,
            retry,
            failures: 0,
            started_at: None,
            forgives_after: Duration::MAX,
            observer: None,
            scope: Scope::default(),
            stage: Stage::new("restart"),
        }
    }

    /// Counts attempts afresh after a run that has lasted for `healthy`.
    pub fn forgiving_after(mut self, healthy: Duration) -> Self {
        self.forgives_after = healthy;
        self
    }

    /// Shows `observer` each error that the stream survives.
    pub fn on_restart(mut self, observer: impl FnMut(&Error) + Send + 'static) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    fn start_run(&mut self, scope: &mut Scope) {
        self.started_at = Some(Instant::now());
        if let Ok(run) = &mut self.run {
            run.start(scope);
        }
    }

    /// Replaces the failed run with a backoff, or gives the error to end with.
    fn back_off(&mut self, error: Error, cx: &mut Context<'_>) -> Outcome {
        if self
            .started_at
            .is_some_and(|start| start.elapsed() >= self.forgives_after)
        {
            self.failures = 0;
        }
        self.failures += 1;
        let backoff = self
            .retry
            .backoff(self.failures)
            .ok_or_else(|| error.clone())?;
        self.run = Err(Box::pin(sleep(backoff)));
        self.origin.poll_end(cx).unwrap_or(Ok(()))?;
        tracing::warn!(
            target: "dataflow::restart",
            stage = error.stage(),
            error = error.to_string(),
            attempt = self.failures,
            ?backoff,
            "restarting"
        );
        if let Some(observer) = &mut self.observer {
            self.stage.guard(|| observer(&error));
        }
        Ok(())
    }
}

impl<O: Origin, P: Publisher, F: FnMut(O) -> P> Publisher for Restart<O, P, F> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        loop {
            match &mut self.run {
                Ok(run) => match isolate(&self.stage, out, |out, slot| {
                    pull(run, &self.stage, cx, out, slot)
                }) {
                    Progress::Done(Err(error)) => {
                        if let Err(error) = self.back_off(error, cx) {
                            return Progress::Done(Err(error));
                        }
                    }
                    progress => return progress,
                },
                Err(backoff) => {
                    if let Some(outcome) = self.origin.poll_end(cx) {
                        return Progress::Done(outcome);
                    }
                    if backoff.as_mut().poll(cx).is_pending() {
                        return Progress::Pending;
                    }
                    let run = self.stage.guard(|| (self.factory)(self.origin.share()));
                    self.run = Ok(Input::new(run));
                    self.start_run(&mut self.scope.clone());
                }
            }
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let run = self.run.as_ref().ok().and_then(|run| run.describe(plan));
        plan.add(Node::of(&self.stage).after(run).losing(Reason::Failed))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.origin.begin(scope);
        self.stage.start(scope);
        self.scope = scope.restartable(|scope| self.start_run(scope));
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
