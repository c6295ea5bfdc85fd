//! Token buckets that processes share.

mod teller;

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dataflow_ops::Capacity;
use dataflow_ops::overload::{KeyedBuckets, Rate, RateLimiter, Refusal, Shortfall};
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use self::teller::{Health, Request, Teller};
use super::Redis;
use super::error::Result;

/// How long a caller waits for Redis before it gets the answer of [`WhenDown`].
const PATIENCE: Duration = Duration::from_secs(1);

/// When a caller that was refused for want of Redis should ask again.
const RETRY_AFTER: Duration = Duration::from_millis(250);

type Answer = Result<Duration, Refusal>;

/// What a global bucket answers while Redis is down, and to a caller whose reply is a second late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenDown {
    /// [`Refusal::Unavailable`], so a throttle waits. The limit is never passed.
    Refuse,
    /// Yes, with no limit.
    Admit,
    /// What a bucket of this process alone does, at this rate: say, its share of the whole.
    Local(Rate),
}

/// One token bucket for all the processes that name the same key, on the server's clock. It starts
/// full, and works in a full Redis too. Clones share a connection.
///
/// An answer takes a round trip, which all callers who ask at once share. To pace more items than
/// that allows, charge for batches of them.
#[derive(Clone, Debug)]
pub struct GlobalBucket(GlobalKeyedBuckets);

impl GlobalBucket {
    /// The bucket kept under the Redis key `name`. Every process should give the same `rate`.
    ///
    /// # Errors
    ///
    /// If Redis cannot be reached, or `name` holds something else.
    pub async fn connect(
        redis: &Redis,
        name: &str,
        rate: Rate,
        when_down: WhenDown,
    ) -> Result<Self> {
        let buckets = GlobalKeyedBuckets::connect(redis, name, Capacity::ONE, rate, when_down);
        buckets.await.map(Self)
    }

    /// How many answers have come from [`WhenDown`].
    pub fn fallbacks(&self) -> u64 {
        self.0.fallbacks()
    }
}

impl RateLimiter for GlobalBucket {
    type Answer = BoxFuture<'static, Answer>;

    fn take(&self, (): (), cost: u32, shortfall: Shortfall) -> Self::Answer {
        self.0.take("", cost, shortfall)
    }
}

/// A [`GlobalBucket`] for each key, by its `Display` text. As with
/// [`KeyedBuckets`], a key is forgotten when its bucket is full again, and a new key past the bound
/// is refused.
#[derive(Clone)]
pub struct GlobalKeyedBuckets(Arc<Shared>);

struct Shared {
    rate: Rate,
    requests: mpsc::Sender<Request>,
    health: Arc<Health>,
    fallback: Fallback,
}

enum Fallback {
    Always(Answer),
    Local(Box<KeyedBuckets<String>>),
}

impl GlobalKeyedBuckets {
    /// At most `keys` buckets, all kept under the Redis key `name`.
    ///
    /// # Errors
    ///
    /// If Redis cannot be reached, or `name` holds something else.
    pub async fn connect(
        redis: &Redis,
        name: &str,
        keys: Capacity,
        rate: Rate,
        when_down: WhenDown,
    ) -> Result<Self> {
        let (requests, health) = Teller::spawn(redis, name, keys, rate).await?;
        let fallback = match when_down {
            WhenDown::Refuse => Fallback::Always(Err(Refusal::Unavailable(RETRY_AFTER))),
            WhenDown::Admit => Fallback::Always(Ok(Duration::ZERO)),
            WhenDown::Local(rate) => Fallback::Local(Box::new(KeyedBuckets::new(keys, rate))),
        };
        Ok(Self(Arc::new(Shared {
            rate,
            requests,
            health,
            fallback,
        })))
    }

    /// How many answers have come from [`WhenDown`].
    pub fn fallbacks(&self) -> u64 {
        self.0.health.fallbacks.load(Relaxed)
    }
}

impl Shared {
    async fn ask(&self, key: &str, cost: u32, shortfall: Shortfall) -> Option<Answer> {
        if self.health.is_down.load(Relaxed) {
            return None;
        }
        let (reply, answer) = oneshot::channel();
        let request = Request {
            key: key.to_owned(),
            cost,
            shortfall,
            reply,
        };
        self.requests.send(request).await.ok()?;
        answer.await.ok()
    }

    fn fall_back(&self, key: String, cost: u32, shortfall: Shortfall) -> Answer {
        self.health.fallbacks.fetch_add(1, Relaxed);
        match &self.fallback {
            Fallback::Always(answer) => *answer,
            Fallback::Local(buckets) => match buckets.take(key, cost, shortfall).into_inner() {
                // The global burst allows it, so a retry can succeed.
                Err(Refusal::AboveBurst) => Err(Refusal::Unavailable(RETRY_AFTER)),
                answer => answer,
            },
        }
    }
}

impl<K: Display> RateLimiter<K> for GlobalKeyedBuckets {
    type Answer = BoxFuture<'static, Answer>;

    fn take(&self, key: K, cost: u32, shortfall: Shortfall) -> Self::Answer {
        if shortfall == Shortfall::Refuse && cost as usize > self.0.rate.burst().get() {
            return ready(Err(Refusal::AboveBurst)).boxed();
        }
        let (shared, key) = (self.0.clone(), key.to_string());
        Box::pin(async move {
            let answer = timeout(PATIENCE, shared.ask(&key, cost, shortfall)).await;
            let answer = answer.ok().flatten();
            answer.unwrap_or_else(|| shared.fall_back(key, cost, shortfall))
        })
    }
}

impl fmt::Debug for GlobalKeyedBuckets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GlobalKeyedBuckets")
            .field("rate", &self.0.rate)
            .finish_non_exhaustive()
    }
}
