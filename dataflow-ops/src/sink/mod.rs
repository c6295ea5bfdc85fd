//! The ends of a stream.

mod fold;

use dataflow_core::{IntoStream, Publisher, Subscribed, Subscriber, Terminal};
pub use fold::{Fold, ForEach};

/// The ends of a stream. Await a sink to run it as a bare chain, or add it to a
/// [`Graph`](crate::Graph). An item's receipt is settled when the sink has finished with it.
pub trait SinkExt: Publisher + Sized {
    /// Calls `f` with each item. It runs on the async runtime: put blocking work behind
    /// [`bounded_elastic`](crate::EdgeExt::bounded_elastic).
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut seen = Vec::new();
    /// from_iter(1..=3).for_each(|n| seen.push(n)).await?;
    /// assert_eq!(seen, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    fn for_each<F: FnMut(Self::Item)>(self, f: F) -> Terminal<Self, ForEach<F>> {
        Terminal::new("for_each", self, ForEach(f))
    }

    /// Folds every item into one value, which is the sink's result.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter([3, 9, 4]).fold(0, i32::max).await?, 9);
    /// # Ok(()) }
    /// ```
    fn fold<A, F: FnMut(A, Self::Item) -> A>(self, initial: A, f: F) -> Terminal<Self, Fold<A, F>> {
        Terminal::new("fold", self, Fold::new(initial, f))
    }

    /// Ends the stream in a [`Subscriber`], which states its own demand. The sink's result is the
    /// subscriber.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// #[derive(Default)]
    /// struct OneAtATime(Option<Subscription>, Vec<u8>);
    ///
    /// impl Subscriber<u8> for OneAtATime {
    ///     fn on_subscribe(&mut self, subscription: Subscription) {
    ///         self.0.insert(subscription).request(1);
    ///     }
    ///     fn on_next(&mut self, item: u8) {
    ///         self.1.push(item);
    ///         self.0.as_ref().unwrap().request(1);
    ///     }
    ///     fn on_error(&mut self, _: Error) {}
    ///     fn on_complete(&mut self) {}
    /// }
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..=3).subscribe(OneAtATime::default()).await?.1, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    fn subscribe<S: Subscriber<Self::Item>>(self, subscriber: S) -> Terminal<Self, Subscribed<S>> {
        Terminal::new("subscribe", self, Subscribed::new(subscriber))
    }

    /// Makes it a `Stream` of results, which asks for one item each time that it is polled.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// use futures::TryStreamExt;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut numbers = from_iter(1..).into_stream();
    /// assert_eq!(numbers.try_next().await?, Some(1));
    /// # Ok(()) }
    /// ```
    fn into_stream(self) -> IntoStream<Self> {
        IntoStream::new(self)
    }
}

impl<P: Publisher> SinkExt for P {}
