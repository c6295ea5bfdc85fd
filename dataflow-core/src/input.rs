use std::task::Context;

use crate::{Accept, Demand, NodeId, Outcome, Plan, Progress, Publisher, Scope};

/// The upstream of an operator that can outlive it, because it holds items.
///
/// It drops the publisher as soon as that ends, which cancels whatever still feeds it, and keeps
/// the outcome for when the operator has emitted what it holds.
#[derive(Debug)]
pub struct Input<P>(Result<P, Outcome>);

impl<P: Publisher> Input<P> {
    /// Wraps `publisher`.
    pub fn new(publisher: P) -> Self {
        Self(Ok(publisher))
    }

    /// [`Demand::pull`], which is safe to repeat after the end.
    #[inline]
    pub fn pull<S>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        into: impl Accept<P::Item, P::Receipt>,
    ) {
        if let Ok(publisher) = &mut self.0
            && let Progress::Done(outcome) = out.pull(publisher, cx, into)
        {
            self.end(outcome);
        }
    }

    /// Cancels the publisher, as if it had ended with `outcome`.
    pub fn end(&mut self, outcome: Outcome) {
        self.0 = Err(outcome);
    }

    /// How it ended, once it has.
    #[inline]
    pub fn outcome(&self) -> Option<&Outcome> {
        self.0.as_ref().err()
    }

    /// [`Publisher::describe`], unless it has ended.
    pub fn describe(&self, plan: &mut Plan) -> Option<NodeId> {
        Some(self.0.as_ref().ok()?.describe(plan))
    }

    /// [`Publisher::start`], unless it has ended.
    pub fn start(&mut self, scope: &mut Scope) {
        if let Ok(publisher) = &mut self.0 {
            publisher.start(scope);
        }
    }
}
