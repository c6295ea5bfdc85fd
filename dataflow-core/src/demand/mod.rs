mod relay;

use std::ops::ControlFlow;
use std::task::Context;

use crate::{Progress, Publisher};

/// The receiving side of [`Publisher::poll_emit`].
pub trait Accept<T, R> {
    /// How many more items it wants now. Read afresh before each item.
    fn room(&self) -> usize;

    /// Takes one item. Called only while `room` is above zero.
    fn accept(&mut self, item: T, receipt: R);

    /// Whether items end in a running total, such as a fold. It is only a hint, by which
    /// [`Demand::emit_each`] picks the faster of two loops.
    #[inline(always)]
    fn reduces(&self) -> bool {
        false
    }
}

impl<T, R, A: Accept<T, R>> Accept<T, R> for &mut A {
    #[inline(always)]
    fn room(&self) -> usize {
        (**self).room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        (**self).accept(item, receipt);
    }

    #[inline(always)]
    fn reduces(&self) -> bool {
        (**self).reduces()
    }
}

/// What a publisher may emit during one poll.
///
/// Two things limit it. *Room* is what downstream has asked for. The *budget* is how many items
/// the task handles before it looks at the clock; it is charged where an item enters a fused run,
/// so even a filter that passes nothing uses it up. A task that has spent its budget polls again
/// by itself, whatever [`Progress`] it was given.
#[derive(Debug)]
pub struct Demand<S> {
    pub(crate) sink: S,
    pub(crate) budget: Budget,
}

/// An operator that holds items has a budget for each side, or emitting would starve its intake.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    emit: usize,
    pull: usize,
}

impl Budget {
    #[inline(always)]
    fn of(items: usize) -> Self {
        Self {
            emit: items,
            pull: items,
        }
    }

    /// What is left on the side that has spent more.
    #[inline(always)]
    pub(crate) fn left(self) -> usize {
        self.emit.min(self.pull)
    }
}

/// The right to emit exactly one item.
#[derive(Debug)]
#[must_use = "a permit emits nothing until it is spent"]
pub struct Permit<'a, S>(&'a mut Demand<S>);

impl<S> Demand<S> {
    /// Demand from `sink`, for polling a publisher by hand.
    #[inline(always)]
    pub fn new(sink: S, budget: usize) -> Self {
        Self::within(sink, Budget::of(budget))
    }

    #[inline(always)]
    pub(crate) fn within(sink: S, budget: Budget) -> Self {
        Self { sink, budget }
    }

    /// A permit, if there is both room and budget. Take it before making the item.
    #[inline(always)]
    pub fn permit<T, R>(&mut self) -> Option<Permit<'_, S>>
    where
        S: Accept<T, R>,
    {
        (self.budget.emit > 0 && self.sink.room() > 0).then_some(Permit(self))
    }

    /// Emits what `next` gives, which is called only with a permit in hand. It ends with the permits,
    /// or with the `Break` of `next`.
    #[inline(always)]
    pub fn emit_each<T, R, B>(
        &mut self,
        mut next: impl FnMut() -> ControlFlow<B, (T, R)>,
    ) -> ControlFlow<B>
    where
        S: Accept<T, R>,
    {
        if !self.sink.reduces() {
            while let Some(permit) = self.permit() {
                let (item, receipt) = next()?;
                permit.emit(item, receipt);
            }
            return ControlFlow::Continue(());
        }
        let Some(mut permit) = self.permit() else {
            return ControlFlow::Continue(());
        };
        // Both ways out come after the item, or the optimiser would not vectorise the total.
        let (mut item, mut receipt) = next()?;
        while let Some(renewed) = permit.emit_and_renew(item, receipt) {
            permit = renewed;
            (item, receipt) = next()?;
        }
        ControlFlow::Continue(())
    }

    /// How many items downstream wants, whatever the budget.
    #[inline(always)]
    pub fn room<T, R>(&self) -> usize
    where
        S: Accept<T, R>,
    {
        self.sink.room()
    }

    /// How many more permits it gives during this poll, whatever the room.
    #[inline(always)]
    pub fn budget(&self) -> usize {
        self.budget.emit
    }

    /// Whether the poll was cut short by the budget, and so has to be repeated.
    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.budget.left() == 0
    }

    /// Runs `poll` with a budget of at most `items`, and gives how much of it was spent. A merge
    /// uses it to give each input a turn. If the turn was used up, the input has to be polled
    /// again before the task sleeps.
    #[inline(always)]
    pub fn at_most<O>(&mut self, items: usize, poll: impl FnOnce(&mut Self) -> O) -> (O, usize) {
        let lent = items.min(self.budget.emit);
        let kept = std::mem::replace(&mut self.budget.emit, lent) - lent;
        let polled = poll(self);
        let spent = lent - self.budget.emit;
        self.budget.emit += kept;
        (polled, spent)
    }

    /// Polls `input` into an operator's own storage, on this demand's budget.
    #[inline(always)]
    pub fn pull<P: Publisher>(
        &mut self,
        input: &mut P,
        cx: &mut Context<'_>,
        into: impl Accept<P::Item, P::Receipt>,
    ) -> Progress {
        let mut demand = Demand::new(into, self.budget.pull);
        let progress = input.poll_emit(cx, &mut demand);
        self.budget.pull = demand.budget.left();
        progress
    }

    /// The [`Progress`] of an operator that has emitted all that it can, and has not ended.
    #[inline(always)]
    pub fn paused<T, R>(&mut self) -> Progress
    where
        S: Accept<T, R>,
    {
        match self.permit() {
            Some(_) => Progress::Pending,
            None => Progress::Full,
        }
    }
}

impl<S> Permit<'_, S> {
    /// Spends the permit on `item`.
    #[inline(always)]
    pub fn emit<T, R>(self, item: T, receipt: R)
    where
        S: Accept<T, R>,
    {
        self.0.budget.emit -= 1;
        self.0.sink.accept(item, receipt);
    }

    /// Like [`emit`](Self::emit), and gives the next permit if there is one.
    #[inline(always)]
    pub fn emit_and_renew<T, R>(self, item: T, receipt: R) -> Option<Self>
    where
        S: Accept<T, R>,
    {
        Permit(&mut *self.0).emit(item, receipt);
        self.0.permit()
    }

    /// How many items downstream wants, this one included.
    #[inline(always)]
    pub fn room<T, R>(&self) -> usize
    where
        S: Accept<T, R>,
    {
        self.0.room()
    }
}
