//! Operators that batch items, or go by the clock.

pub(crate) mod alarm;
mod chunks;
mod newest;
mod timeout;
mod windows;

use std::hash::Hash;
use std::time::Duration;

pub use chunks::Chunks;
use chunks::Cut;
use dataflow_core::policy::Suits;
use dataflow_core::{Capacity, Publisher, kind};
pub use newest::Newest;
use newest::Rhythm;
use timeout::Counting;
pub use timeout::{Deadline, TimedOut};
pub use windows::{Tumbling, Window, Windows};

use crate::transform::{Holding, Watched};

type Chunked<P> = Holding<P, Chunks<<P as Publisher>::Item, <P as Publisher>::Receipt>>;
type Thinned<P> = Holding<P, Newest<<P as Publisher>::Item, <P as Publisher>::Receipt>>;
type Windowed<P, K, A, S, F, G> = Holding<P, Windows<K, A, <P as Publisher>::Receipt, S, F, G>>;

/// Operators that batch items, or go by tokio's clock.
///
/// Unless it says otherwise, each **emits** only against demand, however overdue its timer is,
/// **backpressures** and **cancels** when downstream does, **completes** or fails with its input
/// once it has emitted what it holds, and **discards** nothing. A batch carries the receipts of
/// all its items. [`on_discard`](Holding::on_discard) shows what is given up.
pub trait TimeExt: Publisher + Sized {
    /// Gathers items into chunks of `size`. The last may be shorter, but none is empty.
    ///
    /// **Holds** one chunk.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let pairs = from_iter(1..=3).chunks(capacity!(2));
    /// assert_eq!(pairs.collect(capacity!(2)).await?, [vec![1, 2], vec![3]]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "buffer", alias = "grouped")]
    fn chunks(self, size: Capacity) -> Chunked<Self> {
        Holding::new("chunks", self, Chunks::new(size, Cut::WhenFull))
    }

    /// Like [`chunks`](Self::chunks), but a chunk is also due `patience` after its first item.
    ///
    /// **Holds** one chunk, which goes on filling while downstream is busy. Behind a conflating
    /// edge it fills only against demand, so that nothing goes stale in it.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let (sender, rows) = inlet("rows").bounded(capacity!(8), Wait);
    /// sender.offer("only");
    /// let batches = rows.chunks_timeout(capacity!(500), Duration::from_millis(20));
    /// assert_eq!(batches.first().await?, Some(vec!["only"]));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "bufferTimeout", alias = "groupedWithin")]
    fn chunks_timeout(self, size: Capacity, patience: Duration) -> Chunked<Self> {
        Holding::new(
            "chunks_timeout",
            self,
            Chunks::new(size, Cut::after(patience)),
        )
    }

    /// Gathers the items that are ready, up to `size`, and never waits for more: chunks grow with
    /// the backlog, and cost no latency without one.
    ///
    /// **Holds** one chunk.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let (sender, rows) = inlet("rows").bounded(capacity!(8), Wait);
    /// sender.offer(1);
    /// sender.offer(2);
    /// assert_eq!(rows.ready_chunks(capacity!(500)).first().await?, Some(vec![1, 2]));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "batch")]
    fn ready_chunks(self, size: Capacity) -> Chunked<Self> {
        Holding::new("ready_chunks", self, Chunks::new(size, Cut::WhenDry))
    }

