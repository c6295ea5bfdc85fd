use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::{ArcSwap, Guard};
use dataflow_core::BoxError;
use futures::FutureExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

/// A value that is reloaded in the background, for lookups on the hot path.
///
/// Readers never wait, however long a reload takes. A reload that fails or panics leaves the last
/// good value in place. Reloads never overlap, and stop when the last clone is dropped.
///
/// ```
/// # use std::time::Duration;
/// # use dataflow_ops::{Refreshed, prelude::*};
/// # async fn fetch_rate() -> std::io::Result<u32> { Ok(2) }
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let rate = Refreshed::spawn(fetch_rate().await?, Duration::from_secs(60), fetch_rate);
/// let converted = from_iter([10, 20]).map(move |price| price * *rate.get());
/// assert_eq!(converted.fold(0, |sum, n| sum + n).await?, 60);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Refreshed<T> {
    current: Arc<ArcSwap<Loaded<T>>>,
    /// Aborts the reloading task when it is dropped.
    _task: Arc<JoinSet<()>>,
}

#[derive(Debug)]
struct Loaded<T> {
    value: Arc<T>,
    at: Instant,
    refreshes: u64,
    failures: u64,
    error: Option<BoxError>,
}

impl<T: Send + Sync + 'static> Refreshed<T> {
    /// Starts with `initial`, and calls `load` again `period` after each call has finished.
    /// `load` runs on the async runtime: have it use `spawn_blocking` for blocking work.
    ///
    /// # Panics
    ///
    /// If there is no tokio runtime.
    pub fn spawn<E, Load>(
        initial: T,
        period: Duration,
        mut load: impl FnMut() -> Load + Send + 'static,
    ) -> Self
    where
        E: Into<BoxError>,
        Load: Future<Output = Result<T, E>> + Send,
    {
        let current = Arc::new(ArcSwap::from_pointee(Loaded {
            value: Arc::new(initial),
            at: Instant::now(),
            refreshes: 0,
            failures: 0,
            error: None,
        }));
        let mut task = JoinSet::new();
        let published = current.clone();
        task.spawn(async move {
            loop {
                sleep(period).await;
                let reload = async { load().await.map_err(Into::into) };
                let reloaded = AssertUnwindSafe(reload).catch_unwind().await;
                let reloaded = reloaded.unwrap_or_else(|_| Err("the refresh panicked".into()));
                published.store(Arc::new(published.load().after(reloaded)));
            }
        });
        Self {
            current,
            _task: Arc::new(task),
        }
    }
}

impl<T> Refreshed<T> {
    /// The last good value, without waiting.
    #[inline]
    pub fn get(&self) -> Reading<T> {
        Reading(self.current.load())
    }
}

impl<T> Clone for Refreshed<T> {
    fn clone(&self) -> Self {
        Self {
            current: self.current.clone(),
            _task: self._task.clone(),
        }
    }
}

impl<T> Loaded<T> {
    fn after(&self, reloaded: Result<T, BoxError>) -> Self {
        match reloaded {
            Ok(value) => Self {
                value: Arc::new(value),
                at: Instant::now(),
                refreshes: self.refreshes + 1,
                error: None,
                ..*self
            },
            Err(error) => Self {
                value: self.value.clone(),
                failures: self.failures + 1,
                error: Some(error),
                ..*self
            },
        }
    }
}

/// A [`Refreshed`] value at one moment, which it dereferences to.
#[derive(Debug)]
pub struct Reading<T>(Guard<Arc<Loaded<T>>>);

impl<T> Reading<T> {
    /// How long ago the value was loaded. It keeps growing while a reload is stalled.
    pub fn age(&self) -> Duration {
        self.0.at.elapsed()
    }

    /// Reloads that have succeeded.
    pub fn refreshes(&self) -> u64 {
        self.0.refreshes
    }

    /// Reloads that have failed.
    pub fn failures(&self) -> u64 {
        self.0.failures
    }

    /// Why the latest reload failed, if it did.
    pub fn error(&self) -> Option<&BoxError> {
        self.0.error.as_ref()
    }
}

impl<T> Deref for Reading<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0.value
    }
}
