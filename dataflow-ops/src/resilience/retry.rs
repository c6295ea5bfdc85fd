use std::sync::Arc;
use std::time::Duration;

use dataflow_core::Capacity;
use fastrand::Rng;
use parking_lot::Mutex;

use super::{CallPermit, DeadLetter, Limiter};

/// Why an attempt failed, which decides what happens next. `?` makes an error `Transient`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<E> {
    /// Another attempt may succeed.
    Transient(E),
    /// The downstream has too much to do. It is tried again, and an adaptive limit falls.
    Overloaded(E),
    /// No attempt will succeed, so no more are made.
    Permanent(E),
}

impl<E> Failure<E> {
    /// The error inside.
    pub fn into_inner(self) -> E {
        let (Self::Transient(error) | Self::Overloaded(error) | Self::Permanent(error)) = self;
        error
    }
}

impl<E> From<E> for Failure<E> {
    fn from(error: E) -> Self {
        Self::Transient(error)
    }
}

/// How much of a backoff is left to chance, so that calls that failed together do not return
/// together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Jitter {
    /// Any wait from zero to the backoff.
    #[default]
    Full,
    /// Any wait from half of the backoff to all of it.
    Equal,
    /// Exactly the backoff.
    None,
}

/// A bounded number of attempts, with exponential backoff and jitter. It knows nothing of streams.
///
/// ```
/// # use std::time::Duration;
/// use dataflow_ops::capacity;
/// use dataflow_ops::resilience::{Failure, Retry};
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let retry = Retry::new(capacity!(3), Duration::from_millis(50), Duration::from_secs(2));
/// let send = |_order| async { Err::<(), _>(Failure::Transient("no route")) };
/// let letter = retry.run("buy", send).await.unwrap_err();
/// assert_eq!((letter.item, letter.error, letter.attempts), ("buy", "no route", 3));
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Retry {
    attempts: Capacity,
    first_backoff: Duration,
    max_backoff: Duration,
    jitter: Jitter,
    /// Shared, or clones would draw the same waits.
    rng: Arc<Mutex<Rng>>,
}

impl Retry {
    /// At most `attempts` calls, the first included. The backoff starts at `first_backoff`, and
    /// doubles up to `max_backoff`.
    pub fn new(attempts: Capacity, first_backoff: Duration, max_backoff: Duration) -> Self {
        Self {
            attempts,
            first_backoff,
            max_backoff,
            jitter: Jitter::default(),
            rng: Arc::default(),
        }
    }

    /// Sets the jitter. The default is [`Jitter::Full`].
    #[must_use]
    pub fn with_jitter(mut self, jitter: Jitter) -> Self {
        self.jitter = jitter;
        self
    }

    /// Makes the jitter repeatable.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.rng = Arc::new(Mutex::new(Rng::with_seed(seed)));
        self
    }

    /// How long to wait after `failed` attempts, or `None` if there is none left.
    pub fn backoff(&self, failed: usize) -> Option<Duration> {
        if failed >= self.attempts.get() {
            return None;
        }
        // Doubled this often, even a nanosecond has passed the longest duration.
        const SATURATED: usize = 96;
        let doubled = (1..failed.min(SATURATED))
            .fold(self.first_backoff, |backoff, _| backoff.saturating_mul(2));
        let backoff = doubled.min(self.max_backoff);
        let spread = match self.jitter {
            Jitter::Full => backoff,
            Jitter::Equal => backoff / 2,
            Jitter::None => return Some(backoff),
        };
        let early = self.rng.lock().u128(..=spread.as_nanos());
        Some(backoff - Duration::from_nanos_u128(early))
    }

    /// Gives `call` a clone of `item` until it succeeds.
    ///
    /// # Errors
    ///
    /// The item and its last error, after a permanent failure or the last attempt.
    pub async fn run<T: Clone, U, E, Fut>(
        &self,
        item: T,
        call: impl FnMut(T) -> Fut,
    ) -> Result<U, DeadLetter<T, E>>
    where
        Fut: Future<Output = Result<U, Failure<E>>>,
    {
        self.drive(None, None, item, call).await
    }

    /// Like [`run`](Self::run), with a permit of `limiter` for each attempt. The limiter hears of
    /// every attempt, and no permit is held during a backoff.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub async fn run_limited<T: Clone, U, E, Fut>(
        &self,
        limiter: &Limiter,
        item: T,
        call: impl FnMut(T) -> Fut,
    ) -> Result<U, DeadLetter<T, E>>
    where
        Fut: Future<Output = Result<U, Failure<E>>>,
    {
        self.drive(Some(limiter), None, item, call).await
    }

    /// `permit` is for the first attempt, if the caller has one already.
    pub(super) async fn drive<T: Clone, U, E, Fut>(
        &self,
        limiter: Option<&Limiter>,
        mut permit: Option<CallPermit>,
        item: T,
        mut call: impl FnMut(T) -> Fut,
    ) -> Result<U, DeadLetter<T, E>>
    where
        Fut: Future<Output = Result<U, Failure<E>>>,
    {
        let mut attempts = 0;
        loop {
            if let (Some(limiter), None) = (limiter, &permit) {
                permit = Some(limiter.acquire().await);
            }
            attempts += 1;
            let backoff = {
                let result = call(item.clone()).await;
                if let Some(permit) = permit.take() {
                    report(permit, &result);
                }
                let (backoff, error) = match result {
                    Ok(output) => return Ok(output),
                    Err(Failure::Permanent(error)) => (None, error),
                    Err(failure) => (self.backoff(attempts), failure.into_inner()),
                };
                let Some(backoff) = backoff else {
                    return Err(DeadLetter {
                        item,
                        error,
                        attempts,
                    });
                };
                backoff
            };
            tokio::time::sleep(backoff).await;
        }
    }
}

fn report<U, E>(permit: CallPermit, result: &Result<U, Failure<E>>) {
    match result {
        Ok(_) => permit.success(),
        Err(Failure::Overloaded(_)) => permit.overload(),
        Err(Failure::Transient(_) | Failure::Permanent(_)) => permit.failure(),
    }
}
