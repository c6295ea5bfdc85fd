//! The sink that fills a hub.

use std::fmt;
use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::STAGING;
use super::herald::herald;
use super::shared::Shared;
use super::store::{Account, Store};
use crate::edge::Staging;
use crate::policy::Overflow;
use crate::sync::Spawner;
use crate::{
    Accept, Consumer, Demand, Error, ErrorKind, Node, NodeId, Outcome, Plan, Progress, Publisher,
    Reason, Receipt, Scope, Stage, Terminal,
};

/// The input of a [`Hub`](super::Hub): give it to `into_hub`. If it is dropped instead, the
/// subscribers end as cancelled.
#[must_use = "a hub has no items until a stream ends in its feed"]
pub struct Feed<S: Store>(pub(super) Arc<Shared<S>>);

impl<S: Store> Feed<S> {
    /// The sink that publishes `input` on the hub.
    pub fn after<P: Publisher<Item = S::Item>>(
        self,
        input: P,
    ) -> Terminal<Feeding<P, S>, Intake<S>> {
        let hub = self.0.clone();
        let intake = Intake {
            feed: self,
            index: S::Index::default(),
            staging: Staging::new(),
            displaced: Vec::new(),
            refused: Account::default(),
            failure: None,
        };
        Terminal::new("into_hub", Feeding { input, hub }, intake)
    }
}

impl<S: Store> Drop for Feed<S> {
    fn drop(&mut self) {
        self.0.close(&Err(Error::cancelled(&self.0.terms.name)));
    }
}

impl<S: Store> fmt::Debug for Feed<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Feed").field(&self.0.terms.name).finish()
    }
}

/// A publisher on its way into a hub. It adds the hub to the plan, and nothing else.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Feeding<P, S: Store> {
    input: P,
    hub: Arc<Shared<S>>,
}

impl<P: Publisher, S: Store> Publisher for Feeding<P, S> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline(always)]
    fn poll_emit<A: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        self.input.poll_emit(cx, out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        let node = Node::of(&Stage::new(self.hub.terms.name.clone()));
        let mut node = self.hub.describe(node.after([input]));
        node.settles_on_entry = true;
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        self.input.stage()
    }
}

/// A [`Feed`] as the consumer of a task.
pub struct Intake<S: Store> {
    feed: Feed<S>,
    index: S::Index,
    staging: Staging<S::Item, S::Place>,
    displaced: Vec<S::Item>,
    /// Items that found no place, and are not yet in the ledger.
    refused: Account,
    failure: Option<Error>,
}

impl<S: Store> Intake<S> {
    #[cold]
    fn refuse(&mut self, reason: Reason, receipt: impl Receipt) {
        let terms = &self.feed.0.terms;
        self.refused.offered += 1;
        self.refused.discarded.add(reason, 1);
        if reason == Reason::Overflow && terms.policy == Overflow::Fail {
            let cause = format!("it was given more than {} keys", terms.capacity);
            self.failure = Some(Error::new(&terms.name, ErrorKind::Overflow, cause));
            self.staging.allow(0);
        } else {
            receipt.settle();
        }
    }

    #[inline]
    fn publish(&mut self) {
        let hub = &self.feed.0;
        if self.refused.offered > 0 {
            hub.roster.lock().retired.add(&take(&mut self.refused));
        }
        if !self.staging.items.is_empty() {
            hub.write(self.staging.burst(), &mut self.displaced);
            self.displaced.clear();
        }
    }
}

impl<S: Store, R: Receipt> Accept<S::Item, R> for Intake<S> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.staging.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: S::Item, receipt: R) {
        match S::place(&mut self.index, self.feed.0.terms.capacity, &item) {
            Ok(place) => {
                self.staging.accept(item, place);
                receipt.settle();
            }
            Err(reason) => self.refuse(reason, receipt),
        }
    }
}

impl<S: Store, R: Receipt> Consumer<S::Item, R> for Intake<S> {
    type Output = ();

    const STAGES_ITEMS: bool = true;

    /// The hub counts what it stages.
    fn holds(&self) -> usize {
        0
    }

    fn start(&mut self, _: &Stage, scope: &mut Scope) {
        let hub = &self.feed.0;
        hub.roster.lock().graph = scope.signals().graph_address();
        scope.add_edge(hub.clone(), false);
        scope.add_hub(hub.clone());
        Spawner::current().task(herald(hub.clone(), scope.join()));
    }

    #[inline]
    fn refresh(&mut self, _: &mut Context<'_>) -> ControlFlow<Outcome> {
        self.publish();
        if let Some(error) = &self.failure {
            return ControlFlow::Break(Err(error.clone()));
        }
        self.staging.allow(STAGING);
        ControlFlow::Continue(())
    }

    fn poll_close(&mut self, _: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        Poll::Ready(self.failure.take().map_or(Ok(()), Err))
    }

    fn finish(mut self, outcome: Outcome) -> Outcome {
        self.publish();
        self.feed.0.close(&outcome);
        outcome
    }
}
