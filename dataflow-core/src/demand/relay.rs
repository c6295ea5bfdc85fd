//! Polling an input against the demand of downstream, with nothing held in between.

use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::task::Context;

use super::{Accept, Demand, Permit};
use crate::{Progress, Publisher};

impl<S> Demand<S> {
    /// Polls `input` against this very demand, and gives `each` every item with a permit for its
    /// result. Nothing waits in between, and nothing is taken that downstream has no room for.
    ///
    /// After `Break`, `input` finds no more room during this poll. All that `input` does is charged
    /// to the budget for emitting, so it neither starves an input that is [pulled](Self::pull) nor
    /// is starved by one.
    #[inline(always)]
    pub fn relay<P: Publisher, U, R>(
        &mut self,
        input: &mut P,
        cx: &mut Context<'_>,
        each: impl FnMut(P::Item, P::Receipt, Permit<'_, &mut S>) -> ControlFlow<()>,
    ) -> Progress
    where
        S: Accept<U, R>,
    {
        let relay = Relay {
            next: Demand::within(&mut self.sink, self.budget),
            each,
            is_open: true,
            results: PhantomData,
        };
        let mut demand = Demand::new(relay, self.budget.emit);
        let progress = input.poll_emit(cx, &mut demand);
        self.budget.emit = demand.budget.left().min(demand.sink.next.budget.emit);
        progress
    }

    /// Like [`relay`](Self::relay), for an operator that passes every item on as it is. `each` is
    /// called once for each, and gives its receipt.
    #[inline(always)]
    pub fn pass<P: Publisher, R>(
        &mut self,
        input: &mut P,
        cx: &mut Context<'_>,
        each: impl FnMut(P::Receipt) -> R,
    ) -> Progress
    where
        S: Accept<P::Item, R>,
    {
        let mut demand = Demand::new(Pass(&mut self.sink, each), self.budget.emit);
        let progress = input.poll_emit(cx, &mut demand);
        self.budget.emit = demand.budget.left();
        progress
    }
}

/// Downstream as the input of [`Demand::relay`] sees it.
struct Relay<S, F, U, R> {
    next: Demand<S>,
    each: F,
    is_open: bool,
    results: PhantomData<fn(U, R)>,
}

impl<T, Q, U, R, S, F> Accept<T, Q> for Relay<S, F, U, R>
where
    S: Accept<U, R>,
    F: FnMut(T, Q, Permit<'_, S>) -> ControlFlow<()>,
{
    #[inline(always)]
    fn room(&self) -> usize {
        if self.is_open { self.next.room() } else { 0 }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: Q) {
        // The input spent a permit on this item, even if earlier ones had several results.
        self.next.budget.emit = self.next.budget.emit.max(1);
        self.is_open = (self.each)(item, receipt, Permit(&mut self.next)).is_continue();
    }
}

/// Downstream as the input of [`Demand::pass`] sees it.
struct Pass<S, F>(S, F);

impl<T, Q, R, S: Accept<T, R>, F: FnMut(Q) -> R> Accept<T, Q> for Pass<S, F> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.0.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: Q) {
        self.0.accept(item, (self.1)(receipt));
    }

    #[inline(always)]
    fn reduces(&self) -> bool {
        self.0.reduces()
    }
}
