use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Context;

use super::HAND;
use super::occupant::{Fetched, Report};
use super::seat::Seat;
use super::store::{Hand, Sieve, Sifted, Store};
use crate::ledger::Gauge;
use crate::sync::yield_task;
use crate::{
    Accept, Demand, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Signals, Stage,
};

/// The most hands in one poll. Keys that are left out spend no budget, so this makes it yield.
const MOST_HANDS: usize = 256;

/// One subscriber of a [`Hub`](super::Hub): a source with its own demand and ledger.
///
/// - **Emits** a copy of each item, or of each key's latest value, as there is demand. A value is
///   never older than the last one of its key. Keys take turns, in no promised order.
/// - **Backpressures** nothing: the hub goes on without it.
/// - **Completes** or fails as the hub's input did, after what it has yet to take. It fails at once
///   if it is [`Evicted`](super::Evicted).
/// - **Cancels** nothing. Dropping it frees its seat.
/// - **Holds** no item between polls.
/// - **Discards** what it is too slow for, as superseded or overflow.
///
/// Its failure ends only its own chain or graph. In a graph it is an edge called `HUB/subscriber`,
/// so a second one there needs to be `named`.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct HubSubscriber<S: Store> {
    seat: Seat<S>,
    sieve: S::Sieve,
    report: Report<S::Item>,
    stage: Stage,
    signals: Signals,
    /// Its line in its own graph's ledger, which counts as live while this is kept.
    line: Option<Arc<dyn Gauge>>,
}

impl<S: Store> HubSubscriber<S> {
    pub(super) fn new(seat: Seat<S>, sieve: S::Sieve) -> Self {
        Self {
            stage: Stage::new(format!("{}/subscriber", seat.hub.terms.name)),
            seat,
            sieve,
            report: Report {
                hand: Hand::new(),
                delivered: 0,
                inferred: 0,
                moot: 0,
                ignored: Vec::new(),
            },
            signals: Signals::default(),
            line: None,
        }
    }

    /// A handle to its ledger and its eviction, which outlives it.
    pub fn seat(&self) -> Seat<S> {
        self.seat.clone()
    }

    /// How it ends now, as a source of a graph that is draining. In the hub's own graph it is no
    /// source, and delivers all that the hub accepted.
    fn stop(&self) -> Option<Outcome> {
        let outcome = self.signals.stop()?;
        let feeder = self.seat.hub.roster.lock().graph;
        (feeder != self.signals.graph_address()).then_some(outcome)
    }

    /// Emits copies that were made at `position`, for as long as they are the latest.
    #[inline]
    fn emit<A: Accept<S::Item, ()>>(&mut self, position: u64, out: &mut Demand<A>) {
        let report = &mut self.report;
        while let Some((tenant, item)) = report.hand.front()
            && let Some(permit) = out.permit()
        {
            let tenant = *tenant;
            match self.stage.guard(|| self.sieve.sift(tenant, item)) {
                Sifted::Emit => {
                    let (_, item) = report.hand.pop_front().expect("it was just seen");
                    report.delivered += 1;
                    permit.emit(item, ());
                }
                Sifted::After(removal) => {
                    report.inferred += 1;
                    permit.emit(removal, ());
                }
                Sifted::Ignore => {
                    report.ignored.push(tenant);
                    report.hand.pop_front();
                    continue;
                }
                Sifted::Moot => {
                    report.moot += 1;
                    report.hand.pop_front();
                    continue;
                }
            }
            if S::CONFLATES && self.seat.hub.position.load(Relaxed) != position {
                break;
            }
        }
    }
}

impl<S: Store> Publisher for HubSubscriber<S> {
    type Item = S::Item;
    type Receipt = ();

    fn poll_emit<A: Accept<S::Item, ()>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<A>,
    ) -> Progress {
        if let Some(outcome) = self.stop() {
            return Progress::Done(outcome);
        }
        for _ in 0..MOST_HANDS {
            let wanted = out.room().min(out.budget()).min(HAND);
            let Seat { hub, occupant } = &self.seat;
            let exchange = || occupant.exchange(hub, &mut self.report, wanted, cx.waker());
            match self.stage.guard(exchange) {
                Fetched::At(position) => self.emit(position, out),
                Fetched::Nothing => return out.paused(),
                Fetched::Done(outcome) => return Progress::Done(outcome),
            }
        }
        (self.seat.occupant).settle(&self.seat.hub, &mut self.report);
        yield_task(cx);
        Progress::Pending
    }

    /// What it holds is in the plan of the graph that feeds the hub.
    fn describe(&self, plan: &mut Plan) -> NodeId {
        plan.add(self.seat.hub.as_edge(Node::of(&self.stage)))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start_unlisted(scope);
        self.signals = scope.signals();
        let line = Arc::new((self.seat(), self.stage.name().clone()));
        scope.add_edge(self.line.insert(line).clone(), S::CONFLATES);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<S: Store> Drop for HubSubscriber<S> {
    fn drop(&mut self) {
        let Seat { hub, occupant } = &self.seat;
        let _leaves = scopeguard::guard((), |()| occupant.leave(hub));
        occupant.settle(hub, &mut self.report);
    }
}

impl<S: Store> fmt::Debug for HubSubscriber<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HubSubscriber").field(&self.seat).finish()
    }
}
