//! Operators that keep items between polls, and the one adapter that makes them publishers.

use std::task::Context;

use dataflow_core::{
    Accept, Demand, Error, Input, Name, Node, NodeId, Outcome, Plan, Progress, Publisher, Reason,
    Receipt, Scope, Stage,
};

use super::{Books, Hook};

/// An operator that emits at a time of its own choosing, which a [`Step`](crate::Step) cannot.
///
/// [`Holding`] does the rest: demand, the budget, discards, the order of errors, and naming the
/// stage in a panic. The receipts of what it keeps, of type `R`, are the holder's own job.
pub trait Holder<In, R> {
    /// What it emits.
    type Out;

    /// How many more items it takes, given whether downstream wants any.
    fn room(&self, has_demand: bool) -> usize;

    /// Takes one item.
    fn put(&mut self, item: In, receipt: R, stage: &Stage) -> Put<In, R>;

    /// Polls its timers and futures after each burst, even an empty one. An error ends the stream
    /// at once.
    fn refresh(&mut self, cx: &mut Context<'_>, burst: Burst, stage: &Stage) -> Outcome;

    /// Whether it has a result. Once its input has ended, it must get there for all that it holds.
    fn is_ready(&self) -> bool;

    /// Gives its next result. Called only while it is ready.
    fn take(&mut self) -> (Self::Out, R);

    /// The items of its input that it has not finished with.
    fn held(&self) -> usize;

    /// States what it can hold and lose.
    fn describe(&self, node: Node) -> Node;

    /// Called once, after its input has started.
    fn start(&mut self, _is_conflated: bool) {}

    /// Gives up the held items that still exist, for a discard hook, when it is cancelled.
    fn abandon(&mut self) -> impl Iterator<Item = In> {
        std::iter::empty()
    }
}

/// What a [`Holder`] made of an item.
#[derive(Debug)]
pub enum Put<In, R> {
    /// It is held.
    Kept,
    /// This item is given up: the new one, or one that it replaces.
    Discard(In, R, Reason),
    /// The input is cancelled, and this error follows what is held.
    Fail(Error),
}

/// What came of polling an operator's input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Burst {
    /// Whether any item came.
    pub had_items: bool,
    /// Whether the task's budget ran out, so that more items may be ready.
    pub was_cut_short: bool,
    /// Whether downstream wants an item, and the input stopped for lack of room.
    pub is_waited_on: bool,
    /// Whether the input has ended, with an error or without.
    pub is_last: bool,
}

/// A publisher followed by a [`Holder`].
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Holding<P: Publisher, H: Holder<P::Item, P::Receipt>> {
    input: Input<P>,
    holder: H,
    hook: Option<Hook<P::Item>>,
    books: Books,
}

impl<P: Publisher, H: Holder<P::Item, P::Receipt>> Holding<P, H> {
    /// Puts `holder` after `input`, as the stage called `name`.
    pub fn new(name: impl Into<Name>, input: P, holder: H) -> Self {
        Self {
            input: Input::new(input),
            holder,
            hook: None,
            books: Books::new(name),
        }
    }

    /// Gives `hook` each item that this stage discards, or holds when it is cancelled, unless that
    /// has been folded into something else.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let (report, skipped) = std::sync::mpsc::sync_channel(8);
    /// let sampled = from_iter(1..=3).sample(Duration::from_secs(60));
    /// sampled.on_discard(move |n, _| report.send(n).unwrap()).count().await?;
    /// assert_eq!(Vec::from_iter(skipped), [1, 2]);
    /// # Ok(()) }
    /// ```
    pub fn on_discard(mut self, hook: impl FnMut(P::Item, Reason) + Send + 'static) -> Self {
        self.hook = Some(Box::new(hook));
        self
    }

    /// Polls the input and then the holder, and says whether the input stopped for lack of room.
    #[inline]
    fn fill<S>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        has_demand: bool,
    ) -> Result<bool, Error> {
        let mut intake = Intake {
            holder: &mut self.holder,
            hook: &mut self.hook,
            books: &mut self.books,
            has_demand,
            had_items: false,
            failure: None,
        };
        let is_held_back = matches!(self.input.pull(cx, out, &mut intake), Progress::Full);
        if let Some(error) = intake.failure {
            self.input.end(Err(error));
        }
        let burst = Burst {
            had_items: intake.had_items,
            was_cut_short: out.is_spent(),
            is_waited_on: is_held_back && has_demand,
            is_last: self.input.outcome().is_some(),
        };
        let stage = &self.books.stage;
        stage.guard(|| self.holder.refresh(cx, burst, stage))?;
        Ok(is_held_back)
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
        // Each round but the last emits an item or opens the holder, so the budget bounds them.
        let paused = 'rounds: loop {
            let has_demand = out.room() > 0;
            let was_shut = self.holder.room(has_demand) == 0;
            match self.fill(cx, out, has_demand) {
                Err(error) => return Progress::Done(Err(error)),
                Ok(_) if self.holder.is_ready() => {}
                Ok(true) if was_shut && self.holder.room(has_demand) > 0 => {}
                Ok(true) if !has_demand => break Progress::Full,
                Ok(_) => break Progress::Pending,
            }
            while self.holder.is_ready() {
                let Some(permit) = out.permit() else {
                    break 'rounds Progress::Full;
                };
                let (result, receipt) = self.books.stage.guard(|| self.holder.take());
                permit.emit(result, receipt);
            }
        };
        self.books.post();
        self.input.conclude(self.holder.held() > 0, paused)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.books.stage).after(self.input.describe(plan));
        plan.add(self.holder.describe(node))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.books.stage.start(scope);
        self.holder.start(self.input.is_conflated());
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}

impl<P: Publisher, H: Holder<P::Item, P::Receipt>> Drop for Holding<P, H> {
    fn drop(&mut self) {
        self.books.held = self.holder.held();
        if let Some(hook) = &mut self.hook {
            let items = self.holder.abandon();
            items.for_each(|item| hook(item, Reason::Cancelled));
        }
    }
}

/// A holder as its input sees it during one burst.
struct Intake<'a, T, H> {
    holder: &'a mut H,
    hook: &'a mut Option<Hook<T>>,
    books: &'a mut Books,
    has_demand: bool,
    had_items: bool,
    failure: Option<Error>,
}

impl<T, R: Receipt, H: Holder<T, R>> Accept<T, R> for Intake<'_, T, H> {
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
        let stage = &self.books.stage;
        match stage.guard_item(|| self.holder.put(item, receipt, stage)) {
            Put::Kept => {}
            Put::Discard(item, receipt, reason) => {
                self.books.give_up(item, receipt, reason, self.hook);
            }
            Put::Fail(error) => {
                self.books.discard(Reason::Failed);
                self.failure = Some(error);
            }
        }
    }
}
