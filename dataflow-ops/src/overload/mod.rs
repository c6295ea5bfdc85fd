//! What to do when there is more work than capacity.
//!
//! Each lever is a component that knows nothing of streams and works from any thread, with an
//! operator over it.
//!
//! | to | component | operator |
//! |---|---|---|
//! | cap a rate | [`TokenBucket`], [`KeyedBuckets`] | [`throttle`](OverloadExt::throttle), [`rate_limit`](OverloadExt::rate_limit) |
//! | give up what matters least | [`Shedding`], on a [`Pressure`] | [`shed`](OverloadExt::shed) |
//! | do less for each item | [`Bypass`] | [`map_optional`](OverloadExt::map_optional), [`Bypass::around`] |
//! | skip what is too late | [`Timestamp`], [`Stamped`] | [`expire`](OverloadExt::expire), [`expire_by`](OverloadExt::expire_by) |
//! | know how long recovery takes | [`Backlog`](crate::Backlog) | |

mod bucket;
mod bypass;
mod expiry;
mod keyed;
mod limiter;
mod pressure;
mod shed;
mod shedding;
mod throttle;

use std::time::Duration;

pub use bucket::{Rate, TokenBucket};
pub use bypass::{Bypass, MapOptional};
use dataflow_core::{Publisher, Stepped};
pub use expiry::{Expire, ExpireBy, Stamped, Timestamp};
pub use keyed::KeyedBuckets;
pub use limiter::{RateLimiter, Refusal, Shortfall};
pub use pressure::{InFlight, InFlightGuard, Load, Pressure};
pub use shed::Shed;
pub use shedding::{Priority, Shedding};
pub use throttle::{Limited, RateLimit, Refused, Throttle};

/// Operators that keep a stream within what its consumer can do.
///
/// Unless it says otherwise, each **emits** in its input's order, **backpressures** and
/// **cancels** when downstream does, **completes** with its input, and **holds** and **discards**
/// nothing.
pub trait OverloadExt: Publisher + Sized {
    /// Makes each item wait for a token from `limiter`.
    ///
    /// - **Backpressures** while an item waits. It takes tokens only for items that are in demand.
    /// - **Holds** that one item. Behind a conflating edge it waits for the token first, so the
    ///   item stays fresh in the edge.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::{Rate, TokenBucket};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let start = tokio::time::Instant::now();
    /// let database = TokenBucket::new(Rate::per_second(capacity!(100), capacity!(10)));
    /// from_iter(0..310).throttle(database).for_each(drop).await?;
    /// assert_eq!(start.elapsed().as_secs(), 3);
    /// # Ok(()) }
    /// ```
    fn throttle<L: RateLimiter>(self, limiter: L) -> Throttle<Self, L> {
        Limited::after(self, limiter, |_| ((), 1), Some(|| ((), 1)))
    }

    /// Like [`throttle`](Self::throttle), where `charge` gives each item's key and cost. The key
    /// of a single bucket is `()`.
    ///
    /// A cost above the burst waits for the difference, and a new key waits for room. Order is
    /// kept, so a key that waits holds back the others: to isolate them, use
    /// [`rate_limit_by`](Self::rate_limit_by).
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::{Rate, TokenBucket};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let start = tokio::time::Instant::now();
    /// let rows = TokenBucket::new(Rate::per_second(capacity!(100), capacity!(100)));
    /// let batches = from_iter([vec![0; 100], vec![0; 200]]);
    /// batches.throttle_by(rows, |batch| ((), batch.len() as u32)).for_each(drop).await?;
    /// assert_eq!(start.elapsed().as_secs(), 2);
    /// # Ok(()) }
    /// ```
    fn throttle_by<L, K, F>(self, limiter: L, charge: F) -> Throttle<Self, L, K, F>
    where
        L: RateLimiter<K>,
        F: FnMut(&Self::Item) -> (K, u32),
    {
        Limited::after(self, limiter, charge, None)
    }

    /// Takes a token from `limiter` for each item, and never waits for one.
    ///
    /// - **Emits** `Ok(item)`, or else the item as [`Refused`], which says when to retry.
    /// - **Holds** the one item that it is asking about.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::{Rate, TokenBucket};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let bucket = TokenBucket::new(Rate::per_second(capacity!(1), capacity!(2)));
    /// let admitted = from_iter(1..=9).rate_limit(bucket).filter_map(Result::ok);
    /// assert_eq!(admitted.fold(0, |count, _| count + 1).await?, 2);
    /// # Ok(()) }
    /// ```
    fn rate_limit<L: RateLimiter>(self, limiter: L) -> RateLimit<Self, L> {
        Limited::after(self, limiter, |_| ((), 1), None)
    }

