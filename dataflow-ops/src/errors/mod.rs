//! Operators for the end of a stream, and for items that have failed.

mod ending;
mod recover;

use dataflow_core::{BoxError, Error, Name, Publisher, Unbounded, fan_in};
pub use ending::{MapErr, OnTerminate, Termination};
use futures::future::Either;
pub use recover::Recover;

use crate::transform::Watched;

/// Operators for the end of a stream, and for items that have failed.
///
/// Unless it says otherwise, each **emits** as its input does, **backpressures** and **cancels**
/// when downstream does, **completes** with its input, and **holds** and **discards** nothing.
pub trait ErrorExt: Publisher + Sized {
    /// Replaces the cause of the error that ends the stream. Its stage and its kind stay.
    ///
    /// An error that has to queue behind items is reported to the graph at once, so `f` may be
    /// called early, and in another task.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let ports = from_iter(["http"]).try_map(str::parse::<u16>).map_err(|_| "not a port");
    /// assert_eq!(ports.count().await.unwrap_err().to_string(), "`try_map` failed: not a port");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "onErrorMap", alias = "mapError")]
    fn map_err<E, F>(self, f: F) -> Watched<Self, MapErr<F>>
    where
        E: Into<BoxError>,
        F: FnOnce(Error) -> E + Send + 'static,
    {
        Watched::new("map_err", self, MapErr::new(f))
    }

    /// Lets `f` turn an error of its input into completion, with a last item or without, or pass
    /// an error on. The input's error does not fail the graph on its way here.
    ///
    /// `f` never gets a panic or a cancellation, and is not called once the graph has failed
    /// elsewhere. Receipts that the error left unsettled stay so.
    ///
    /// **Holds** the last item until there is demand.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let numbers = from_iter(["1", "x", "3"]).try_map(str::parse::<i8>);
    /// let marked = numbers.recover(|_| Ok(Some(-1)));
    /// assert_eq!(marked.collect(capacity!(3)).await?, [1, -1]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "onErrorReturn", alias = "onErrorComplete")]
    fn recover<F>(self, f: F) -> Recover<Self, F>
    where
        F: FnOnce(Error) -> Result<Option<Self::Item>, Error>,
    {
        Recover::new(self, f)
    }

    /// Runs everything so far as a task of its own, which sends each `Ok` to the first named edge
    /// and each `Err` to the second. An error's receipt travels with it, so it is settled only when
    /// the side output has dealt with it.
    ///
    /// **Backpressures**, **holds** and **discards** as each edge's bound and policy say.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let parsed = from_iter(["1", "x", "3"]).map(str::parse::<u8>);
    /// let (good, bad) = parsed.divert_errors(["numbers", "rejects"]);
    ///
    /// let mut graph = Graph::new();
    /// let good = graph.sink("use", good.bounded(capacity!(64), Wait).count());
    /// let bad = graph.sink("log", bad.bounded(capacity!(64), DropNewest).count());
    /// graph.run()?.wait().await?;
    /// assert_eq!((good.await?, bad.await?), (2, 1));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "divertTo")]
    fn divert_errors<T, E>(
        self,
        names: [impl Into<Name>; 2],
    ) -> (Unbounded<T, Self::Receipt>, Unbounded<E, Self::Receipt>)
    where
        Self: Publisher<Item = Result<T, E>, Receipt: Send + 'static> + Send + 'static,
        T: Send + 'static,
        E: Send + 'static,
    {
        fan_in([self]).split(names, |result| {
            result.map_or_else(Either::Right, Either::Left)
        })
    }

    /// Calls `f` exactly once, with how the stream ended at this point, even if it never ran.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use dataflow_ops::errors::Termination;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut ending = None;
    /// from_iter(1..).on_terminate(|how| ending = Some(how)).first().await?;
    /// assert_eq!(ending, Some(Termination::Cancelled));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "doFinally", alias = "watchTermination")]
    fn on_terminate<F: FnOnce(Termination)>(self, f: F) -> Watched<Self, OnTerminate<F>> {
        Watched::new("on_terminate", self, OnTerminate(Some(f)))
    }
}

impl<P: Publisher> ErrorExt for P {}
