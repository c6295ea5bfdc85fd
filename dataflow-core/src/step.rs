//! Operators that work item by item, and the one adapter that makes them publishers.

use std::mem::take;
use std::task::Context;

use crate::demand::lend;
use crate::{
    Accept, BoxError, Demand, Discards, Error, Name, NodeId, Outcome, Plan, Progress, Publisher,
    Reason, Receipt, Scope, Stage,
};

/// An operator that gives at most one item for each that it takes.
///
/// [`Stepped`] does the rest: demand, receipts, the ledger, and naming the stage in an error or a
/// panic. Steps fuse with their neighbours, with no atomics, allocation or waking for each item.
pub trait Step<In> {
    /// What it emits.
    type Out;

    /// Takes one item. Called only while downstream has room for a result.
    fn push(&mut self, item: In) -> Verdict<In, Self::Out>;

    /// The most items that it holds, for the plan. Answering [`Verdict::Hold`] more often than
    /// this between two results is a panic, so a plan cannot undercount.
    #[inline(always)]
    fn holds(&self) -> usize {
        0
    }

    /// The most items that it will still take. At zero it completes and cancels upstream.
    #[inline(always)]
    fn wants(&self) -> usize {
        usize::MAX
    }

    /// Gives one last item for what it holds, when upstream has ended, with an error or without.
    fn flush(&mut self) -> Option<Self::Out> {
        None
    }
}

/// What a [`Step`] made of an item.
#[derive(Debug)]
pub enum Verdict<In, Out> {
    /// Emit this, in place of the item and all that is held.
    Emit(Out),
    /// The item is kept, to be part of a later result.
    Hold,
    /// The item is given up, and still exists for a discard hook.
    Discard(In, Reason),
    /// The item is given up, and has been consumed.
    Consumed(Reason),
    /// End the stream with this error.
    Fail(BoxError),
}

/// A publisher followed by a [`Step`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Stepped<P: Publisher, S> {
    input: P,
    step: S,
    books: Books<P::Receipt>,
    ended: Option<Outcome>,
}

/// A step's name, and the claims of the items that it holds.
#[derive(Debug)]
struct Books<R> {
    stage: Stage,
    held: u64,
    receipt: R,
}

impl<R> Drop for Books<R> {
    fn drop(&mut self) {
        self.stage.count(Reason::Cancelled, self.held);
    }
}

impl<P: Publisher, S: Step<P::Item>> Stepped<P, S> {
    /// Puts `step` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, step: S) -> Self {
        let books = Books {
            stage: Stage::new(name),
            held: 0,
            receipt: P::Receipt::default(),
        };
        Self {
            input,
            step,
            books,
            ended: None,
        }
    }

    /// Gives `hook` each item that this stage discards without consuming it.
    pub fn on_discard<H: FnMut(P::Item, Reason)>(self, hook: H) -> Stepped<P, Hooked<S, H>> {
        Stepped {
            input: self.input,
            step: Hooked(self.step, hook),
            books: self.books,
            ended: self.ended,
        }
    }

    #[cold]
    fn finish<A: Accept<S::Out, P::Receipt>>(
        &mut self,
        outcome: Outcome,
        out: &mut Demand<A>,
    ) -> Progress {
        let books = &mut self.books;
        if books.held > 0 {
            let Some(permit) = out.permit() else {
                self.ended = Some(outcome);
                return Progress::Full;
            };
            let last = books.stage.guard(|| self.step.flush());
            let (held, receipt) = (take(&mut books.held), take(&mut books.receipt));
            if let Some(last) = last {
                permit.emit(last, receipt);
            } else {
                let reason = outcome
                    .as_ref()
                    .map_or(Reason::Cancelled, |()| Reason::Filtered);
                books.stage.count(reason, held);
                reason.dispose(receipt);
            }
        }
        Progress::Done(outcome)
    }
}

impl<P: Publisher, S: Step<P::Item>> Publisher for Stepped<P, S> {
    type Item = S::Out;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<A: Accept<S::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        if self.step.holds() > 0
            && let Some(outcome) = self.ended.take()
        {
            return self.finish(outcome, out);
        }
        let mut feed = Feed {
            step: &mut self.step,
            books: &mut self.books,
            next: &mut out.sink,
            discarded: Discards::default(),
            failure: None,
        };
        let progress = lend(&mut out.budget, &mut feed, |up| {
            self.input.poll_emit(cx, up)
        });
        let failure = feed.failure.take();
        drop(feed);
        match (failure, progress) {
            (Some(error), _) => self.finish(Err(error), out),
            _ if self.step.wants() == 0 => self.finish(Ok(()), out),
            (None, Progress::Done(outcome)) => self.finish(outcome, out),
            (None, progress) => progress,
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        plan.stage(&self.books.stage, [input], self.step.holds())
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.books.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}

/// A step as upstream sees it during one poll. The counts and the failure are locals, so the
/// optimiser removes those that a step never uses.
struct Feed<'a, S, R, A> {
    step: &'a mut S,
    books: &'a mut Books<R>,
    next: &'a mut A,
    discarded: Discards,
    failure: Option<Error>,
}

impl<In, S: Step<In>, R: Receipt, A: Accept<S::Out, R>> Accept<In, R> for Feed<'_, S, R, A> {
    #[inline(always)]
    fn room(&self) -> usize {
        match self.failure {
            None => self.next.room().min(self.step.wants()),
            Some(_) => 0,
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: In, mut receipt: R) {
        let books = &mut *self.books;
        // Unwinding leaves this count in place: an item that panics a step has failed.
        self.discarded.add(Reason::Failed, 1);
        let verdict = books.stage.guard(|| self.step.push(item));
        self.discarded.retract(Reason::Failed);
        match verdict {
            Verdict::Emit(result) => {
                if self.step.holds() > 0 {
                    books.held = 0;
                    receipt.join(take(&mut books.receipt));
                }
                self.next.accept(result, receipt);
            }
            Verdict::Hold => {
                books.held += 1;
                assert!(
                    books.held <= self.step.holds() as u64,
                    "a step held more than it stated"
                );
                books.receipt.join(receipt);
            }
            Verdict::Discard(_, reason) | Verdict::Consumed(reason) => {
                self.discarded.add(reason, 1);
                reason.dispose(receipt);
            }
            Verdict::Fail(cause) => {
                self.discarded.add(Reason::Failed, 1);
                self.failure = Some(books.stage.error(cause));
            }
        }
    }
}

impl<S, R, A> Drop for Feed<'_, S, R, A> {
    #[inline(always)]
    fn drop(&mut self) {
        for reason in Reason::ALL {
            self.books.stage.count(reason, self.discarded[reason]);
        }
    }
}

/// A [`Step`] with a discard hook, from [`Stepped::on_discard`].
#[derive(Debug)]
pub struct Hooked<S, H>(S, H);

impl<In, S: Step<In>, H: FnMut(In, Reason)> Step<In> for Hooked<S, H> {
    type Out = S::Out;

    #[inline(always)]
    fn push(&mut self, item: In) -> Verdict<In, S::Out> {
        match self.0.push(item) {
            Verdict::Discard(item, reason) => {
                (self.1)(item, reason);
                Verdict::Consumed(reason)
            }
            verdict => verdict,
        }
    }

    #[inline(always)]
    fn holds(&self) -> usize {
        self.0.holds()
    }

    #[inline(always)]
    fn wants(&self) -> usize {
        self.0.wants()
    }

    fn flush(&mut self) -> Option<S::Out> {
        self.0.flush()
    }
}
