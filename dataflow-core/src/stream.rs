use std::mem::take;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::Stream;

use crate::commits::Commits;
use crate::pace::{Next, Pacer};
use crate::sync::yield_task;
use crate::{Accept, Demand, Error, Input, Plan, Publisher, Receipt, Scope, Stage};

/// A publisher as a [`Stream`], which asks for one item each time that it is polled.
///
/// An error is its last item. An item's receipt is settled when the next is asked for, so one
/// that the caller had not finished with stays unsettled. Dropping it cancels the publisher.
#[derive(Debug)]
#[must_use = "a stream does nothing until it is polled"]
pub struct IntoStream<P: Publisher> {
    input: Input<P>,
    stage: Stage,
    started: bool,
    unsettled: P::Receipt,
    pacer: Pacer,
    /// What is left of the stride, which spans many calls.
    budget: usize,
    /// Whether the task has slept since the last stride, which is no part of its slice.
    has_slept: bool,
    commits: Commits,
}

// Nothing inside is ever pinned.
impl<P: Publisher> Unpin for IntoStream<P> {}

impl<P: Publisher> IntoStream<P> {
    /// Wraps `publisher`, which starts at the first poll.
    pub fn new(mut publisher: P) -> Self {
        let pacer = Pacer::new(&Scope::default(), false);
        Self {
            stage: publisher.stage().clone(),
            input: Input::new(publisher),
            started: false,
            unsettled: P::Receipt::default(),
            budget: pacer.stride(),
            pacer,
            has_slept: true,
            commits: Commits::default(),
        }
    }

    #[cold]
    fn start(&mut self) {
        let mut plan = Plan::default();
        if size_of::<P::Receipt>() > 0 {
            self.input.describe(&mut plan);
        }
        match Commits::prepare(&plan) {
            Ok((commits, mut scope)) => {
                self.commits = commits;
                self.input.start(&mut scope);
                self.pacer = Pacer::new(&scope, false);
            }
            Err(refusal) => self.input.end(Err(refusal)),
        }
    }

    /// Gives the error, if there is one, once the sources have committed what was settled.
    #[cold]
    fn poll_end(&mut self, cx: &mut Context<'_>) -> Poll<Option<Error>> {
        let failure = self.input.outcome().cloned().and_then(Result::err);
        failure.iter().for_each(|error| self.commits.hurry(error));
        let committed = std::task::ready!(self.commits.poll_finished(cx));
        self.input.end(Ok(()));
        Poll::Ready(failure.or(committed.err()))
    }

    /// Begins the next stride, unless it is time to yield.
    #[cold]
    fn poll_stride(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if take(&mut self.has_slept) {
            self.pacer.resume();
        }
        let next = self.pacer.lap(true);
        self.budget = self.pacer.stride();
        if next != Next::Yield {
            return Poll::Ready(());
        }
        self.has_slept = true;
        yield_task(cx);
        Poll::Pending
    }
}

impl<P: Publisher> Stream for IntoStream<P> {
    type Item = Result<P::Item, Error>;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        if !std::mem::replace(&mut this.started, true) {
            this.start();
        }
        take(&mut this.unsettled).settle();
        while this.input.outcome().is_none() {
            if this.budget == 0 {
                std::task::ready!(this.poll_stride(cx));
            }
            let mut slot = Slot(None);
            let mut demand = Demand::new((), this.budget);
            let pulled = this
                .stage
                .catch(|| this.input.pull(cx, &mut demand, &mut slot));
            this.budget = demand.budget.left();
            if let Err(panic) = pulled {
                this.input.end(Err(panic));
            }
            if let Some((item, receipt)) = slot.0 {
                this.unsettled = receipt;
                return Poll::Ready(Some(Ok(item)));
            }
            if this.budget > 0 && this.input.outcome().is_none() {
                this.has_slept = true;
                return Poll::Pending;
            }
        }
        this.poll_end(cx).map(|failure| failure.map(Err))
    }
}

struct Slot<T, R>(Option<(T, R)>);

impl<T, R> Accept<T, R> for Slot<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::from(self.0.is_none())
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.0 = Some((item, receipt));
    }
}
