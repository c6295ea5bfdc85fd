//! The consumer's end of an edge.

use std::sync::Arc;
use std::task::Context;

use super::ends::{AnyEdge, Fetched};
use super::hand::Hand;
use super::upstream::Upstream;
use crate::pace::STAGING_STRIDE;
use crate::rings::{EdgeId, Wait, Watch};
use crate::{
    Accept, Demand, Gathers, Node, NodeId, Plan, Progress, Publisher, Receipt, Role, Scope,
    Signals, Stage,
};

/// An edge that has a bound and a policy, and so is a publisher.
///
/// - **Emits** what it holds, as there is demand.
/// - **Backpressures** or discards when it is full, as its policy says.
/// - **Completes** when all of its producers have, after what it holds. If one fails, the others
///   are cancelled, and the error follows what it holds.
/// - **Cancels** its producers when it is dropped, and counts what it holds as cancelled.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Edge<T, R = ()> {
    pub(super) edge: Arc<dyn AnyEdge<T, R>>,
    hand: Hand<(T, R)>,
    /// Once the hand is down to this, it is time to free the places of what has left it.
    reclaim_at: usize,
    feed: Feed,
    pub(super) stage: Stage,
    signals: Signals,
    watch: Watch,
}

pub(super) enum Feed {
    /// So many tasks, which have yet to start if there is an `Upstream`.
    Tasks(usize, Option<Upstream>),
    /// An inlet, which makes the edge a source: it closes when the graph drains.
    Inlet,
    DrainedInlet,
}

impl<T, R> Edge<T, R> {
    pub(super) fn new(edge: Arc<dyn AnyEdge<T, R>>, feed: Feed, stage: Stage) -> Self {
        Self {
            edge,
            hand: Hand::default(),
            reclaim_at: 0,
            feed,
            stage,
            signals: Signals::default(),
            watch: Watch::default(),
        }
    }

    #[inline]
    fn id(&self) -> EdgeId {
        Arc::as_ptr(&self.edge).addr()
    }

    /// Whether a consumer that has spent `budget` and will be straight back can do without the
    /// lock. A fast one frees places in bulk; a slow one frees each at once.
    #[inline]
    fn can_pause(&self, budget: usize) -> bool {
        let fast = budget >= STAGING_STRIDE;
        !self.edge.bounds().gives_credit() || (fast && self.hand.len() > self.reclaim_at)
    }
}

impl<T, R: Receipt> Publisher for Edge<T, R> {
    type Item = T;
    type Receipt = R;

    #[inline]
    fn poll_emit<S: Accept<T, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if let Feed::Inlet = self.feed
            && let Some(outcome) = self.signals.stop()
        {
            self.feed = Feed::DrainedInlet;
            self.edge.close(outcome);
        }
        let budget = out.budget();
        loop {
            self.hand.emit(out);
            let room = out.room();
            if out.budget() == 0 && room > 0 && self.can_pause(budget) {
                self.edge.note_hand(self.hand.len());
                return Progress::Full;
            }
            let wanted = room.min(out.budget());
            let fetched = self
                .edge
                .fetch(&mut self.hand, wanted, self.watch.waker(cx));
            self.watch.note(
                Wait::ForItems(self.id()),
                matches!(fetched, Fetched::Nothing),
            );
            match fetched {
                Fetched::Done(outcome) => return Progress::Done(outcome),
                Fetched::Nothing => return Progress::Pending,
                Fetched::ItemsThen(error) => self.signals.fail(&error),
                Fetched::Items => {}
            }
            if wanted == 0 {
                return Progress::Full;
            }
            let quarter = self.edge.bounds().lane_capacity / 4;
            self.reclaim_at = self.hand.len().saturating_sub(quarter);
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let bounds = self.edge.bounds();
        let (tasks, inputs) = match &self.feed {
            Feed::Tasks(tasks, Some(upstream)) => (*tasks, upstream.describe(plan)),
            _ => (0, Vec::new()),
        };
        let in_hand = if bounds.conflates || bounds.policy.waits() || bounds.lane_bytes.is_some() {
            0
        } else {
            STAGING_STRIDE.min(bounds.lane_capacity)
        };
        let role = Role::Edge {
            capacity: bounds.capacity(),
            policy: bounds.policy,
            conflates: bounds.conflates,
            max_bytes: bounds
                .lane_bytes
                .map(|bytes| (bytes as u64).saturating_mul(bounds.lanes as u64)),
        };
        let mut node = Node::of(&self.stage).with_role(role).after(inputs);
        node.loses = bounds.losses();
        node.gathers = bounds.merges.then_some(Gathers::WhatIsReady(usize::MAX));
        node.settles_on_entry = bounds.is_branch && !bounds.policy.waits();
        node = node.holding::<T>(bounds.capacity() + tasks * bounds.staging() + in_hand);
        node.bytes = bounds.footprint;
        node.unknown_heap =
            bounds.keys_own_heap || (node.unknown_heap && bounds.lane_bytes.is_none());
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start_unlisted(scope);
        self.edge.rename(self.stage.name().clone());
        if let Feed::Tasks(_, upstream) = &mut self.feed
            && let Some(upstream) = upstream.take()
        {
            upstream.start(scope);
        }
        self.signals = scope.signals();
        self.watch = scope.watch.clone();
        self.watch.reads(self.id(), self.stage.name());
        scope.add_edge(self.edge.gauge(), self.edge.bounds().conflates);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<T, R> Drop for Edge<T, R> {
    fn drop(&mut self) {
        self.watch.stops_reading(self.id());
        // A panic that left a drop could meet another, and abort the process.
        if let Err(panic) = self.stage.catch(|| self.edge.cancel(self.hand.take_all())) {
            self.signals.fail(&panic);
        }
    }
}
