//! What every rate limiter answers, wherever it keeps its buckets.

use std::sync::Arc;
use std::time::Duration;

/// Token buckets, one for each `K`.
///
/// The answer is a future, so that the buckets may live in another process. Those in this one,
/// [`TokenBucket`](super::TokenBucket) and [`KeyedBuckets`](super::KeyedBuckets), answer at once
/// and allocate nothing for it.
pub trait RateLimiter<K = ()> {
    /// How long to wait before going ahead, or why not to.
    type Answer: Future<Output = Result<Duration, Refusal>> + Unpin;

    /// Takes `cost` tokens from the bucket of `key`. A refusal takes none.
    fn take(&self, key: K, cost: u32, shortfall: Shortfall) -> Self::Answer;
}

impl<K, L: RateLimiter<K>> RateLimiter<K> for Arc<L> {
    type Answer = L::Answer;

    #[inline]
    fn take(&self, key: K, cost: u32, shortfall: Shortfall) -> L::Answer {
        (**self).take(key, cost, shortfall)
    }
}

/// What a [`RateLimiter`] does when a bucket has too few tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// It refuses, so tokens that are granted need no wait.
    Refuse,
    /// It lends them, and answers with the wait until they have accrued. Borrowers are served in
    /// the order in which they asked, and a cost above the burst just waits longer.
    Borrow,
}

/// Why a [`RateLimiter`] gave no tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The bucket will have enough after this long, unless others take them first.
    #[error("over the rate limit: retry in {0:?}")]
    Exhausted(Duration),
    /// The key is new, and none of the others can be forgotten before this long.
    #[error("the rate limiter has no room for another key: retry in {0:?}")]
    TooManyKeys(Duration),
    /// The cost is more than a full bucket holds.
    #[error("the cost is above the rate limit's burst, so no retry can succeed")]
    AboveBurst,
    /// The buckets are in another process, which does not answer.
    #[error("the rate limiter is unavailable: retry in {0:?}")]
    Unavailable(Duration),
}

impl Refusal {
    /// The earliest that a retry can succeed, if one ever can.
    pub fn retry_after(self) -> Option<Duration> {
        match self {
            Self::Exhausted(wait) | Self::TooManyKeys(wait) | Self::Unavailable(wait) => Some(wait),
            Self::AboveBurst => None,
        }
    }
}
