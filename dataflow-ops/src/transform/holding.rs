//! Operators that keep items between polls, and the one adapter that makes them publishers.

use std::task::{Context, Poll};

use dataflow_core::{
    Accept, BoxError, Demand, Error, Input, Name, Node, NodeId, Outcome, Plan, Progress, Publisher,
    Reason, Scope, Signals, Stage,
};

/// An operator that emits at a time of its own choosing, which a [`Step`](crate::Step) cannot.
///
/// [`Holding`] does the rest: demand, the budget, the order of errors, and naming the stage in an
/// error or a panic. Receipts, of type `R`, are the holder's own job.
pub trait Holder<In, R> {
    /// What it emits.
    type Out;

    /// How many more items it takes, given whether downstream wants any.
    fn room(&self, has_demand: bool) -> usize;

    /// Takes one item. An error cancels the input, and follows what is held.
    fn put(&mut self, item: In, receipt: R, stage: &Stage) -> Outcome;

    /// Polls its timers and futures after each burst, even an empty one. An error ends the stream
    /// at once.
    fn refresh(&mut self, cx: &mut Context<'_>, burst: Burst) -> Result<(), BoxError>;

    /// Whether it has a use for a permit. Once its input has ended, it must get there for all that
    /// it holds.
    fn is_ready(&self) -> bool;

    /// Gives its next result, or finds that it has none and stops being ready.
    fn take(&mut self) -> Option<(Self::Out, R)>;

    /// The items of its input that it has not finished with.
    fn held(&self) -> usize;

    /// States what it can hold and lose.
    fn describe(&self, node: Node) -> Node;

    /// Called once, after its input has started.
    fn start(&mut self, _: &Scope) {}

    /// Counts what it has discarded since the last call.
    fn count_discards(&mut self, _: &Stage) {}

    /// Called when its input has completed and nothing is held.
    fn poll_close(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }
}

/// What came of polling a [`Holder`]'s input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Burst {
    /// Whether any item came.
    pub had_items: bool,
    /// Whether the task's budget ran out, so that more items may be ready.
    pub was_cut_short: bool,
    /// Whether the input has ended, with an error or without.
    pub is_last: bool,
}

/// A publisher followed by a [`Holder`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Holding<P: Publisher, H: Holder<P::Item, P::Receipt>> {
    input: Input<P>,
    holder: H,
    stage: Stage,
    signals: Signals,
}

impl<P: Publisher, H: Holder<P::Item, P::Receipt>> Holding<P, H> {
    /// Puts `holder` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, holder: H) -> Self {
        Self {
            input: Input::new(input),
            holder,
            stage: Stage::new(name),
            signals: Signals::default(),
        }
    }

    #[inline]
    fn fill<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>, has_demand: bool) -> Burst {
        let mut intake = Intake {
            holder: &mut self.holder,
            stage: &self.stage,
            has_demand,
            had_items: false,
            failure: None,
        };
        self.input.pull(cx, out, &mut intake);
        if let Some(error) = intake.failure {
            self.stage.count(Reason::Failed, 1);
            self.input.end(Err(error));
        }
        Burst {
            had_items: intake.had_items,
            was_cut_short: out.is_spent(),
            is_last: self.input.outcome().is_some(),
        }
    }

    /// How a poll ends, if the stream does not end with it.
    fn finish_or(&mut self, cx: &mut Context<'_>, waiting: Progress) -> Progress {
        match (self.input.outcome(), self.holder.held()) {
            (Some(Ok(())), 0) => match self.stage.guard(|| self.holder.poll_close(cx)) {
                Poll::Ready(closed) => Progress::Done(closed.map_err(|e| self.stage.error(e))),
                Poll::Pending => Progress::Pending,
            },
            (Some(Err(error)), 0) => Progress::Done(Err(error.clone())),
            (Some(Err(error)), _) => {
                self.signals.fail(error);
                waiting
            }
            _ => waiting,
        }
    }
}

impl<P: Publisher, H: Holder<P::Item, P::Receipt>> Publisher for Holding<P, H> {
    type Item = H::Out;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<H::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        // Each round but the last finishes with an item or emits one, so the budget bounds them.
        let waiting = 'rounds: loop {
            let has_demand = out.room() > 0;
            let burst = self.fill(cx, out, has_demand);
            if let Err(cause) = self.stage.guard(|| self.holder.refresh(cx, burst)) {
                return Progress::Done(Err(self.stage.error(cause)));
            }
            if !self.holder.is_ready() {
                break if has_demand {
                    Progress::Pending
                } else {
                    Progress::Full
                };
            }
            while self.holder.is_ready() {
                let Some(permit) = out.permit() else {
                    break 'rounds Progress::Full;
                };
                if let Some((result, receipt)) = self.stage.guard(|| self.holder.take()) {
                    permit.emit(result, receipt);
                }
            }
        };
        self.holder.count_discards(&self.stage);
        self.finish_or(cx, waiting)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        plan.add(self.holder.describe(Node::of(&self.stage).after(input)))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.stage.start(scope);
        self.holder.start(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, H: Holder<P::Item, P::Receipt>> Drop for Holding<P, H> {
    fn drop(&mut self) {
        self.holder.count_discards(&self.stage);
        let held = self.holder.held();
        self.stage.count(Reason::Cancelled, held as u64);
    }
}

/// A holder as its input sees it during one burst.
struct Intake<'a, H> {
    holder: &'a mut H,
    stage: &'a Stage,
    has_demand: bool,
    had_items: bool,
    failure: Option<Error>,
}

impl<T, R, H: Holder<T, R>> Accept<T, R> for Intake<'_, H> {
    #[inline(always)]
    fn room(&self) -> usize {
        match self.failure {
            None => self.holder.room(self.has_demand),
            Some(_) => 0,
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.had_items = true;
        let put = || self.holder.put(item, receipt, self.stage);
        if let Err(error) = self.stage.guard_item(put) {
            self.failure = Some(error);
        }
    }
}
