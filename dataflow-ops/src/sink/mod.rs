//! The ends of a stream.

mod awaiting;
mod collect;
mod fold;
mod forward;
mod inlet;

pub use awaiting::Awaiting;
pub use collect::{Collect, Count, Last};
use dataflow_core::hub::{Feed, Feeding, Intake, Store};
use dataflow_core::{
    BoxError, Capacity, IntoStream, Publisher, Stepped, Subscribed, Subscriber, Terminal,
};
pub use fold::{Fold, ForEach};
pub use forward::Forward;
use futures::Sink;
use futures::sink::{SinkExt as _, SinkMapErr};
pub use inlet::InletSink;
use tokio::sync::mpsc::Sender;
use tokio::sync::mpsc::error::SendError;
use tokio_util::sync::{PollSendError, PollSender};

use crate::slice::{SliceExt, Take};

type Forwarding<P, S> = Terminal<P, Forward<S, <P as Publisher>::Item, <P as Publisher>::Receipt>>;
type Collecting<P> = Terminal<P, Collect<<P as Publisher>::Item, <P as Publisher>::Receipt>>;
type Keeping<P> = Terminal<P, Last<<P as Publisher>::Item, <P as Publisher>::Receipt>>;
type Channel<T> = SinkMapErr<PollSender<T>, fn(PollSendError<T>) -> SendError<()>>;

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

    /// Awaits the future that `f` makes of each item, one at a time.
    ///
    /// **Holds** that one item. **Cancels** by dropping its future, which settles nothing.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let began = tokio::time::Instant::now();
    /// from_iter([1, 2]).map(Duration::from_secs).for_each_async(tokio::time::sleep).await?;
    /// assert_eq!(began.elapsed().as_secs(), 3);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "foreachAsync")]
    fn for_each_async<Fut, F>(self, f: F) -> Terminal<Self, Awaiting<F, Fut, Self::Receipt>>
    where
        Fut: Future<Output = ()>,
        F: FnMut(Self::Item) -> Fut,
    {
        Terminal::new("for_each_async", self, Awaiting::new(f))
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

    /// Gives all the items, and settles their receipts only if it does.
    ///
    /// **Holds** at most `bound` items. One more fails the sink, as an overflow.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..=3).collect(capacity!(3)).await?, [1, 2, 3]);
    /// assert_eq!(from_iter(1..).collect(capacity!(3)).await.unwrap_err().stage(), "collect");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "collectList", alias = "seq")]
    fn collect(self, bound: Capacity) -> Collecting<Self> {
        Terminal::new("collect", self, Collect::new(bound))
    }

    /// Gives the first item, if there is one. It asks for no other, and **cancels** its input.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(7..).first().await?, Some(7));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "next", alias = "headOption")]
    fn first(self) -> Keeping<Stepped<Self, Take>> {
        Terminal::new("first", self.take(1), Last::new(false))
    }

    /// Gives the last item, if there is one. **Holds** the newest so far.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter(1..=3).last().await?, Some(3));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "lastOption")]
    fn last(self) -> Keeping<Self> {
        Terminal::new("last", self, Last::new(true))
    }

    /// Gives the number of items.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// assert_eq!(from_iter("abc".chars()).count().await?, 3);
    /// # Ok(()) }
    /// ```
    fn count(self) -> Terminal<Self, Count> {
        Terminal::new("count", self, Count(0))
    }

    /// Sends the items into a [`Sink`], which it flushes after each burst. A receipt is settled
    /// only once its item has been flushed.
    ///
    /// - **Backpressures** while it **holds** `unflushed` items, those inside `sink` included.
    /// - **Completes** once it has closed `sink`. After an error of its input it flushes `sink` and
    ///   drops it unclosed. An error of `sink` ends the stream at once.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let mut written = Vec::new();
    /// from_iter(1..=3).forward(capacity!(64), &mut written).await?;
    /// assert_eq!(written, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "into_sink")]
    fn forward<S>(self, unflushed: Capacity, sink: S) -> Forwarding<Self, S>
    where
        S: Sink<Self::Item, Error: Into<BoxError>>,
    {
        Terminal::new("forward", self, Forward::new(unflushed, sink))
    }

    /// Sends the items into a tokio channel. A receipt is settled once its item is in the channel.
    ///
    /// **Holds** one item while the channel is full, and fails if an item finds the receiver gone.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let (sender, mut receiver) = tokio::sync::mpsc::channel(8);
    /// from_iter(["hello"]).into_sender(sender).await?;
    /// assert_eq!(receiver.recv().await, Some("hello"));
    /// # Ok(()) }
    /// ```
    fn into_sender(self, sender: Sender<Self::Item>) -> Forwarding<Self, Channel<Self::Item>>
    where
        Self::Item: Send,
    {
        // The channel's own error carries the item, which need not be `Sync`.
        let channel: Channel<_> = PollSender::new(sender).sink_map_err(|_| SendError(()));
        Terminal::new("into_sender", self, Forward::new(Capacity::ONE, channel))
    }

    /// Publishes every item on a [`hub`](crate::hub()), for whoever has joined it.
    ///
    /// - **Backpressures** never. A receipt is settled as its item enters the hub.
    /// - **Completes** or fails every subscriber when its input does.
    /// - **Holds** and **discards** what the hub's bounds and policy say.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let (trades, feed) = hub("trades", capacity!(8)).bounded(capacity!(1024), Fail);
    /// let subscriber = trades.subscribe()?;
    /// from_iter(1..=3).into_hub(feed).await?;
    /// assert_eq!(subscriber.collect(capacity!(8)).await?, [1, 2, 3]);
    /// # Ok(()) }
    /// ```
    fn into_hub<S>(self, feed: Feed<S>) -> Terminal<Feeding<Self, S>, Intake<S>>
    where
        S: Store<Item = Self::Item>,
    {
        feed.after(self)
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
