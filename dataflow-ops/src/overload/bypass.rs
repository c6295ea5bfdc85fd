//! Graceful degradation: optional work that is skipped under pressure.

use std::future::{Ready, ready};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage,
};
use futures::future::Either;

use super::Pressure;
use crate::combine::inbox::{BURST, Inbox};

/// Decides when optional work is skipped, and counts it. Its clones share the count.
///
/// A bypassed item is still delivered, so it is counted here and not among the ledger's discards.
#[derive(Clone, Debug)]
pub struct Bypass<G> {
    pressure: G,
    from: f64,
    bypassed: Arc<AtomicU64>,
}

impl<G: Pressure> Bypass<G> {
    /// Skips work while the fullness of `pressure` is at least `from`, such as 0.5.
    ///
    /// # Panics
    ///
    /// Unless `0 <= from <= 1`.
    #[track_caller]
    pub fn new(pressure: G, from: f64) -> Self {
        assert!(
            (0.0..=1.0).contains(&from),
            "a bypass needs a fullness from 0 to 1: write 50% as 0.5"
        );
        Self {
            pressure,
            from,
            bypassed: Arc::default(),
        }
    }

    /// Whether to skip one piece of work now. If so, it is counted.
    pub fn skips(&self) -> bool {
        let skips = self.is_under_pressure();
        self.count(u64::from(skips));
        skips
    }

    /// How many pieces of work have been skipped.
    pub fn bypassed(&self) -> u64 {
        self.bypassed.load(Relaxed)
    }

    /// Makes an async `lookup` optional: under pressure its item is ready at once, unchanged.
    /// Give the result to any async map, which keeps its own limit and order.
    ///
    /// ```
    /// use dataflow_ops::capacity;
    /// use dataflow_ops::overload::{Bypass, InFlight};
    ///
    /// # #[tokio::main] async fn main() {
    /// let requests = InFlight::new(capacity!(2));
    /// let bypass = Bypass::new(requests.clone(), 0.5);
    /// let mut enrich = bypass.clone().around(async |(id, _)| (id, Some("gold")));
    /// assert_eq!(enrich((1, None)).await, (1, Some("gold")));
    ///
    /// let _busy = requests.enter();
    /// assert_eq!(enrich((2, None)).await, (2, None));
    /// assert_eq!(bypass.bypassed(), 1);
    /// # }
    /// ```
    pub fn around<T, Fut: Future<Output = T>>(
        self,
        mut lookup: impl FnMut(T) -> Fut,
    ) -> impl FnMut(T) -> Either<Ready<T>, Fut> {
        move |item| match self.skips() {
            true => Either::Left(ready(item)),
            false => Either::Right(lookup(item)),
        }
    }

    fn is_under_pressure(&self) -> bool {
        self.pressure.load().fullness() >= self.from
    }

    fn count(&self, bypassed: u64) {
        if bypassed > 0 {
            self.bypassed.fetch_add(bypassed, Relaxed);
        }
    }
}

/// See [`map_optional`](super::OverloadExt::map_optional).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct MapOptional<P: Publisher, G, F> {
    inbox: Inbox<P>,
    bypass: Bypass<G>,
    enrich: F,
    stage: Stage,
}

impl<P: Publisher, G, F> MapOptional<P, G, F> {
    pub(super) fn new(input: P, bypass: Bypass<G>, enrich: F) -> Self {
        Self {
            inbox: Inbox::new(input, BURST),
            bypass,
            enrich,
            stage: Stage::new("map_optional"),
        }
    }
}

impl<P: Publisher, G: Pressure, F: FnMut(P::Item) -> P::Item> Publisher for MapOptional<P, G, F> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        while self.inbox.fill(cx, out) {
            let (skips, mut bypassed) = (self.bypass.is_under_pressure(), 0);
            while let Some(permit) = out.permit()
                && let Some((mut item, receipt)) = self.inbox.pop()
            {
                if skips {
                    bypassed += 1;
                } else {
                    item = self.stage.guard_item(|| (self.enrich)(item));
                }
                permit.emit(item, receipt);
            }
            self.bypass.count(bypassed);
        }
        self.inbox.progress(out)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.inbox.describe(plan, Node::of(&self.stage));
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.inbox.start(scope);
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, G, F> Drop for MapOptional<P, G, F> {
    fn drop(&mut self) {
        self.stage.count(Reason::Cancelled, self.inbox.held());
    }
}
