//! The adapter for operators that give any number of results for an item, and more when a wait ends.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::task::Context;
use std::time::Duration;

use dataflow_core::{
    Accept, Demand, Error, ErrorKind, Input, Node, NodeId, Permit, Plan, Progress, Publisher,
    Reason, Scope, Stage,
};
use tokio::time::Instant;

use super::patience::Patience;
use super::table::TooManyKeys;
use crate::transform::Books;

pub trait Machine<T, R> {
    type Out;

    /// Takes one item, and only while `results` has none that are waiting for demand.
    fn push(
        &mut self,
        item: (T, R),
        now: Instant,
        results: &mut Results<Self::Out, R>,
    ) -> Result<(), TooManyKeys>;

    /// When the longest of its waits began.
    fn oldest(&self) -> Option<Instant>;

    /// Gives up what that wait is for, with at least one result.
    fn give_up(&mut self, has_ended: bool, results: &mut Results<Self::Out, R>);

    /// The items of its input that it has.
    fn held(&self) -> usize;

    /// Whether `result` stands for an item of its input.
    fn is_item(result: &Self::Out) -> bool;

    fn describe(&self, node: Node, patience: Duration) -> Node;
}

/// What a machine has emitted and discarded.
pub struct Results<U, R> {
    ready: VecDeque<(U, R)>,
    pub(super) books: Books,
}

impl<U, R> Results<U, R> {
    #[inline]
    pub(super) fn push(&mut self, result: U, receipt: R) {
        self.ready.push_back((result, receipt));
    }

    #[inline]
    fn emit<S: Accept<U, R>>(&mut self, mut permit: Option<Permit<'_, S>>) {
        while let Some(next) = permit
            && let Some((result, receipt)) = self.ready.pop_front()
        {
            permit = next.emit_and_renew(result, receipt);
        }
    }
}

/// See [`scan_by_key`](super::KeyedExt::scan_by_key) and
/// [`resequence`](super::KeyedExt::resequence).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Timed<P: Publisher, M: Machine<P::Item, P::Receipt>> {
    input: Input<P>,
    machine: M,
    results: Results<M::Out, P::Receipt>,
    patience: Patience,
    /// Waits that began up to now are over, and are given up as there is demand.
    cutoff: Option<Instant>,
    stage: Stage,
}

impl<P: Publisher, M: Machine<P::Item, P::Receipt>> Timed<P, M> {
    pub(super) fn new(name: &'static str, input: P, machine: M, patience: Duration) -> Self {
        Self {
            input: Input::new(input),
            machine,
            results: Results {
                ready: VecDeque::new(),
                books: Books::new(name),
            },
            patience: Patience::new(patience),
            cutoff: None,
            stage: Stage::new(name),
        }
    }

    /// Passes items through the machine for as long as downstream takes all their results.
    #[inline]
    fn relay<S: Accept<M::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (mut now, mut failure) = (None, None);
        let progress = self.input.relay(cx, out, |item, receipt, permit| {
            let now = *now.get_or_insert_with(Instant::now);
            let push = || self.machine.push((item, receipt), now, &mut self.results);
            failure = self.stage.guard_item(push).err();
            self.results.emit(Some(permit));
            if failure.is_none() && self.results.ready.is_empty() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        if let Some(cause) = failure {
            self.stage.count(Reason::Failed, 1);
            let error = Error::new(self.stage.name(), ErrorKind::Overflow, cause);
            self.input.end(Err(error));
        }
        progress
    }
}

impl<P: Publisher, M: Machine<P::Item, P::Receipt>> Publisher for Timed<P, M> {
    type Item = M::Out;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<M::Out, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let paused = loop {
            self.results.emit(out.permit());
            if out.permit().is_none() {
                let _ = self.input.attend(cx, out);
                break Progress::Full;
            }
            let has_ended = self.input.outcome().is_some();
            let oldest = self.machine.oldest();
            if oldest.is_some() && (has_ended || oldest <= self.cutoff) {
                let give_up = || self.machine.give_up(has_ended, &mut self.results);
                self.stage.guard(give_up);
                continue;
            }
            if has_ended {
                break Progress::Pending;
            }
            let progress = self.relay(cx, out);
            let is_dry = progress == Progress::Pending && !out.is_spent();
            self.cutoff = (self.patience).poll_cutoff(cx, self.machine.oldest(), is_dry);
            let has_ended = self.input.outcome().is_some();
            if self.cutoff.is_none() && self.results.ready.is_empty() && !has_ended {
                break progress;
            }
        };
        self.results.books.post();
        let has_more = !self.results.ready.is_empty() || self.machine.oldest().is_some();
        self.input.conclude(has_more, paused)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = Node::of(&self.stage).after(self.input.describe(plan));
        plan.add(self.machine.describe(node, self.patience.length))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.stage.start(scope);
        self.results.books.stage = self.stage.clone();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, M: Machine<P::Item, P::Receipt>> Drop for Timed<P, M> {
    fn drop(&mut self) {
        let ready = self.results.ready.iter();
        let ready = ready.filter(|(result, _)| M::is_item(result)).count();
        self.results.books.held = self.machine.held() + ready;
    }
}
