//! Restarting what fails. Without this, an error or a panic ends the graph; a single stage can
//! also [`skip_panics`](dataflow_core::Stepped::skip_panics).

mod isolate;
mod lent;
mod restart;

use dataflow_core::Publisher;
pub use lent::Lent;
pub use restart::{Restart, Sourced};

use crate::resilience::Retry;

/// A source, with any stages after it, that is made anew by `factory` when it fails or panics.
///
/// - **Emits** what the current run emits. A new run starts after `retry`'s backoff.
/// - **Completes** when a run does, and fails with the last error once `retry`'s attempts are used
///   up. See [`Restart::forgiving_after`] for a source that fails now and then for ever.
/// - **Discards** what the failed run held, which stays unsettled.
///
/// The ledger adds up the edges of all runs under their names.
///
/// ```
/// # use std::time::Duration;
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let mut connections = [vec!["1", "lost"], vec!["2", "3"]].into_iter();
/// let connect = move || from_iter(connections.next().unwrap()).try_map(str::parse::<u8>);
/// let retry = Retry::new(capacity!(5), Duration::from_millis(100), Duration::from_secs(30));
/// assert_eq!(restart(retry, connect).fold(0, |sum, n| sum + n).await, Ok(6));
/// # }
/// ```
#[doc(alias = "RestartSource", alias = "retryWhen")]
pub fn restart<P: Publisher>(
    retry: Retry,
    mut factory: impl FnMut() -> P,
) -> Restart<Sourced, P, impl FnMut(Sourced) -> P> {
    Restart::new(Sourced::default(), retry, move |_| factory())
}

/// Restarting the stages in the middle of a stream.
pub trait SuperviseExt: Publisher + Sized {
    /// Like [`restart`], for stages that `factory` puts on this publisher. Each new run starts
    /// with fresh state, and goes on from the next item. An error of this publisher itself is
    /// passed on, since a restart could not mend it.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
    /// let retry = Retry::new(capacity!(5), Duration::from_millis(100), Duration::from_secs(30));
    /// let shares = from_iter([1, 0, 4]).restarting(retry, |input| input.map(|n| 8 / n));
    /// assert_eq!(shares.fold(0, |sum, n| sum + n).await, Ok(10));
    /// # }
    /// ```
    #[doc(alias = "RestartFlow")]
    fn restarting<P, F>(self, retry: Retry, factory: F) -> Restart<Lent<Self>, P, F>
    where
        P: Publisher,
        F: FnMut(Lent<Self>) -> P,
    {
        Restart::new(Lent::new(self), retry, factory)
    }
}

impl<P: Publisher> SuperviseExt for P {}
