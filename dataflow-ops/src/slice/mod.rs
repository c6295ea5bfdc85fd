//! Operators that keep one stretch of a stream.

mod steps;
mod until;

use dataflow_core::{Publisher, Stepped};
pub use steps::{Skip, SkipWhile, Take, TakeWhile};
pub use until::TakeUntil;

use crate::transform::Watched;

/// Operators that keep one stretch of a stream.
///
/// Unless it says otherwise, each **emits** as its input does, **backpressures** and **cancels**
/// when downstream does, **completes** with its input, and **holds** and **discards** nothing.
pub trait SliceExt: Publisher + Sized {
    /// Passes the first `n` items, and never asks its input for more than that.
    ///
    /// **Completes** and **cancels** its input after the last of them.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..).take(3).fold(0, |sum, n| sum + n).await?, 6);
    /// # Ok(()) }
    /// ```
    fn take(self, n: usize) -> Stepped<Self, Take> {
        Stepped::new("take", self, Take(n))
    }

    /// Passes items for as long as `test` is true of them.
    ///
    /// **Completes** and **cancels** its input at the first that fails, which it **discards** as
    /// `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..).take_while(|n| n * n < 50).last().await?, Some(7));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "takeWhile")]
    fn take_while<F: FnMut(&Self::Item) -> bool>(self, test: F) -> Stepped<Self, TakeWhile<F>> {
        Stepped::new("take_while", self, TakeWhile(Some(test)))
    }

    /// Passes items until `stop` is ready. It looks between bursts, with demand or without.
    ///
    /// **Completes** and **cancels** its input then, with whatever that holds. To deliver those
    /// items too, [`drain`](crate::Monitor::drain) the graph instead.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let silence = from_stream(futures::stream::pending::<u8>());
    /// let closing = tokio::time::sleep(Duration::from_secs(60));
    /// assert_eq!(silence.take_until(closing).count().await?, 0);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "takeUntilOther", alias = "takeWithin")]
    fn take_until<F: Future>(self, stop: F) -> Watched<Self, TakeUntil<F>> {
        Watched::new("take_until", self, TakeUntil(Box::pin(stop)))
    }

    /// **Discards** the first `n` items, as `Filtered`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..).skip(2).first().await?, Some(3));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "drop")]
    fn skip(self, n: usize) -> Stepped<Self, Skip> {
        Stepped::new("skip", self, Skip(n))
    }

    /// **Discards** items, as `Filtered`, until the first of which `test` is false.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let rest = from_iter([0, 0, 5, 0]).skip_while(|&n| n == 0);
    /// assert_eq!(rest.collect(capacity!(4)).await?, [5, 0]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "skipWhile", alias = "dropWhile")]
    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, test: F) -> Stepped<Self, SkipWhile<F>> {
        Stepped::new("skip_while", self, SkipWhile(Some(test)))
    }
}

impl<P: Publisher> SliceExt for P {}
