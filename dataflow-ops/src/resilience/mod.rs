//! Calls to a downstream that can be slow, full or wrong: concurrency limits, retry and dead
//! letters.
//!
//! [`Limiter`] and [`Retry`] know nothing of streams, so a server can use them as they are.

mod aimd;
mod dead_letter;
mod limiter;
mod retry;
mod retrying;

use std::sync::Arc;

pub use aimd::Aimd;
use dataflow_core::{Name, Publisher};
pub use dead_letter::DeadLetter;
use dead_letter::Outputs;
pub use limiter::{CallPermit, Limiter};
pub use retry::{Failure, Jitter, Retry};
use retrying::Policy;
pub use retrying::Retrying;

use crate::concurrent::{Limit, MapAsync};

/// Operators that try again, and set aside what still fails.
pub trait ResilienceExt: Publisher + Sized {
    /// [`map_async`](crate::ConcurrentExt::map_async) for a call that can fail: `call` gets a
    /// clone of the item for each attempt that `retry` allows.
    ///
    /// Each attempt takes its own permit of a [`Limiter`] and reports to it, so a call that is
    /// refused and then succeeds still lowers an adaptive limit.
    ///
    /// - **Emits** one `Result` for each item. A [`DeadLetter`] does not end the stream.
    /// - **Holds** each item, and the clone that its call has. An item in backoff keeps its place.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::resilience::{Failure, Retry};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let retry = Retry::new(capacity!(5), Duration::from_millis(50), Duration::from_secs(2));
    /// let parsed = from_iter(["1", "x"]).map_async_retry(capacity!(8), retry, async |text| {
    ///     text.parse::<u8>().map_err(Failure::Permanent)
    /// });
    /// assert_eq!(parsed.filter_map(Result::err).fold("", |_, dead| dead.item).await?, "x");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "retry", alias = "retryWhen", alias = "RetryFlow")]
    #[expect(clippy::type_complexity, reason = "an alias cannot hold `impl Future`")]
    fn map_async_retry<U, E, F, Fut>(
        self,
        limit: impl Into<Limit>,
        retry: Retry,
        call: F,
    ) -> MapAsync<
        Self,
        Retrying<Self::Item, F, impl Future<Output = Result<U, DeadLetter<Self::Item, E>>>>,
    >
    where
        Self::Item: Clone,
        F: Fn(Self::Item) -> Fut,
        Fut: Future<Output = Result<U, Failure<E>>>,
    {
        let limit = limit.into();
        let policy = Policy {
            retry,
            limiter: limit.limiter().cloned(),
            call,
        };
        let call = Retrying {
            policy: Arc::new(policy),
            attempts: Policy::attempts,
        };
        MapAsync::new("map_async_retry", self, limit, call)
    }

    /// Runs everything so far as a task of its own, which writes results into one edge and dead
    /// letters into another. Each needs a bound, a policy and a sink.
    ///
    /// A dead letter carries its item's receipt, which is settled when the dead-letter sink has
    /// finished with it. Give that edge the `Wait` policy, and no item is acknowledged unrecorded.
    ///
    /// - **Backpressures** while either edge makes it wait.
    /// - **Discards** nothing, but counts each dead letter as `DeadLettered`, in a stage with the
    ///   name of their edge.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::resilience::DeadLetter;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let letter = DeadLetter { item: 2, error: "poison", attempts: 3 };
    /// let (done, dead) = from_iter([Ok(1), Err(letter)]).dead_letters(["done", "dead"]);
    ///
    /// let mut graph = Graph::new();
    /// graph.sink("use", done.bounded(capacity!(64), Wait).for_each(drop));
    /// let kept = graph.sink("keep", dead.bounded(capacity!(8), Wait).fold(0, |_, l| l.item));
    /// graph.run()?.wait().await?;
    /// assert_eq!(kept.await?, 2);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "dlq", alias = "divertTo")]
    fn dead_letters<U, T, E>(self, names: [impl Into<Name>; 2]) -> Outputs<U, T, E, Self::Receipt>
    where
        Self: Publisher<Item = Result<U, DeadLetter<T, E>>> + Send + 'static,
        Self::Receipt: Send + 'static,
        U: Send + 'static,
        T: Send + 'static,
        E: Send + 'static,
    {
        dead_letter::divert(self, names.map(Into::into))
    }
}

impl<P: Publisher> ResilienceExt for P {}