    /// Emits the newest item at the end of each `period` that had one.
    ///
    /// - **Backpressures** never. An item that waits for demand is replaced by a newer one.
    /// - **Holds** one item, and **discards** those that it replaces as `Superseded`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let sampled = from_iter(1..=100).sample(Duration::from_secs(1));
    /// assert_eq!(sampled.collect(capacity!(100)).await?, [100]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    fn sample(self, period: Duration) -> Thinned<Self> {
        assert!(!period.is_zero(), "a sampling period must be above zero");
        Holding::new("sample", self, Newest::new(Rhythm::Every(period)))
    }

    /// Emits an item once no other has followed it for `quiet`.
    ///
    /// - **Backpressures** never. An item that waits for demand is replaced by a newer one, which
    ///   has its own `quiet` to wait.
    /// - **Holds** one item, and **discards** those that it replaces as `Superseded`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let typed = from_iter(["r", "ru", "rust"]).debounce(Duration::from_millis(300));
    /// assert_eq!(typed.collect(capacity!(3)).await?, ["rust"]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "sampleTimeout")]
    fn debounce(self, quiet: Duration) -> Thinned<Self> {
        Holding::new("debounce", self, Newest::new(Rhythm::AfterQuiet(quiet)))
    }

    /// Fails with [`TimedOut`] when downstream has waited `limit` for an item. Time without demand
    /// does not count, so a slow sink is never taken for a silent source.
    ///
    /// **Holds** nothing.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let silence = from_stream(futures::stream::pending::<u8>());
    /// let error = silence.timeout(Duration::from_secs(5)).count().await.unwrap_err();
    /// assert_eq!(error.to_string(), "`timeout` failed: no item for 5s");
    /// # Ok(()) }
    /// ```
    fn timeout(self, limit: Duration) -> Watched<Self, Deadline> {
        Watched::new(
            "timeout",
            self,
            Deadline::new(limit, Counting::WhileDemanded),
        )
    }

    /// Fails with [`TimedOut`] when no item has passed for `limit`, be it that the source is silent
    /// or that the sink has stalled.
    ///
    /// **Holds** nothing.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let stuck = from_iter(1..)
    ///     .idle_timeout(Duration::from_secs(5))
    ///     .edge("work")
    ///     .bounded(capacity!(1), Wait)
    ///     .for_each_async(|_| tokio::time::sleep(Duration::from_secs(60)));
    /// assert_eq!(stuck.await.unwrap_err().stage(), "idle_timeout");
    /// # Ok(()) }
    /// ```
    #[doc(alias = "idleTimeout")]
    fn idle_timeout(self, limit: Duration) -> Watched<Self, Deadline> {
        Watched::new("idle_timeout", self, Deadline::new(limit, Counting::Always))
    }

    /// Folds each key's items into back-to-back windows of event time.
    ///
    /// `stamp` gives an item's key, and its time since any fixed epoch. `first` makes a window's
    /// value of its first item, and `add` folds in the others. Time is the latest stamp of any key,
    /// never the clock, so a replay gives the same windows. One stamp far in the future makes all
    /// that follows late: filter those out first.
    ///
    /// - **Emits** a window once time has passed its end by the allowed lateness: earliest first,
    ///   and then in the order in which they opened. When the input ends, so do the open windows,
    ///   marked as [partial](Window::is_partial).
    /// - **Holds** at most `open` windows over all keys, and one more while closed ones await
    ///   demand. `policy` is for an item that needs yet another: `DropNewest` gives up the item,
    ///   `DropOldest` the earliest window, and `Fail` ends the stream.
    /// - **Discards** an item whose window has closed as `Expired`, and what `policy` gives up as
    ///   `Overflow`.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use std::time::Duration;
    /// use dataflow_ops::time::Tumbling;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let volumes = from_iter([("BTC", 5, 1), ("BTC", 59, 2), ("BTC", 61, 4)]).tumbling_windows(
    ///     capacity!(1000),
    ///     Fail,
    ///     Tumbling::new(Duration::from_secs(60)),
    ///     |&(symbol, second, _)| (symbol, Duration::from_secs(second)),
    ///     |(_, _, size)| size,
    ///     |volume, (_, _, size)| *volume += size,
    /// );
    /// assert_eq!(volumes.map(|window| window.value).collect(capacity!(2)).await?, [3, 4]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "window")]
    fn tumbling_windows<K, A, S, F, G>(
        self,
        open: Capacity,
        policy: impl Suits<kind::Decoupled>,
        shape: Tumbling,
        stamp: S,
        first: F,
        add: G,
    ) -> Windowed<Self, K, A, S, F, G>
    where
        K: Hash + Eq,
        S: FnMut(&Self::Item) -> (K, Duration),
        F: FnMut(Self::Item) -> A,
        G: FnMut(&mut A, Self::Item),
    {
        let windows = Windows::new(open, policy.overflow(), shape, stamp, first, add);
        Holding::new("tumbling_windows", self, windows)
    }
}

impl<P: Publisher> TimeExt for P {}

/// How far `time` is past a whole number of `period`s.
fn since_multiple(time: Duration, period: Duration) -> Duration {
    Duration::from_nanos_u128(time.as_nanos() % period.as_nanos())
}
