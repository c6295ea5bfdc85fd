//! The intake of an operator that cannot hand its demand straight to its input.

use std::collections::VecDeque;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Error, Input, Node, Outcome, Plan, Progress, Publisher, Scope, Signals,
};

/// The most items taken from an input at once: enough to cross an edge's lock in bulk.
pub(crate) const BURST: usize = 32;

/// An input, and one burst of its items. It takes no more than downstream has asked for.
pub(crate) struct Inbox<P: Publisher> {
    input: Input<P>,
    items: VecDeque<(P::Item, P::Receipt)>,
    burst: usize,
    signals: Signals,
}

impl<P: Publisher> Inbox<P> {
    pub(crate) fn new(input: P, burst: usize) -> Self {
        Self {
            input: Input::new(input),
            items: VecDeque::new(),
            burst,
            signals: Signals::default(),
        }
    }

    /// Polls the input, with room only if the last burst has gone. Says whether there is now both
    /// an item and a permit.
    #[inline]
    pub(crate) fn fill<U, R, S: Accept<U, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> bool {
        let permits = out.room().min(out.budget());
        let intake = Intake {
            room: if self.is_empty() {
                permits.min(self.burst)
            } else {
                0
            },
            items: &mut self.items,
        };
        self.input.pull(cx, out, intake);
        if let Some(error) = self.failure()
            && !self.is_empty()
        {
            self.signals.fail(error);
        }
        permits > 0 && !self.is_empty()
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

    /// Where an operator that ends with this input stands.
    #[inline]
    pub(crate) fn progress<U, R, S: Accept<U, R>>(&self, out: &mut Demand<S>) -> Progress {
        self.outcome()
            .map_or_else(|| paused(out), |outcome| Progress::Done(outcome.clone()))
    }

    /// Adds the input to `plan`, and it and the burst to `node`.
    pub(crate) fn describe(&self, plan: &mut Plan, node: Node) -> Node {
        node.after(self.input.describe(plan))
            .holding::<P::Item>(self.burst)
    }

    pub(crate) fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.signals = scope.signals();
        if scope.is_conflated() {
            self.burst = 1;
        }
    }
}

/// Why an operator that has not ended has stopped emitting.
#[inline]
pub(crate) fn paused<U, R, S: Accept<U, R>>(out: &mut Demand<S>) -> Progress {
    match out.permit() {
        Some(_) => Progress::Pending,
        None => Progress::Full,
    }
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

/// For polling an input whose turn has not come, so that its timers and its errors go on.
pub(super) struct NoRoom;

impl<T, R> Accept<T, R> for NoRoom {
    #[inline(always)]
    fn room(&self) -> usize {
        0
    }

    fn accept(&mut self, _: T, _: R) {
        unreachable!("it gives no permit");
    }
}
