//! Why a request is turned away, what its client is told, and the counts.

use std::collections::BTreeMap;
use std::time::Duration;

use dataflow_ops::overload::{Priority, Refusal};
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderName, HeaderValue, Response, StatusCode};
use serde::{Serialize, Serializer};

/// `Retry-After` has whole seconds, and a bucket often refills much sooner.
const RETRY_AFTER_MS: HeaderName = HeaderName::from_static("retry-after-ms");

/// Why a request was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// Its bucket had too few tokens.
    RateLimit,
    /// Its key is new, and the rate limiter has no room for another.
    TooManyKeys,
    /// It costs more than a full bucket holds.
    AboveBurst,
    /// The rate limiter is in another process, which does not answer.
    LimiterUnavailable,
    /// Work of its priority is being given up.
    Shed,
    /// Too many requests are under way.
    ConcurrencyLimit,
    /// The edge that it was for is full. A handler finds that out, and
    /// [rejects](super::Admission::reject) it.
    Overflow,
}

impl Cause {
    /// Every cause.
    pub const ALL: [Self; 7] = [
        Self::RateLimit,
        Self::TooManyKeys,
        Self::AboveBurst,
        Self::LimiterUnavailable,
        Self::Shed,
        Self::ConcurrencyLimit,
        Self::Overflow,
    ];

    /// Its name in a label.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::RateLimit => "rate_limit",
            Self::TooManyKeys => "too_many_keys",
            Self::AboveBurst => "above_burst",
            Self::LimiterUnavailable => "limiter_unavailable",
            Self::Shed => "shed",
            Self::ConcurrencyLimit => "concurrency_limit",
            Self::Overflow => "overflow",
        }
    }

    /// 429 if the client asks too much, and 503 if the trouble is the server's.
    pub fn status(self) -> StatusCode {
        match self {
            Self::RateLimit | Self::TooManyKeys | Self::AboveBurst => StatusCode::TOO_MANY_REQUESTS,
            Self::LimiterUnavailable | Self::Shed | Self::ConcurrencyLimit | Self::Overflow => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::RateLimit => "over the rate limit\n",
            Self::TooManyKeys => "the rate limiter has no room for another client\n",
            Self::AboveBurst => "the request costs more than the rate limit's burst\n",
            Self::LimiterUnavailable => "the rate limiter is unavailable\n",
            Self::Shed => "overloaded: requests of this priority are being shed\n",
            Self::ConcurrencyLimit => "overloaded: too many requests are under way\n",
            Self::Overflow => "overloaded: the queue is full\n",
        }
    }
}

/// A verdict against a request. The response carries it as an extension, for a layer further out
/// that logs it or words it differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// Why.
    pub cause: Cause,
    /// When to try again. `None` if no retry can succeed.
    pub retry_after: Option<Duration>,
}

impl Rejection {
    /// One that may be retried after `wait`.
    pub const fn new(cause: Cause, wait: Duration) -> Self {
        let retry_after = Some(wait);
        Self { cause, retry_after }
    }

    pub(super) fn into_response<B: From<&'static str>>(self) -> Response<B> {
        let mut response = Response::new(self.cause.explanation().into());
        *response.status_mut() = self.cause.status();
        let headers = response.headers_mut();
        let text = HeaderValue::from_static("text/plain; charset=utf-8");
        headers.insert(CONTENT_TYPE, text);
        if let Some(wait) = self.retry_after {
            headers.insert(RETRY_AFTER, rounded_up(wait, Duration::from_secs(1)));
            headers.insert(RETRY_AFTER_MS, rounded_up(wait, Duration::from_millis(1)));
        }
        response.extensions_mut().insert(self);
        response
    }
}

/// So that a client that obeys is never early.
fn rounded_up(wait: Duration, unit: Duration) -> HeaderValue {
    let units = wait.as_nanos().div_ceil(unit.as_nanos());
    u64::try_from(units).unwrap_or(u64::MAX).into()
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        let cause = match refusal {
            Refusal::TooManyKeys(_) => Cause::TooManyKeys,
            Refusal::AboveBurst => Cause::AboveBurst,
            Refusal::Unavailable(_) => Cause::LimiterUnavailable,
            _ => Cause::RateLimit,
        };
        let retry_after = refusal.retry_after();
        Self { cause, retry_after }
    }
}

/// Something for each cause and priority.
pub(super) type Table<T> = [[T; Priority::ALL.len()]; Cause::ALL.len()];

/// Rejected requests by cause and priority. Serialises as a map of maps of those that occurred.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rejections(pub(super) Table<u64>);

impl Rejections {
    /// How many requests of `priority` were rejected for `cause`.
    pub fn count(&self, cause: Cause, priority: Priority) -> u64 {
        self.0[cause as usize][priority as usize]
    }

    /// The count over all causes and priorities.
    pub fn total(&self) -> u64 {
        self.0.as_flattened().iter().sum()
    }

    /// Every count, zeros included.
    pub fn iter(&self) -> impl Iterator<Item = (Cause, Priority, u64)> {
        Cause::ALL.into_iter().flat_map(move |cause| {
            Priority::ALL.map(|priority| (cause, priority, self.count(cause, priority)))
        })
    }
}

impl Serialize for Rejections {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut causes = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (cause, priority, count) in self.iter().filter(|&(.., count)| count > 0) {
            let classes = causes.entry(cause.as_str()).or_default();
            classes.insert(priority.as_str(), count);
        }
        causes.serialize(serializer)
    }
}
