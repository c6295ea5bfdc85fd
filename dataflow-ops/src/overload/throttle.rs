//! The one operator over a [`RateLimiter`], which either waits or refuses.

use std::marker::PhantomData;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use dataflow_core::{Node, Outcome, Publisher, Reason, Stage};
use futures::FutureExt;

use super::{RateLimiter, Refusal, Shortfall};
use crate::time::alarm::Alarm;
use crate::transform::{Burst, Holder, Holding, Put};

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
pub type Throttle<P, L, K = (), F = Flat<P>> = Limiting<P, L, K, F, Waiting>;

/// See [`rate_limit_by`](super::OverloadExt::rate_limit_by).
pub type RateLimit<P, L, K = (), F = Flat<P>> = Limiting<P, L, K, F, Refusing>;

type Limiting<P, L, K, F, M> =
    Holding<P, Limited<<P as Publisher>::Item, <P as Publisher>::Receipt, L, K, F, M>>;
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

/// The holder of a [`Throttle`] or a [`RateLimit`].
pub struct Limited<T, R, L: RateLimiter<K>, K, F, M> {
    /// One item at a time: any behind it would go stale out of reach of the policy upstream.
    held: Option<(T, R)>,
    state: State<L::Answer>,
    alarm: Alarm,
    limiter: L,
    charge: F,
    /// The charge of any item, if they are all alike.
    flat_charge: Option<fn() -> (K, u32)>,
    /// Behind conflation it waits for the tokens first, and takes the item when it can pass it on.
    pays_ahead: bool,
    mode: PhantomData<fn(K) -> M>,
}

/// Where the held item, or the next one, stands.
enum State<A> {
    Unasked,
    Asking(A),
    /// Waiting for borrowed tokens to accrue, or else to ask again.
    Sleeping {
        is_paid: bool,
    },
    Decided(Result<(), Refusal>),
}

impl<T, R, L: RateLimiter<K>, K, F: FnMut(&T) -> (K, u32), M: Mode> Limited<T, R, L, K, F, M> {
    pub(super) fn after<P>(
        input: P,
        limiter: L,
        charge: F,
        flat_charge: Option<fn() -> (K, u32)>,
    ) -> Holding<P, Self>
    where
        P: Publisher<Item = T, Receipt = R>,
    {
        let limited = Self {
            held: None,
            state: State::Unasked,
            alarm: Alarm::new(),
            limiter,
            charge,
            flat_charge,
            pays_ahead: false,
            mode: PhantomData,
        };
        Holding::new(M::NAME, input, limited)
    }

    #[inline]
    fn poll_decision(
        &mut self,
        cx: &mut Context<'_>,
        is_waited_on: bool,
    ) -> Poll<Result<(), Refusal>> {
        let sleep = |alarm: &mut Alarm, wait, is_paid| {
            alarm.set(wait);
            State::Sleeping { is_paid }
        };
        loop {
            self.state = match &mut self.state {
                State::Unasked => {
                    let (key, cost) = match (&self.held, self.flat_charge) {
                        (Some((item, _)), _) => (self.charge)(item),
                        (None, Some(charge)) if self.pays_ahead && is_waited_on => charge(),
                        (None, _) => return Poll::Pending,
                    };
                    State::Asking(self.limiter.take(key, cost, M::SHORTFALL))
                }
                State::Asking(answer) => match ready!(answer.poll_unpin(cx)) {
                    Ok(Duration::ZERO) => State::Decided(Ok(())),
                    Ok(wait) => sleep(&mut self.alarm, wait, true),
                    Err(refusal) => match (refusal.retry_after(), M::SHORTFALL) {
                        (Some(wait), Shortfall::Borrow) => sleep(&mut self.alarm, wait, false),
                        _ => State::Decided(Err(refusal)),
                    },
                },
                State::Sleeping { .. } if !self.alarm.poll_rung(cx) => return Poll::Pending,
                State::Sleeping { is_paid: true } => State::Decided(Ok(())),
                State::Sleeping { is_paid: false } => State::Unasked,
                State::Decided(decision) => return Poll::Ready(*decision),
            };
        }
    }
}

impl<T, R, L, K, F, M> Holder<T, R> for Limited<T, R, L, K, F, M>
where
    L: RateLimiter<K>,
    F: FnMut(&T) -> (K, u32),
    M: Mode,
{
    type Out = M::Out<T>;

    #[inline]
    fn room(&self, has_demand: bool) -> usize {
        let may_take = !self.pays_ahead || matches!(self.state, State::Decided(_));
        usize::from(has_demand && self.held.is_none() && may_take)
    }

    #[inline]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Put<T, R> {
        self.held = Some((item, receipt));
        Put::Kept
    }

    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>, burst: Burst, stage: &Stage) -> Outcome {
        match (self.poll_decision(cx, burst.is_waited_on), M::SHORTFALL) {
            (Poll::Ready(Err(refusal)), Shortfall::Borrow) => {
                stage.count(Reason::Failed, self.held.take().is_some().into());
                Err(stage.error(refusal))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn is_ready(&self) -> bool {
        self.held.is_some() && matches!(self.state, State::Decided(_))
    }

    #[inline]
    fn take(&mut self) -> (M::Out<T>, R) {
        let state = std::mem::replace(&mut self.state, State::Unasked);
        let (State::Decided(decision), Some((item, receipt))) = (state, self.held.take()) else {
            unreachable!("it is ready");
        };
        (M::out(item, decision), receipt)
    }

    fn held(&self) -> usize {
        usize::from(self.held.is_some())
    }

    fn describe(&self, node: Node) -> Node {
        let node = node.holding::<T>(1);
        match (M::SHORTFALL, self.flat_charge) {
            (Shortfall::Refuse, _) => node,
            (Shortfall::Borrow, Some(_)) => node.pacing(),
            (Shortfall::Borrow, None) => node.pacing().delaying(),
        }
    }

    fn start(&mut self, is_conflated: bool) {
        self.pays_ahead = is_conflated && self.flat_charge.is_some();
    }

    fn abandon(&mut self) -> impl Iterator<Item = T> {
        self.held.take().into_iter().map(|(item, _)| item)
    }
}
