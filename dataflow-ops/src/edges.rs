use dataflow_core::{Bridge, Capacity, Name, Publisher, Unbounded, Within, fan_in, fan_out, kind};

/// One branch of a fan-out of `P`.
type Branch<P> = Unbounded<<P as Publisher>::Item, <P as Publisher>::Receipt, kind::Branch>;

/// Operators that cross from one task or thread to another.
pub trait EdgeExt: Publisher + Sized {
    /// Runs everything so far as a task of its own, which writes into an edge called `name`.
    ///
    /// The edge is no publisher until it has a bound and a policy: see [`Unbounded`].
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let last_price = from_iter([("BTC", 1), ("BTC", 2), ("BTC", 3)])
    ///     .edge("prices")
    ///     .on_backpressure_latest_by(capacity!(1000), Wait, |tick| tick.0)
    ///     .fold(0, |_, tick| tick.1);
    /// assert_eq!(last_price.await?, 3);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "publish_on", alias = "publishOn", alias = "async")]
    fn edge(self, name: impl Into<Name>) -> Unbounded<Self::Item, Self::Receipt>
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
    {
        fan_in([self]).edge(name)
    }

    /// Runs everything so far as a task of its own, which gives every item to each named branch.
    /// Each branch must then be made [`coupled`](Unbounded::coupled) or
    /// [`decoupled`](Unbounded::decoupled).
    ///
    /// - **Backpressures** while any coupled branch is full.
    /// - **Completes** or fails every branch when its input does.
    /// - **Cancels** its input when every branch has been dropped.
    /// - **Holds** and **discards** what each branch's bound and policy say.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let [archive, screen] = from_iter(1..=1000).fan_out(["archive", "screen"]);
    /// let archive = archive.coupled(capacity!(64));
    /// let screen = screen.decoupled().on_backpressure_latest();
    ///
    /// let mut graph = Graph::new();
    /// let archived = graph.sink("count", archive.fold(0, |count, _| count + 1));
    /// let shown = graph.sink("show", screen.fold(0, |_, n| n));
    /// graph.run()?.wait().await?;
    /// assert_eq!((archived.await?, shown.await?), (1000, 1000));
    /// # Ok(()) }
    /// ```
    #[doc(alias = "broadcast", alias = "publish", alias = "tee")]
    fn fan_out<const N: usize>(self, names: [impl Into<Name>; N]) -> [Branch<Self>; N]
    where
        Self: Publisher<Item: Clone + Send + 'static, Receipt: Send + 'static> + Send + 'static,
    {
        let mut branches = fan_out(self, names).into_iter();
        std::array::from_fn(|_| branches.next().expect("a branch for each name"))
    }

    /// Applies a sub-pipeline: any function from a publisher to a publisher. The stages and edges
    /// that it adds are called `name/...`, so it can be used more than once in a graph.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// fn squares(input: impl Publisher<Item = u64, Receipt = ()> + Send + 'static) -> Edge<u64> {
    ///     input.map(|n| n * n).edge("squares").bounded(capacity!(16), Wait)
    /// }
    ///
    /// let mut graph = Graph::new();
    /// let fourth_powers = from_iter(1..=3).via("first", squares).via("second", squares);
    /// graph.sink("print", fourth_powers.for_each(|n| println!("{n}")));
    /// assert!(graph.plan().node("second/squares").is_some());
    /// ```
    #[doc(alias = "transform", alias = "compose")]
    fn via<P: Publisher>(
        self,
        name: impl Into<Name>,
        build: impl FnOnce(Within<Self>) -> P,
    ) -> Within<P> {
        Within::new(name, self, build)
    }

    /// Makes a blocking `call` for each item, on at most `threads` of tokio's blocking threads.
    /// Workers start when there is work and leave when there is none.
    ///
    /// - **Emits** results in the order of their items, or as they finish if it is made
    ///   [`unordered`](Bridge::unordered).
    /// - **Backpressures** while it holds `window` items. Behind a conflating edge it takes no
    ///   more than it has threads for, so that nothing goes stale while it waits.
    /// - **Completes** after its last result. A panic in `call` is an error that names the stage.
    /// - **Cancels** the calls that have not begun. One that has runs on, since a thread cannot
    ///   be interrupted, and nothing waits for it.
    /// - **Holds** at most `window` items: waiting, running or finished.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # fn blocking_lookup(id: u32) -> u32 { id * 10 }
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let rows = from_iter(1..=3)
    ///     .bounded_elastic("lookup", capacity!(8), capacity!(256), blocking_lookup);
    /// assert_eq!(rows.fold(0, |sum, n| sum + n).await?, 60);
    /// # Ok(()) }
    /// ```
    #[doc(
        alias = "boundedElastic",
        alias = "spawn_blocking",
        alias = "map_blocking"
    )]
    fn bounded_elastic<U, F>(
        self,
        name: impl Into<Name>,
        threads: Capacity,
        window: Capacity,
        call: F,
    ) -> Bridge<Self, U, F>
    where
        Self: Publisher<Item: Send + 'static, Receipt: Send + 'static>,
        U: Send + 'static,
        F: Fn(Self::Item) -> U + Send + Sync + 'static,
    {
        Bridge::new(self, name, threads, window, call)
    }
}

impl<P: Publisher> EdgeExt for P {}
