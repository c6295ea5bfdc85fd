use std::task::Context;

use dataflow_core::{
    Accept, Capacity, Demand, Node, NodeId, Outcome, Plan, Progress, Publisher, Reason, Receipt,
    Scope, Signals, Stage,
};

use super::holdings::Holdings;
use super::inners::{Inners, Joined};
use super::nesting::Nests;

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
pub struct FlatMapStreams<P: Publisher, Q, F> {
    /// Not an `Input`, which does not tell whether it has an item waiting.
    input: Result<P, Outcome>,
    f: F,
    limit: usize,
    at_limit: AtLimit,
    /// Items of this poll that have no stream yet.
    arrived: Vec<(P::Item, P::Receipt)>,
    inners: Inners<Q, P::Receipt>,
    held: Holdings,
    scope: Scope,
    signals: Signals,
}

impl<P, Q, F> FlatMapStreams<P, Q, F>
where
    P: Publisher,
    Q: Publisher<Receipt: Nests<P::Receipt>>,
    F: FnMut(P::Item) -> Q,
{
    pub(super) fn new(
        name: &'static str,
        input: P,
        limit: Capacity,
        at_limit: AtLimit,
        f: F,
    ) -> Self {
        Self {
            input: Ok(input),
            f,
            limit: limit.get(),
            at_limit,
            arrived: Vec::new(),
            inners: Inners::new(limit.get()),
            held: Holdings::new(name),
            scope: Scope::default(),
            signals: Signals::default(),
        }
    }

    /// Takes items, and starts a stream for each that is not replaced at once. Says whether demand
    /// is all that keeps it from taking more.
    fn take_items<S>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        has_demand: bool,
    ) -> bool {
        let Ok(input) = &mut self.input else {
            return false;
        };
        let before = self.held.items;
        let mut intake = Intake {
            arrived: &mut self.arrived,
            held: &mut self.held.items,
            limit: if has_demand { self.limit } else { before },
            at_limit: self.at_limit,
            superseded: 0,
        };
        let progress = out.pull(input, cx, &mut intake);
        let superseded = intake.superseded;
        let lacks_demand = !has_demand && progress == Progress::Full;
        if let Progress::Done(outcome) = progress {
            self.input = Err(outcome);
        }
        if superseded > 0 {
            self.held.stage.count(Reason::Superseded, superseded);
            self.inners.supersede();
        }
        for (item, receipt) in self.arrived.drain(..) {
            let stream = self.held.guard(|| {
                let mut stream = (self.f)(item);
                stream.start(&mut self.scope.clone());
                stream
            });
            self.inners.insert(stream, receipt);
        }
        lacks_demand
    }
}

impl<P, Q, F> Publisher for FlatMapStreams<P, Q, F>
where
    P: Publisher,
    Q: Publisher<Receipt: Nests<P::Receipt>>,
    F: FnMut(P::Item) -> Q,
{
    type Item = Q::Item;
    type Receipt = Joined<Q, P::Receipt>;

    #[inline]
    fn poll_emit<S: Accept<Q::Item, Self::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        self.inners.collect_woken();
        let lacks_demand = loop {
            let lacks_demand = self.take_items(cx, out, out.room() > 0);
            let running = self.held.items;
            if let Err(error) = self.inners.serve(cx, out, &mut self.held) {
                return Progress::Done(Err(error));
            }
            if self.held.items == running || out.is_spent() {
                break lacks_demand;
            }
        };
        self.inners.listen(cx.waker());

        match &self.input {
            Err(outcome) if self.held.items == 0 => return Progress::Done(outcome.clone()),
            // The last stream of a switch is often endless, and no item is left to replace it.
            Err(Err(error)) if self.at_limit == AtLimit::Switch => {
                return Progress::Done(Err(error.clone()));
            }
            Err(Err(error)) => self.signals.fail(error),
            _ => {}
        }
        if self.inners.has_ready() || lacks_demand {
            Progress::Full
        } else {
            Progress::Pending
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let mut node = Node::of(&self.held.stage)
            .after(self.input.iter().map(|input| input.describe(plan)))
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
        self.input.iter_mut().for_each(|input| input.start(scope));
        self.held.stage.start(scope);
        self.scope = scope.for_inner_streams();
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.held.stage
    }
}

/// The operator as upstream sees it during one poll.
struct Intake<'a, T, R> {
    arrived: &'a mut Vec<(T, R)>,
    held: &'a mut usize,
    limit: usize,
    at_limit: AtLimit,
    superseded: u64,
}

impl<T, R: Receipt> Accept<T, R> for Intake<'_, T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        match self.at_limit {
            AtLimit::Wait => self.limit - *self.held,
            AtLimit::Switch => usize::MAX,
        }
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        if self.at_limit == AtLimit::Switch && *self.held > 0 {
            self.superseded += 1;
            if let Some((older, receipt)) = self.arrived.pop() {
                drop(older);
                Reason::Superseded.dispose(receipt);
            }
        } else {
            *self.held += 1;
        }
        self.arrived.push((item, receipt));
    }
}
