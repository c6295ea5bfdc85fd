use std::ops::ControlFlow;
use std::task::Context;

use crate::{Accept, Demand, NodeId, Outcome, Permit, Plan, Progress, Publisher, Scope, Signals};

/// The upstream of an operator that can outlive it, because it holds items or has other inputs.
///
/// It drops the publisher as soon as that ends, which cancels whatever still feeds it. Each way of
/// polling it may be repeated after that, and gives the same outcome again.
#[derive(Debug)]
pub struct Input<P> {
    publisher: Result<P, Outcome>,
    signals: Signals,
    is_conflated: bool,
}

impl<P: Publisher> Input<P> {
    /// Wraps `publisher`.
    pub fn new(publisher: P) -> Self {
        Self {
            publisher: Ok(publisher),
            signals: Signals::default(),
            is_conflated: false,
        }
    }

    /// [`Publisher::poll_emit`]: its items go straight downstream.
    #[inline]
    pub fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.poll_with(|publisher| publisher.poll_emit(cx, out))
    }

    /// [`Demand::relay`]: its items go downstream through `each`.
    #[inline]
    pub fn relay<U, R, S: Accept<U, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        each: impl FnMut(P::Item, P::Receipt, Permit<'_, &mut S>) -> ControlFlow<()>,
    ) -> Progress {
        self.poll_with(|publisher| out.relay(publisher, cx, each))
    }

    /// [`Demand::pull`]: its items go `into` the operator's own storage.
    #[inline(always)]
    pub fn pull<S>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        into: impl Accept<P::Item, P::Receipt>,
    ) -> Progress {
        // Downstream stays out of a call that may not be inlined, and so stays in registers.
        let mut lent = Demand::within((), out.budget);
        let progress = self.poll_with(|publisher| lent.pull(publisher, cx, into));
        out.budget = lent.budget;
        progress
    }

    /// Polls it at zero demand, so that its timers, its work in flight and its end go on.
    #[inline]
    pub fn attend<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) -> Progress {
        self.pull(cx, out, NoRoom)
    }

    #[inline(always)]
    fn poll_with(&mut self, poll: impl FnOnce(&mut P) -> Progress) -> Progress {
        let progress = match &mut self.publisher {
            Ok(publisher) => poll(publisher),
            Err(outcome) => return Progress::Done(outcome.clone()),
        };
        if let Progress::Done(outcome) = &progress {
            self.end(outcome.clone());
        }
        progress
    }

    /// Cancels the publisher, as if it had ended with `outcome`.
    pub fn end(&mut self, outcome: Outcome) {
        self.publisher = Err(outcome);
    }

    /// How it ended, once it has.
    #[inline]
    pub fn outcome(&self) -> Option<&Outcome> {
        self.publisher.as_ref().err()
    }

    /// Ends a poll of an operator that ends with this input, once it no longer `holds_items`.
    /// Until then it gives `paused`, and [reports](Self::report_failure) an error.
    #[inline]
    pub fn conclude(&self, holds_items: bool, paused: Progress) -> Progress {
        match self.outcome() {
            Some(outcome) if !holds_items => Progress::Done(outcome.clone()),
            _ => {
                self.report_failure();
                paused
            }
        }
    }

    /// Tells the graph if it has failed. An operator that keeps the error behind items does so, or
    /// a stalled sink could hide it.
    #[inline]
    pub fn report_failure(&self) {
        if let Some(Err(error)) = self.outcome() {
            self.signals.fail(error);
        }
    }

    /// [`Scope::is_conflated`] for this input alone, once it has started.
    #[inline]
    pub fn is_conflated(&self) -> bool {
        self.is_conflated
    }

    /// [`Publisher::describe`], unless it has ended.
    pub fn describe(&self, plan: &mut Plan) -> Option<NodeId> {
        Some(self.publisher.as_ref().ok()?.describe(plan))
    }

    /// [`Publisher::start`], unless it has ended.
    pub fn start(&mut self, scope: &mut Scope) {
        if let Ok(publisher) = &mut self.publisher {
            self.is_conflated = scope.conflates(|scope| publisher.start(scope));
        }
        self.signals = scope.signals();
    }
}

struct NoRoom;

impl<T, R> Accept<T, R> for NoRoom {
    #[inline(always)]
    fn room(&self) -> usize {
        0
    }

    fn accept(&mut self, _: T, _: R) {
        unreachable!("it gives no permit");
    }
}
