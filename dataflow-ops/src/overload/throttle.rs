//! The one operator over a [`RateLimiter`], which either waits or refuses.

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage,
};
use futures::FutureExt;
use tokio::time::{Sleep, sleep};

use super::{RateLimiter, Refusal, Shortfall};
use crate::combine::inbox::Inbox;

/// An item that a rate limit refused, from [`rate_limit`](super::OverloadExt::rate_limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{refusal}")]
pub struct Refused<T> {
    /// The item.
    pub item: T,
    /// Why, and when to retry.
    pub refusal: Refusal,
}

/// See [`throttle_by`](super::OverloadExt::throttle_by).
pub type Throttle<P, L, K = (), F = Flat<P>> = Limited<P, L, K, F, Waiting>;

/// See [`rate_limit_by`](super::OverloadExt::rate_limit_by).
pub type RateLimit<P, L, K = (), F = Flat<P>> = Limited<P, L, K, F, Refusing>;

type Flat<P> = fn(&<P as Publisher>::Item) -> ((), u32);

/// What becomes of an item that finds too few tokens.
pub trait Mode {
    type Out<T>;
    const NAME: &str;
    const SHORTFALL: Shortfall;

    fn out<T>(item: T, decision: Result<(), Refusal>) -> Self::Out<T>;
}

pub enum Waiting {}

impl Mode for Waiting {
    type Out<T> = T;
    const NAME: &str = "throttle";
    const SHORTFALL: Shortfall = Shortfall::Borrow;

    fn out<T>(item: T, _: Result<(), Refusal>) -> T {
        item
    }
}

pub enum Refusing {}

impl Mode for Refusing {
    type Out<T> = Result<T, Refused<T>>;
    const NAME: &str = "rate_limit";
    const SHORTFALL: Shortfall = Shortfall::Refuse;

    fn out<T>(item: T, decision: Result<(), Refusal>) -> Self::Out<T> {
        match decision {
            Ok(()) => Ok(item),
            Err(refusal) => Err(Refused { item, refusal }),
        }
    }
}

/// A [`Throttle`] or a [`RateLimit`].
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Limited<P: Publisher, L: RateLimiter<K>, K, F, M> {
    /// One item at a time: any behind it would go stale out of reach of the policy upstream.
    inbox: Inbox<P>,
    state: State<L::Answer>,
    limiter: L,
    charge: F,
    stage: Stage,
    mode: PhantomData<fn(K) -> M>,
}

/// Where the item in the inbox stands.
enum State<A> {
    Unasked,
    Asking(A),
    /// Waiting for borrowed tokens to accrue, or else to ask again.
    Sleeping {
        timer: Pin<Box<Sleep>>,
        is_paid: bool,
    },
    Decided(Result<(), Refusal>),
}

impl<A> State<A> {
    fn sleeping(wait: Duration, is_paid: bool) -> Self {
        let timer = Box::pin(sleep(wait));
        Self::Sleeping { timer, is_paid }
    }
}

impl<P, L, K, F, M> Limited<P, L, K, F, M>
where
    P: Publisher,
    L: RateLimiter<K>,
    F: FnMut(&P::Item) -> (K, u32),
    M: Mode,
{
    pub(super) fn new(input: P, limiter: L, charge: F) -> Self {
        Self {
            inbox: Inbox::new(input, 1),
            state: State::Unasked,
            limiter,
            charge,
            stage: Stage::new(M::NAME),
            mode: PhantomData,
        }
    }

    #[inline]
    fn poll_decision(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Refusal>> {
        let waits = M::SHORTFALL == Shortfall::Borrow;
        loop {
            self.state = match &mut self.state {
                State::Unasked => {
                    let item = self.inbox.peek().expect("there is an item to decide on");
                    State::Asking(self.stage.guard(|| {
                        let (key, cost) = (self.charge)(item);
                        self.limiter.take(key, cost, M::SHORTFALL)
                    }))
                }
                State::Asking(answer) => match ready!(self.stage.guard(|| answer.poll_unpin(cx))) {
                    Ok(Duration::ZERO) => State::Decided(Ok(())),
                    Ok(wait) => State::sleeping(wait, true),
                    Err(refusal) => match refusal.retry_after() {
                        Some(wait) if waits => State::sleeping(wait, false),
                        _ => State::Decided(Err(refusal)),
                    },
                },
                State::Sleeping { timer, is_paid } => {
                    ready!(timer.poll_unpin(cx));
                    match is_paid {
                        true => State::Decided(Ok(())),
                        false => State::Unasked,
                    }
                }
                State::Decided(decision) => return Poll::Ready(*decision),
            };
        }
    }
}

impl<P, L, K, F, M> Publisher for Limited<P, L, K, F, M>
where
    P: Publisher,
    L: RateLimiter<K>,
    F: FnMut(&P::Item) -> (K, u32),
    M: Mode,
{
    type Item = M::Out<P::Item>;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<Self::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        loop {
            self.inbox.fill(cx, out);
            if self.inbox.is_empty() {
                return self.inbox.progress(out);
            }
            let Poll::Ready(decision) = self.poll_decision(cx) else {
                return Progress::Pending;
            };
            if let (Err(refusal), Shortfall::Borrow) = (decision, M::SHORTFALL) {
                self.inbox.pop();
                self.stage.count(Reason::Failed, 1);
                return Progress::Done(Err(self.stage.error(refusal)));
            }
            let Some(permit) = out.permit() else {
                return Progress::Full;
            };
            let (item, receipt) = self.inbox.pop().expect("it has just been decided on");
            self.state = State::Unasked;
            permit.emit(M::out(item, decision), receipt);
        }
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

impl<P: Publisher, L: RateLimiter<K>, K, F, M> Drop for Limited<P, L, K, F, M> {
    fn drop(&mut self) {
        self.stage.count(Reason::Cancelled, self.inbox.held());
    }
}
