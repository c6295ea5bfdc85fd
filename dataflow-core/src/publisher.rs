use std::task::Context;

use crate::{Accept, Demand, NodeId, Outcome, Plan, Receipt, Scope, Stage};

/// A stream of items that emits only against demand.
///
/// A publisher cannot over-deliver: the only way to emit is to spend a [`Permit`](crate::Permit).
/// Building one spawns nothing; it runs when a sink on it is awaited or its graph is run.
///
/// An operator that works item by item is easier to write as a [`Step`](crate::Step).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a publisher",
    label = "not a publisher",
    note = "an edge is no publisher until it has a bound and a policy: add `.bounded(capacity!(1024), Wait)`, or `.on_backpressure_latest()`",
    note = "a fan-in needs `.edge(name)` before that",
    note = "an iterator or a `Stream` becomes one through `from_iter` or `from_stream`"
)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub trait Publisher {
    /// What it emits.
    type Item;
    /// What travels beside each item: `()` unless the source wants acknowledgement.
    type Receipt: Receipt;

    /// Emits for as long as `out` gives permits and there are items.
    ///
    /// It is polled at zero demand too, so that timers, work in flight and completion go on, and
    /// it must poll its own inputs likewise. It is never polled before [`start`](Self::start) or
    /// after [`Progress::Done`].
    fn poll_emit<S: Accept<Self::Item, Self::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress;

    /// Adds its inputs and then itself to `plan`, stating how many items it can hold.
    fn describe(&self, plan: &mut Plan) -> NodeId;

    /// Starts its inputs and then itself. Called once.
    fn start(&mut self, scope: &mut Scope);

    /// The stage that errors, the plan and the ledger know it by.
    fn stage(&mut self) -> &mut Stage;
}

/// Why [`Publisher::poll_emit`] returned.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Progress {
    /// It ran out of permits, and is polled again when there are more.
    Full,
    /// It has nothing to emit, and will wake the task when it has.
    Pending,
    /// It has ended.
    Done(Outcome),
}
