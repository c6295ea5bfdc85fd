//! Operators that work item by item, and the one adapter that makes them publishers.

use std::mem::take;
use std::task::Context;

use crate::{
    Accept, BoxError, Demand, Name, Node, NodeId, Outcome, Plan, Progress, Publisher, Reason,
    Receipt, Scope, Stage,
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

    /// What the items that it gives up are counted as.
    #[inline(always)]
    fn reason(&self) -> Reason {
        Reason::Filtered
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
    Discard(In),
    /// The item is given up, and has been consumed.
    Consumed,
    /// End the stream with this error.
    Fail(BoxError),
}

/// A publisher followed by a [`Step`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Stepped<P: Publisher, S, const SKIPS_PANICS: bool = false> {
    input: P,
    step: S,
    books: Books<P::Receipt>,
}

/// What is kept on a step's behalf.
#[derive(Debug)]
struct Books<R> {
    stage: Stage,
    reason: Reason,
    /// Not yet in the graph's ledger.
    discarded: u64,
    held: usize,
    /// The claims of the held items.
    receipt: R,
    /// How it ends, once it has given up what it holds.
    ended: Option<Outcome>,
}

impl<R> Drop for Books<R> {
    fn drop(&mut self) {
        self.stage.count(self.reason, self.discarded);
        self.stage.count(Reason::Cancelled, self.held as u64);
    }
}

impl<P: Publisher, S: Step<P::Item>> Stepped<P, S> {
    /// Puts `step` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, step: S) -> Self {
        let books = Books {
            stage: Stage::new(name),
            reason: step.reason(),
            discarded: 0,
            held: 0,
            receipt: P::Receipt::default(),
            ended: None,
        };
        Self { input, step, books }
    }

    /// Counts an item on which this stage panics as failed, settles its receipt, and goes on.
    /// The closure must be fit to call again afterwards.
    #[doc(alias = "resume", alias = "onErrorContinue")]
    pub fn skip_panics(self) -> Stepped<P, S, true> {
        let Self { input, step, books } = self;
        Stepped { input, step, books }
    }
}

impl<P: Publisher, S: Step<P::Item>, const SKIPS_PANICS: bool> Stepped<P, S, SKIPS_PANICS> {
    /// Gives `hook` each item that this stage discards without consuming it.
    pub fn on_discard<H: FnMut(P::Item, Reason)>(
        self,
        hook: H,
    ) -> Stepped<P, Hooked<S, H>, SKIPS_PANICS> {
        Stepped {
            input: self.input,
            step: Hooked(self.step, hook),
            books: self.books,
        }
    }

    #[inline(always)]
    fn finish<A: Accept<S::Out, P::Receipt>>(
        &mut self,
        outcome: Outcome,
        out: &mut Demand<A>,
    ) -> Progress {
        let books = &mut self.books;
        if self.step.holds() > 0 && books.held > 0 {
            let Some(permit) = out.permit() else {
                books.ended = Some(outcome);
                return Progress::Full;
            };
            let last = books.stage.guard(|| self.step.flush());
            let (held, receipt) = (take(&mut books.held), take(&mut books.receipt));
            if let Some(last) = last {
                permit.emit(last, receipt);
            } else {
                let reason = outcome
                    .as_ref()
                    .map_or(Reason::Cancelled, |()| books.reason);
                books.stage.count(reason, held as u64);
                reason.dispose(receipt);
            }
        }
        Progress::Done(outcome)
    }
}

impl<P: Publisher, S: Step<P::Item>, const SKIPS_PANICS: bool> Publisher
    for Stepped<P, S, SKIPS_PANICS>
{
    type Item = S::Out;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<A: Accept<S::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        if self.step.holds() > 0
            && let Some(outcome) = self.books.ended.take()
        {
            return self.finish(outcome, out);
        }
        let feed = Feed {
            step: &mut self.step,
            books: &mut self.books,
            next: &mut out.sink,
            skips_panics: SKIPS_PANICS,
            has_failed: false,
        };
        let mut upstream = Demand::within(feed, out.budget);
        let progress = self.input.poll_emit(cx, &mut upstream);
        let has_failed = upstream.sink.has_failed;
        out.budget = upstream.budget;
        self.books
            .stage
            .count(self.books.reason, take(&mut self.books.discarded));
        let outcome = match progress {
            _ if has_failed => self.books.ended.take().expect("a failure leaves its error"),
            _ if self.step.wants() == 0 => Ok(()),
            Progress::Done(outcome) => outcome,
            Progress::Full | Progress::Pending => return progress,
        };
        self.finish(outcome, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        let mut node = Node::of(&self.books.stage).after([input]);
        node.loses.extend(SKIPS_PANICS.then_some(Reason::Failed));
        plan.add(
            node.holding::<P::Item>(self.step.holds())
                .losing(self.books.reason),
        )
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.books.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}

/// A step as upstream sees it during one poll. It has nothing to drop and its address never
/// escapes, so it dissolves into registers, and a flag that the step never sets disappears.
struct Feed<'a, S, R, A> {
    step: &'a mut S,
    books: &'a mut Books<R>,
    next: &'a mut A,
    skips_panics: bool,
    has_failed: bool,
}

impl<In, S: Step<In>, R: Receipt, A: Accept<S::Out, R>> Accept<In, R> for Feed<'_, S, R, A> {
    #[inline(always)]
    fn room(&self) -> usize {
        if self.has_failed {
            0
        } else {
            self.next.room().min(self.step.wants())
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: In, mut receipt: R) {
        let (step, books) = (&mut *self.step, &mut *self.books);
        let push = || books.stage.guard_item(|| step.push(item));
        let pushed = if self.skips_panics {
            books.stage.catch(push).ok()
        } else {
            Some(push())
        };
        let Some(verdict) = pushed else {
            return receipt.settle();
        };
        match verdict {
            Verdict::Emit(result) => {
                if step.holds() > 0 {
                    books.held = 0;
                    receipt.join(take(&mut books.receipt));
                }
                self.next.accept(result, receipt);
            }
            Verdict::Hold => {
                books.held += 1;
                books.receipt.join(receipt);
                assert!(
                    books.held <= step.holds(),
                    "a step held more than it stated"
                );
            }
            Verdict::Discard(_) | Verdict::Consumed => {
                books.discarded += 1;
                step.reason().dispose(receipt);
            }
            Verdict::Fail(cause) => {
                self.has_failed = true;
                books.stage.count(Reason::Failed, 1);
                books.ended = Some(Err(books.stage.error(cause)));
            }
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
            Verdict::Discard(item) => {
                (self.1)(item, self.0.reason());
                Verdict::Consumed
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

    #[inline(always)]
    fn reason(&self) -> Reason {
        self.0.reason()
    }

    fn flush(&mut self) -> Option<S::Out> {
        self.0.flush()
    }
}
