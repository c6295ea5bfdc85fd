//! The intake of an operator that has to see an item before it knows where or when that can go.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{Accept, Demand, Error, Input, Node, Outcome, Permit, Plan, Publisher, Scope};

/// The most items taken from an input at once: enough to cross an edge's lock in bulk.
pub(crate) const BURST: usize = 32;

/// An input, and one burst of its items. It takes no more than downstream has asked for, and
/// behind a conflating edge one at a time.
pub(crate) struct Inbox<P: Publisher> {
    input: Input<P>,
    items: VecDeque<(P::Item, P::Receipt)>,
}

impl<P: Publisher> Inbox<P> {
    pub(crate) fn new(input: P) -> Self {
        Self {
            input: Input::new(input),
            items: VecDeque::new(),
        }
    }

    /// Polls the input, with room only if the last burst has gone. Says whether there is now both
    /// an item and a permit.
    #[inline(always)]
    pub(crate) fn fill<U, R, S: Accept<U, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> bool {
        self.fill_if(true, cx, out)
    }

    /// Like [`fill`](Self::fill), with no room unless items are `wanted`.
    #[inline(always)]
    pub(crate) fn fill_if<U, R, S: Accept<U, R>>(
        &mut self,
        wanted: bool,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> bool {
        let permits = out.room().min(out.budget());
        let intake = Intake {
            room: if wanted && self.is_empty() {
                permits.min(burst(self.is_conflated()))
            } else {
                0
            },
            items: &mut self.items,
        };
        let _ = self.input.pull(cx, out, intake);
        if !self.is_empty() {
            self.input.report_failure();
        }
        permits > 0 && !self.is_empty()
    }

    /// Lets items skip an empty inbox. See [`Input::relay`].
    #[inline(always)]
    pub(crate) fn relay<U, R, S: Accept<U, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        each: impl FnMut(P::Item, P::Receipt, Permit<'_, &mut S>) -> ControlFlow<()>,
    ) {
        debug_assert!(self.is_empty());
        let _ = self.input.relay(cx, out, each);
    }

    #[inline]
    pub(crate) fn is_conflated(&self) -> bool {
        self.input.is_conflated()
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<&P::Item> {
        self.items.front().map(|(item, _)| item)
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<(P::Item, P::Receipt)> {
        self.items.pop_front()
    }

    /// Undoes the last [`pop`](Self::pop).
    pub(crate) fn put_back(&mut self, entry: (P::Item, P::Receipt)) {
        self.items.push_front(entry);
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn held(&self) -> u64 {
        self.items.len() as u64
    }

    /// The input's error, even while items are ahead of it.
    #[inline]
    pub(crate) fn failure(&self) -> Option<&Error> {
        self.input.outcome()?.as_ref().err()
    }

    /// How the input ended, once its last item has left.
    #[inline]
    pub(crate) fn outcome(&self) -> Option<&Outcome> {
        self.input.outcome().filter(|_| self.is_empty())
    }

    /// See [`Input::report_failure`].
    pub(crate) fn report_failure(&self) {
        self.input.report_failure();
    }

    /// Adds the input to `plan`, and it and the burst to `node`.
    pub(crate) fn describe(&self, plan: &mut Plan, node: Node) -> Node {
        let input = self.input.describe(plan);
        let is_conflated = input.is_some_and(|input| plan.is_conflated(input));
        node.after(input).holding::<P::Item>(burst(is_conflated))
    }

    pub(crate) fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
    }
}

#[inline]
fn burst(is_conflated: bool) -> usize {
    if is_conflated { 1 } else { BURST }
}

struct Intake<'a, T, R> {
    room: usize,
    items: &'a mut VecDeque<(T, R)>,
}

impl<T, R> Accept<T, R> for Intake<'_, T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.room
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.room -= 1;
        self.items.push_back((item, receipt));
    }
}
