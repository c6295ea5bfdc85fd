//! The decisions, each over one component of overload control.

use std::future::{Ready, ready};
use std::time::Duration;

use dataflow_ops::overload::{Pressure, Priority, RateLimiter, Refusal, Shedding, Shortfall};
use dataflow_ops::resilience::{CallPermit, Limiter};
use futures::future::{FutureExt, Map};
use http::request::Parts;

use super::{Cause, Rejection};

/// Nobody knows when an overload will end. This is the least that `Retry-After` can say.
const WHILE_OVERLOADED: Duration = Duration::from_secs(1);

type Verdict = Result<Option<CallPermit>, Rejection>;

/// Decides whether a request goes on to the service.
pub trait Gate {
    /// The permit that the request keeps until it is answered, if any, or its rejection.
    type Verdict: Future<Output = Result<Option<CallPermit>, Rejection>> + Unpin;

    /// Decides on the request with this `head`.
    fn ask(&self, head: &Parts, priority: Priority) -> Self::Verdict;
}

/// See [`rate_limit`](super::Admission::rate_limit).
#[derive(Debug)]
pub struct RateGate<L, F = fn(&Parts) -> ((), u32)> {
    pub(super) limiter: L,
    pub(super) charge: F,
}

impl<L: RateLimiter<K>, K, F: Fn(&Parts) -> (K, u32)> Gate for RateGate<L, F> {
    type Verdict = Map<L::Answer, fn(Result<Duration, Refusal>) -> Verdict>;

    fn ask(&self, head: &Parts, _: Priority) -> Self::Verdict {
        let (key, cost) = (self.charge)(head);
        let answer = self.limiter.take(key, cost, Shortfall::Refuse);
        answer.map(|answer| answer.map(|_| None).map_err(Rejection::from))
    }
}

/// See [`shed`](super::Admission::shed).
#[derive(Debug)]
pub struct ShedGate<G> {
    pub(super) pressure: G,
    pub(super) shedding: Shedding,
}

impl<G: Pressure> Gate for ShedGate<G> {
    type Verdict = Ready<Verdict>;

    fn ask(&self, _: &Parts, priority: Priority) -> Self::Verdict {
        let admits = self.shedding.admits(priority, self.pressure.load());
        let shed = Rejection::new(Cause::Shed, WHILE_OVERLOADED);
        ready(admits.then_some(None).ok_or(shed))
    }
}

/// See [`concurrency_limit`](super::Admission::concurrency_limit).
#[derive(Debug)]
pub struct ConcurrencyGate(pub(super) Limiter);

impl Gate for ConcurrencyGate {
    type Verdict = Ready<Verdict>;

    fn ask(&self, _: &Parts, _: Priority) -> Self::Verdict {
        let busy = Rejection::new(Cause::ConcurrencyLimit, WHILE_OVERLOADED);
        ready(self.0.try_acquire().map(Some).ok_or(busy))
    }
}
