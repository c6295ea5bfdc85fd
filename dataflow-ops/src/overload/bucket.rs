//! The token bucket, kept as the one instant at which it will be full again (GCRA).

use std::future::{Ready, ready};
use std::time::Duration;

use dataflow_core::Capacity;
use dataflow_core::sync::Mutex;
use tokio::time::Instant;

use super::{Load, Pressure, RateLimiter, Refusal, Shortfall};

/// How fast a bucket fills, and how much it holds.
///
/// A caller that waits for its tokens has a burst of at least 2 ms of them. Timers tick each
/// millisecond, so a smaller bucket would overflow while the caller slept, and cap the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    tokens: Capacity,
    period: Duration,
    burst: Capacity,
}

impl Rate {
    /// A borrower may save up the tokens of this long, which is how late a timer may wake it.
    pub const MIN_SAVINGS: Duration = Duration::from_millis(2);

    /// `tokens` in each `period`, spread evenly, of which `burst` can be saved up.
    pub const fn new(tokens: Capacity, period: Duration, burst: Capacity) -> Self {
        Self {
            tokens,
            period,
            burst,
        }
    }

    /// `tokens` each second, of which `burst` can be saved up.
    pub const fn per_second(tokens: Capacity, burst: Capacity) -> Self {
        Self::new(tokens, Duration::from_secs(1), burst)
    }

    /// The tokens that accrue in each period.
    pub const fn tokens(self) -> Capacity {
        self.tokens
    }

    /// The time in which they accrue.
    pub const fn period(self) -> Duration {
        self.period
    }

    /// The tokens in a full bucket.
    pub const fn burst(self) -> Capacity {
        self.burst
    }
}

/// Nanoseconds times the rate's tokens. A token is a whole number of these, so nothing is rounded.
pub(super) type Ticks = u128;

/// The arithmetic that all the buckets of one rate share.
#[derive(Debug)]
pub(super) struct Meter {
    rate: Rate,
    epoch: Instant,
}

impl Meter {
    pub(super) fn new(rate: Rate) -> Self {
        let epoch = Instant::now();
        Self { rate, epoch }
    }

    pub(super) fn now(&self) -> Ticks {
        self.ticks(self.epoch.elapsed())
    }

    fn ticks(&self, time: Duration) -> Ticks {
        time.as_nanos() * self.rate.tokens.get() as u128
    }

    pub(super) fn duration(&self, ticks: Ticks) -> Duration {
        let nanos = ticks.div_ceil(self.rate.tokens.get() as u128);
        Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
    }

    /// Takes `cost` tokens from the bucket that is `full_at` that time.
    pub(super) fn take(
        &self,
        full_at: &mut Ticks,
        cost: u32,
        shortfall: Shortfall,
    ) -> Result<Duration, Refusal> {
        let (now, token) = (self.now(), self.rate.period.as_nanos());
        let price = token * u128::from(cost);
        let burst = token * self.rate.burst.get() as u128;
        let drawn = full_at.saturating_sub(now).saturating_add(price);
        let wait = match shortfall {
            _ if drawn <= burst => Duration::ZERO,
            Shortfall::Refuse if price > burst => return Err(Refusal::AboveBurst),
            Shortfall::Refuse => return Err(Refusal::Exhausted(self.duration(drawn - burst))),
            Shortfall::Borrow => {
                self.duration(drawn.saturating_sub(burst.max(self.ticks(Rate::MIN_SAVINGS))))
            }
        };
        *full_at = now.saturating_add(drawn);
        Ok(wait)
    }
}

/// One token bucket, which starts full. Share it between threads and streams in an `Arc`.
///
/// ```
/// use dataflow_ops::capacity;
/// use dataflow_ops::overload::{Rate, Refusal, TokenBucket};
///
/// let bucket = TokenBucket::new(Rate::per_second(capacity!(1), capacity!(5)));
/// assert_eq!(bucket.try_take(5), Ok(()));
/// assert!(matches!(bucket.try_take(5), Err(Refusal::Exhausted(_))));
/// ```
#[derive(Debug)]
pub struct TokenBucket {
    meter: Meter,
    full_at: Mutex<Ticks>,
}

impl TokenBucket {
    /// A bucket that fills at `rate`, by tokio's clock.
    pub fn new(rate: Rate) -> Self {
        Self {
            meter: Meter::new(rate),
            full_at: Mutex::new(0),
        }
    }

    /// Takes `cost` tokens, if it has them now.
    ///
    /// # Errors
    ///
    /// If it has too few, with when to retry.
    pub fn try_take(&self, cost: u32) -> Result<(), Refusal> {
        self.take((), cost, Shortfall::Refuse).into_inner()?;
        Ok(())
    }
}

impl RateLimiter for TokenBucket {
    type Answer = Ready<Result<Duration, Refusal>>;

    #[inline]
    fn take(&self, (): (), cost: u32, shortfall: Shortfall) -> Self::Answer {
        ready(self.meter.take(&mut self.full_at.lock(), cost, shortfall))
    }
}

/// The whole tokens that are missing, out of the burst. Shedding on it keeps the rest of the bucket
/// for work that matters more.
impl Pressure for TokenBucket {
    fn load(&self) -> Load {
        let Rate { period, burst, .. } = self.meter.rate;
        let full_at = *self.full_at.lock();
        let missing = full_at.saturating_sub(self.meter.now()) / period.as_nanos().max(1);
        Load::new(missing.try_into().unwrap_or(usize::MAX), burst)
    }
}
