use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::commits::Commits;
use crate::pump::Pump;
use crate::{
    Accept, Error, Gathers, Name, Node, NodeId, Outcome, Plan, Publisher, Role, Scope, Stage,
};

/// The end of a fused run: it takes items, settles their receipts, and gives a result.
pub trait Consumer<T, R>: Accept<T, R> {
    /// What it gives when the stream completes.
    type Output;

    /// Whether another task waits for what it has accepted, until [`refresh`](Self::refresh) passes
    /// that on. Its task then reads the clock every few items.
    const STAGES_ITEMS: bool = false;

    /// The most items that it holds between polls.
    fn holds(&self) -> usize;

    /// How it keeps the receipts of several items, if it does.
    fn gathers(&self) -> Option<Gathers> {
        None
    }

    /// Called once, in the scope of its task, before anything else. `stage` is the sink's own: keep
    /// a clone to make errors in its name, and to count discards.
    fn start(&mut self, stage: &Stage, scope: &mut Scope) {
        let _ = (stage, scope);
    }

    /// Called before and after each burst, to pass on what it has accepted and bring its room up
    /// to date. If it is left with no room, it must wake the task when it has some. `Break` ends
    /// the stream early and cancels upstream.
    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        let _ = cx;
        ControlFlow::Continue(())
    }

    /// Called once upstream has ended with `outcome`, to finish with what it still holds.
    #[inline]
    fn poll_close(&mut self, cx: &mut Context<'_>, outcome: &Outcome) -> Poll<Outcome> {
        let _ = (cx, outcome);
        Poll::Ready(Ok(()))
    }

    /// Gives its result for a stream that ended with `outcome`.
    fn finish(self, outcome: Outcome) -> Result<Self::Output, Error>;
}

/// A publisher with a consumer at its end. Await it, or add it to a [`Graph`](crate::Graph).
#[derive(Debug)]
#[must_use = "a sink does nothing until it is awaited or added to a graph"]
pub struct Terminal<P, C> {
    publisher: P,
    consumer: C,
    stage: Stage,
    lossless: bool,
}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Terminal<P, C> {
    /// Ends `publisher` in `consumer`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, publisher: P, consumer: C) -> Self {
        Self {
            publisher,
            consumer,
            stage: Stage::new(name),
            lossless: false,
        }
    }

    /// Names the sink in errors, the plan and the ledger.
    pub fn named(mut self, name: impl Into<Name>) -> Self {
        self.stage.rename(name);
        self
    }

    /// Declares that the sink must get every item. It is refused, before anything runs, if an
    /// edge or an operator on a path to it can discard by policy. A filter is no policy.
    pub fn lossless(mut self) -> Self {
        self.lossless = true;
        self
    }

    pub(crate) fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.publisher.describe(plan);
        let mut node = Node::of(&self.stage)
            .with_role(Role::Sink {
                lossless: self.lossless,
            })
            .after([input]);
        node.gathers = self.consumer.gathers();
        plan.add(node.holding::<P::Item>(self.consumer.holds()))
    }

    pub(crate) fn start(mut self, scope: &Scope) -> Pump<P, C> {
        self.stage.list(scope);
        Pump::start(self.publisher, self.consumer, self.stage, scope)
    }
}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> IntoFuture for Terminal<P, C> {
    type Output = Result<C::Output, Error>;
    type IntoFuture = Run<P, C>;

    /// Starts the chain.
    ///
    /// # Panics
    ///
    /// If the chain has tasks or a bridge to start, and there is no tokio runtime.
    fn into_future(self) -> Run<P, C> {
        let prepared = if self.lossless || size_of::<P::Receipt>() > 0 {
            let mut plan = Plan::default();
            self.describe(&mut plan);
            Commits::prepare(&plan)
        } else {
            Ok(Default::default())
        };
        match prepared {
            Ok((commits, scope)) => Run {
                pump: Some(self.start(&scope)),
                result: None,
                commits,
            },
            Err(refusal) => Run {
                pump: None,
                result: Some(Err(refusal)),
                commits: Commits::default(),
            },
        }
    }
}

/// A bare chain that is running. It finishes once its sources have committed what was settled.
/// Dropping it cancels the chain.
#[must_use = "dropping a run cancels it"]
pub struct Run<P: Publisher, C: Consumer<P::Item, P::Receipt>> {
    pump: Option<Pump<P, C>>,
    result: Option<Result<C::Output, Error>>,
    commits: Commits,
}

// Nothing inside is ever pinned.
impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Unpin for Run<P, C> {}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Future for Run<P, C> {
    type Output = Result<C::Output, Error>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        if let Some(pump) = &mut this.pump {
            let result = ready!(pump.poll(cx));
            this.result = Some(result.inspect_err(|error| this.commits.hurry(error)));
            this.pump = None;
        }
        let committed = ready!(this.commits.poll_finished(cx));
        let result = this.result.take().expect("polled after it finished");
        Poll::Ready(result.and_then(|output| committed.map(|()| output)))
    }
}
