use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::pump::Pump;
use crate::{Accept, Error, Name, Node, NodeId, Outcome, Plan, Publisher, Role, Scope, Stage};

/// The end of a fused run: it takes items, settles their receipts, and gives a result.
pub trait Consumer<T, R>: Accept<T, R> {
    /// What it gives when the stream completes.
    type Output;

    /// The most items that it holds between polls.
    fn holds(&self) -> usize;

    /// Called before and after each burst, to pass on what it has accepted and bring its room up
    /// to date. If it is left with no room, it must wake the task when it has some. `Break` ends
    /// the stream early and cancels upstream.
    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        let _ = cx;
        ControlFlow::Continue(())
    }

    /// Called once upstream has ended, to finish with what it still holds.
    #[inline]
    fn poll_close(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        let _ = cx;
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
}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Terminal<P, C> {
    /// Ends `publisher` in `consumer`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, publisher: P, consumer: C) -> Self {
        Self {
            publisher,
            consumer,
            stage: Stage::new(name),
        }
    }

    /// Names the sink in errors.
    pub fn named(mut self, name: impl Into<Name>) -> Self {
        self.stage.rename(name);
        self
    }

    pub(crate) fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.publisher.describe(plan);
        let node = Node::of(&self.stage).with_role(Role::Sink).after([input]);
        plan.add(node.holding::<P::Item>(self.consumer.holds()))
    }

    pub(crate) fn start(self, scope: &Scope) -> Pump<P, C> {
        Pump::start(self.publisher, self.consumer, self.stage, scope, false)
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
        Run(self.start(&Scope::default()))
    }
}

/// A bare chain that is running. Dropping it cancels the chain.
#[must_use = "dropping a run cancels it"]
pub struct Run<P, C>(Pump<P, C>);

// Nothing inside is ever pinned.
impl<P, C> Unpin for Run<P, C> {}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Future for Run<P, C> {
    type Output = Result<C::Output, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll(cx)
    }
}
