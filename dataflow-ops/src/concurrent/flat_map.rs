use std::marker::PhantomData;
use std::task::Context;

use dataflow_core::{
    Accept, Capacity, Demand, Input, Nests, Node, NodeId, Outcome, Plan, Progress, Publisher,
    Reason, Receipt, Scope, Stage,
};

use super::inners::{Inners, Lone};
use crate::transform::Books;

type Joined<Q, R> = <<Q as Publisher>::Receipt as Nests<R>>::Joined;

/// What an item does that finds the limit of inner streams reached.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AtLimit {
    /// It stays upstream.
    Wait,
    /// It replaces them.
    Switch,
}

/// See [`concat_map`](super::ConcurrentExt::concat_map),
/// [`flat_map_merge`](super::ConcurrentExt::flat_map_merge) and
/// [`switch_map`](super::ConcurrentExt::switch_map).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct FlatMapStreams<P: Publisher, Q, F, I = Lone<Q, <P as Publisher>::Receipt>> {
    input: Input<P>,
    f: F,
    limit: usize,
    at_limit: AtLimit,
    /// Items of this poll that have no stream yet.
    arrived: Vec<(P::Item, P::Receipt)>,
    /// Each with the receipt of the item that it came of.
    inners: I,
    streams: PhantomData<fn() -> Q>,
    books: Books,
    scope: Scope,
}

impl<P, Q, F, I> FlatMapStreams<P, Q, F, I>
where
    P: Publisher,
    Q: Publisher<Receipt: Nests<P::Receipt>>,
    F: FnMut(P::Item) -> Q,
    I: Inners<Q, P::Receipt>,
{
    pub(super) fn new(
        name: &'static str,
        input: P,
        limit: Capacity,
        at_limit: AtLimit,
        f: F,
    ) -> Self {
        Self {
            input: Input::new(input),
            f,
            limit: limit.get(),
            at_limit,
            arrived: Vec::new(),
            inners: I::default(),
            streams: PhantomData,
            books: Books::new(name),
            scope: Scope::default(),
        }
    }

    /// Takes items, and starts a stream for each that is not replaced at once. Says whether demand
    /// is all that keeps it from taking more.
    #[inline(always)]
    fn take_items<S>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        has_demand: bool,
    ) -> bool {
        let before = self.books.held;
        let intake = Intake {
            arrived: &mut self.arrived,
            books: &mut self.books,
            limit: if has_demand { self.limit } else { before },
            at_limit: self.at_limit,
        };
        let progress = self.input.pull(cx, out, intake);
        if self.at_limit == AtLimit::Switch
            && !self.arrived.is_empty()
            && let Some(superseded) = self.inners.cancel_one()
        {
            superseded.settle();
        }
        for (item, receipt) in self.arrived.drain(..) {
            self.books.guard(|| {
                let stream = self.inners.insert((self.f)(item), receipt);
                self.scope.start_afresh(stream);
            });
        }
        !has_demand && progress == Progress::Full
    }

    #[inline(always)]
    fn serve<S: Accept<Q::Item, Joined<Q, P::Receipt>>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Outcome {
        while let Some((receipt, outcome)) = self.inners.serve(cx, out, Nests::within) {
            self.books.held -= 1;
            outcome.inspect_err(|_| self.books.discard(Reason::Failed))?;
            receipt.settle();
        }
        Ok(())
    }
}

impl<P, Q, F, I> Publisher for FlatMapStreams<P, Q, F, I>
where
    P: Publisher,
    Q: Publisher<Receipt: Nests<P::Receipt>>,
    F: FnMut(P::Item) -> Q,
    I: Inners<Q, P::Receipt>,
{
    type Item = Q::Item;
    type Receipt = Joined<Q, P::Receipt>;

    #[inline]
    fn poll_emit<S: Accept<Q::Item, Self::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.inners.begin_round();
        let lacks_demand = loop {
            let lacks_demand = self.take_items(cx, out, out.room() > 0);
            let running = self.books.held;
            if let Err(error) = self.serve(cx, out) {
                return Progress::Done(Err(error));
            }
            if self.books.held == running || out.is_spent() {
                break lacks_demand;
            }
        };
        self.inners.listen(cx.waker(), out.is_spent());
        self.books.post();

        // The last stream of a switch is often endless, and no item is left to replace it.
        let is_cut_off =
            self.at_limit == AtLimit::Switch && matches!(self.input.outcome(), Some(Err(_)));
        let paused = if self.inners.has_ready() || lacks_demand {
            Progress::Full
        } else {
            Progress::Pending
        };
        self.input
            .conclude(self.books.held > 0 && !is_cut_off, paused)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let mut node = Node::of(&self.books.stage)
            .after(self.input.describe(plan))
            .holding::<Q>(self.limit)
            .with_inner_streams();
        if self.limit > 1 {
            node = node.reordering();
        }
        if self.at_limit == AtLimit::Switch {
            node = node.losing(Reason::Superseded);
        }
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.books.stage.start(scope);
        self.scope = scope.for_inner_streams();
        if self.at_limit == AtLimit::Switch {
            // Its streams are made to be cut short, and the last is often endless.
            self.scope.heed(scope.signals());
        }
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.books.stage
    }
}

/// The operator as upstream sees it during one poll.
struct Intake<'a, T, R> {
    arrived: &'a mut Vec<(T, R)>,
    books: &'a mut Books,
    limit: usize,
    at_limit: AtLimit,
}

impl<T, R: Receipt> Accept<T, R> for Intake<'_, T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        match self.at_limit {
            AtLimit::Wait => self.limit - self.books.held,
            AtLimit::Switch => usize::MAX,
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        if self.at_limit == AtLimit::Switch && self.books.held > 0 {
            self.books.discard(Reason::Superseded);
            if let Some((older, receipt)) = self.arrived.pop() {
                drop(older);
                Reason::Superseded.dispose(receipt);
            }
        } else {
            self.books.held += 1;
        }
        self.arrived.push((item, receipt));
    }
}
