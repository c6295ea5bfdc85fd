//! Operators that work item by item, and the one adapter that makes them publishers.

use std::mem::take;
use std::task::Context;

use crate::{
    Accept, BoxError, Demand, Error, Name, Node, NodeId, Plan, Progress, Publisher, Reason,
    Receipt, Scope, Stage,
};

/// An operator that gives at most one item for each that it takes, and gives it at once.
///
/// [`Stepped`] does the rest: demand, receipts, the ledger, and naming the stage in an error or a
/// panic. Steps fuse with their neighbours, with no atomics, allocation or waking for each item.
pub trait Step<In> {
    /// What it emits.
    type Out;

    /// Takes one item. Called only while downstream has room for a result.
    fn push(&mut self, item: In) -> Verdict<In, Self::Out>;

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

    /// Called after each poll of its input, for work that is due once a burst and not once an item.
    #[inline(always)]
    fn end_burst(&mut self) {}

    /// States what it remembers of earlier items, for the plan.
    fn describe(&self, node: Node) -> Node {
        node
    }
}

/// What a [`Step`] made of an item.
#[derive(Debug)]
pub enum Verdict<In, Out> {
    /// Emit this in its place.
    Emit(Out),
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
    books: Books,
}

/// What is kept on a step's behalf.
#[derive(Debug)]
struct Books {
    stage: Stage,
    reason: Reason,
    /// Not yet in the graph's ledger.
    discarded: u64,
    failure: Option<Error>,
}

impl Drop for Books {
    fn drop(&mut self) {
        self.stage.count(self.reason, self.discarded);
    }
}

impl<P: Publisher, S: Step<P::Item>> Stepped<P, S> {
    /// Puts `step` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, step: S) -> Self {
        let books = Books {
            stage: Stage::new(name),
            reason: step.reason(),
            discarded: 0,
            failure: None,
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
        if self.books.discarded > 0 {
            let books = &mut self.books;
            books.stage.count(books.reason, take(&mut books.discarded));
        }
        self.step.end_burst();
        match progress {
            _ if has_failed => Progress::Done(self.books.failure.take().map_or(Ok(()), Err)),
            _ if self.step.wants() == 0 => Progress::Done(Ok(())),
            progress => progress,
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        let mut node = Node::of(&self.books.stage).after([input]);
        node.loses.extend(SKIPS_PANICS.then_some(Reason::Failed));
        plan.add(self.step.describe(node.losing(self.books.reason)))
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
struct Feed<'a, S, A> {
    step: &'a mut S,
    books: &'a mut Books,
    next: &'a mut A,
    skips_panics: bool,
    has_failed: bool,
}

impl<In, S: Step<In>, R: Receipt, A: Accept<S::Out, R>> Accept<In, R> for Feed<'_, S, A> {
    #[inline(always)]
    fn room(&self) -> usize {
        if self.has_failed || self.step.wants() == 0 {
            0
        } else {
            self.next.room().min(self.step.wants())
        }
    }

    #[inline(always)]
    fn reduces(&self) -> bool {
        self.next.reduces()
    }

    #[inline(always)]
    fn accept(&mut self, item: In, receipt: R) {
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
            Verdict::Emit(result) => self.next.accept(result, receipt),
            Verdict::Discard(_) | Verdict::Consumed => {
                books.discarded += 1;
                step.reason().dispose(receipt);
            }
            Verdict::Fail(cause) => {
                self.has_failed = true;
                books.stage.count(Reason::Failed, 1);
                books.failure = Some(books.stage.error(cause));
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
    fn wants(&self) -> usize {
        self.0.wants()
    }

    #[inline(always)]
    fn reason(&self) -> Reason {
        self.0.reason()
    }

    #[inline(always)]
    fn end_burst(&mut self) {
        self.0.end_burst();
    }

    fn describe(&self, node: Node) -> Node {
        self.0.describe(node)
    }
}