    /// Like [`rate_limit`](Self::rate_limit), where `charge` gives each item's key and cost. A
    /// cost above the burst is always refused.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::{KeyedBuckets, Rate};
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let each = Rate::per_second(capacity!(1), capacity!(2));
    /// let admitted = from_iter(["a", "a", "a", "a", "b"])
    ///     .rate_limit_by(KeyedBuckets::new(capacity!(1000), each), |&tenant| (tenant, 1))
    ///     .filter_map(Result::ok);
    /// assert_eq!(admitted.fold(String::new(), |all, s| all + s).await?, "aab");
    /// # Ok(()) }
    /// ```
    fn rate_limit_by<L, K, F>(self, limiter: L, charge: F) -> RateLimit<Self, L, K, F>
    where
        L: RateLimiter<K>,
        F: FnMut(&Self::Item) -> (K, u32),
    {
        Limited::after(self, limiter, charge, None)
    }

    /// Gives up the items that `shedding` does not admit at the present `pressure`: the depth of
    /// the edge that comes next, or a count of work in flight.
    ///
    /// Critical items always pass, and meet the edge's own policy if it is full. What other tasks
    /// have staged for the same edge is not seen until they publish it.
    ///
    /// **Discards** as `Shed`, under the stage names `shed/low` and `shed/normal`. To answer or
    /// record those items, see [`Shed::on_discard`].
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::Depth;
    /// use dataflow_ops::overload::{Priority, Shedding};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let depth = Depth::new();
    /// let priority = |n: &u32| if n % 10 == 0 { Priority::Critical } else { Priority::Low };
    /// let served = from_iter(0..1000)
    ///     .shed(depth.clone(), Shedding::new(0.8, 0.95), priority)
    ///     .edge("work")
    ///     .report_depth(&depth)
    ///     .bounded(capacity!(20), Wait);
    /// assert_eq!(served.filter(|n| n % 10 == 0).fold(0, |count, _| count + 1).await?, 100);
    /// # Ok(()) }
    /// ```
    fn shed<G, F>(self, pressure: G, shedding: Shedding, priority: F) -> Shed<Self, G, F>
    where
        G: Pressure,
        F: FnMut(&Self::Item) -> Priority,
    {
        Shed::new(self, pressure, shedding, priority)
    }

    /// Applies `enrich` to each item, except under pressure, when items pass unchanged and
    /// `bypass` counts them. For an async lookup, see [`Bypass::around`].
    ///
    /// It reads the pressure once for each burst of up to 32 items.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::Depth;
    /// use dataflow_ops::overload::Bypass;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let depth = Depth::new();
    /// let bypass = Bypass::new(depth.clone(), 0.5);
    /// let plain = from_iter(0..1000)
    ///     .map(|id| (id, None))
    ///     .edge("orders")
    ///     .report_depth(&depth)
    ///     .bounded(capacity!(64), Wait)
    ///     .map_optional(bypass.clone(), |(id, _)| (id, Some("gold")))
    ///     .fold(0, |count, (_, tier)| count + u64::from(tier.is_none()));
    /// assert_eq!(plain.await?, bypass.bypassed());
    /// # Ok(()) }
    /// ```
    #[doc(alias = "degrade")]
    fn map_optional<G, F>(self, bypass: Bypass<G>, enrich: F) -> Stepped<Self, MapOptional<G, F>>
    where
        G: Pressure,
        F: FnMut(Self::Item) -> Self::Item,
    {
        Stepped::new("map_optional", self, MapOptional::new(bypass, enrich))
    }

    /// Unwraps each item that was [`Stamped`] no more than `life` ago. Stamp items in front of a
    /// queue, and put this behind it.
    ///
    /// **Discards** the rest, as `Expired`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::overload::Stamped;
    /// use std::time::Duration;
    ///
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let (inlet, queue) = hot("requests").bounded(capacity!(8), DropOldest);
    /// inlet.offer(Stamped::now("stale"));
    /// tokio::time::sleep(Duration::from_secs(2)).await;
    /// inlet.offer(Stamped::now("fresh"));
    /// drop(inlet);
    /// let served = queue.expire(Duration::from_secs(1));
    /// assert_eq!(served.fold(String::new(), |all, s| all + s).await?, "fresh");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "ttl")]
    fn expire<T>(self, life: Duration) -> Stepped<Self, Expire>
    where
        Self: Publisher<Item = Stamped<T>>,
    {
        Stepped::new("expire", self, Expire(life))
    }

    /// Keeps each item whose own `timestamp` is no more than `life` ago.
    ///
    /// **Discards** the rest, as `Expired`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use std::time::{Duration, SystemTime};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let quotes = from_iter([(SystemTime::UNIX_EPOCH, 1), (SystemTime::now(), 2)]);
    /// let fresh = quotes.expire_by(Duration::from_secs(3600), |quote| quote.0);
    /// assert_eq!(fresh.fold(0, |sum, quote| sum + quote.1).await?, 2);
    /// # Ok(()) }
    /// ```
    fn expire_by<S, F>(self, life: Duration, timestamp: F) -> Stepped<Self, ExpireBy<F>>
    where
        S: Timestamp,
        F: FnMut(&Self::Item) -> S,
    {
        Stepped::new("expire_by", self, ExpireBy(life, timestamp))
    }
}

impl<P: Publisher> OverloadExt for P {}
