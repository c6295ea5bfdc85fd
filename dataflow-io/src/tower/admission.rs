use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dataflow_ops::overload::{Pressure, Priority, RateLimiter, Shedding};
use dataflow_ops::resilience::Limiter;
use dataflow_ops::{Reason, Stage};
use http::Response;
use http::request::Parts;
use parking_lot::Mutex;

use super::gate::{ConcurrencyGate, RateGate, ShedGate};
use super::layer::AdmitLayer;
use super::rejection::{Cause, Rejection, Rejections, Table};

/// Makes the layers that guard a server, and counts what they reject. Its clones share the counts.
///
/// ```
/// use axum::{Router, routing::post};
/// use dataflow_io::tower::Admission;
/// use dataflow_ops::prelude::*;
///
/// let admission = Admission::new();
/// let bucket = TokenBucket::new(Rate::per_second(capacity!(1000), capacity!(100)));
/// let orders = post(async || "booked").route_layer(admission.rate_limit(bucket));
/// let app: Router = Router::new().route("/orders", orders);
/// assert_eq!(admission.rejections().total(), 0);
/// ```
#[derive(Clone)]
pub struct Admission(Arc<Shared<Classify>>);

type Classify = dyn Fn(&Parts) -> Priority + Send + Sync;

type Lines = [Stage; Priority::ALL.len()];

struct Shared<F: ?Sized> {
    rejected: Table<AtomicU64>,
    /// A graph's line for each priority.
    ledger: Mutex<Option<Lines>>,
    classify: F,
}

impl Admission {
    /// A request's priority is its [`Priority`] extension, which a layer further out may set once
    /// it knows who is calling. Without one it is normal.
    pub fn new() -> Self {
        Self::by_priority(|head| head.extensions.get().copied().unwrap_or(Priority::Normal))
    }

    /// `classify` gives a request's priority.
    pub fn by_priority(classify: impl Fn(&Parts) -> Priority + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared {
            rejected: Table::default(),
            ledger: Mutex::default(),
            classify,
        }))
    }

    /// Takes a token from `limiter` for each request. With none to take it answers 429, and
    /// `Retry-After` says when there will be one.
    pub fn rate_limit<L: RateLimiter>(&self, limiter: L) -> AdmitLayer<RateGate<L>> {
        self.rate_limit_by(limiter, |_| ((), 1))
    }

    /// Like [`rate_limit`](Self::rate_limit), where `charge` gives each request's key and cost. A
    /// cost above the burst gets no `Retry-After`, since no retry can succeed.
    pub fn rate_limit_by<L, K, F>(&self, limiter: L, charge: F) -> AdmitLayer<RateGate<L, F>>
    where
        L: RateLimiter<K>,
        F: Fn(&Parts) -> (K, u32),
    {
        AdmitLayer::new(self.clone(), RateGate { limiter, charge })
    }

    /// Answers 503 to the requests that `shedding` does not admit at the present `pressure`, such
    /// as the depth of the edge that the handler writes to. Critical ones always pass.
    pub fn shed<G: Pressure>(&self, pressure: G, shedding: Shedding) -> AdmitLayer<ShedGate<G>> {
        AdmitLayer::new(self.clone(), ShedGate { pressure, shedding })
    }

    /// Answers 503 while `limiter` has no permit free. No request waits for one.
    ///
    /// A request keeps its permit until the head of its response is ready. An adaptive limiter
    /// takes 503 and 504 as overload, and an error or any other 5xx as a failure. A 4xx says
    /// nothing of capacity, and leaves it as it is.
    pub fn concurrency_limit(&self, limiter: Limiter) -> AdmitLayer<ConcurrencyGate> {
        AdmitLayer::new(self.clone(), ConcurrencyGate(limiter))
    }

    /// The priority of the request with this `head`.
    pub fn priority(&self, head: &Parts) -> Priority {
        (self.0.classify)(head)
    }

    /// Counts a rejection, and gives its response. The layers call it, and so may a handler whose
    /// edge turns out to be full.
    pub fn reject<B>(&self, rejection: Rejection, priority: Priority) -> Response<B>
    where
        B: From<&'static str>,
    {
        self.0.rejected[rejection.cause as usize][priority as usize].fetch_add(1, Relaxed);
        if let Cause::Shed | Cause::ConcurrencyLimit = rejection.cause
            && let Some(lines) = &*self.0.ledger.lock()
        {
            lines[priority as usize].count(Reason::Shed, 1);
        }
        rejection.into_response()
    }

    pub(super) fn report_to(&self, lines: Lines) {
        *self.0.ledger.lock() = Some(lines);
    }

    /// What has been rejected so far.
    pub fn rejections(&self) -> Rejections {
        let causes = self.0.rejected.each_ref();
        Rejections(causes.map(|classes| classes.each_ref().map(|count| count.load(Relaxed))))
    }
}

impl Default for Admission {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Admission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rejections = self.rejections();
        f.debug_tuple("Admission").field(&rejections).finish()
    }
}
