//! Feeds at ten times what their consumers take, through everything that keeps state by key.

use std::collections::VecDeque;
use std::time::Duration;

use dataflow_ops::overload::KeyedBuckets;
use dataflow_ops::prelude::*;
use dataflow_ops::{Boxed, HotInlet, Observer, Running, Update};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

/// Ticks a second, over all feeds.
const RATE: u64 = 20_000;
const FEEDS: u64 = 4;
const OVERLOAD: u64 = 10;
/// The instruments that a feed quotes at one time.
const LISTED: u64 = 500;
/// After so many ticks a feed delists an instrument for good, and lists a new one.
const TICKS_PER_LISTING: u64 = 10;
/// Feeds start this far behind, so that every buffer meets its worst case at once.
const BACKLOG: Duration = Duration::from_millis(500);

const BOUND: Capacity = capacity!(1024);
const BRANCHES: [&str; 4] = ["screen", "archive", "bars", "book"];

#[derive(Clone)]
pub struct Tick {
    /// On the heap, so that a key which is kept shows.
    symbol: String,
    time: Duration,
}

fn symbol(tick: &Tick) -> String {
    tick.symbol.clone()
}

pub struct Market {
    running: Running,
    observer: Observer,
    /// Each gives the number of its ticks.
    feeds: JoinSet<u64>,
}

impl Market {
    /// Starts it. `archive` gets the ticks of one sink.
    pub fn open(archive: fn(Tick)) -> Self {
        let mut feeds = JoinSet::new();
        let inputs = (0..FEEDS).map(|feed| {
            let (inlet, edge) = hot(format!("feed {feed}")).bounded(BOUND, DropOldest);
            feeds.spawn(quote(feed, inlet));
            edge
        });
        let ticks = fan_in(inputs).edge("ticks").bounded(capacity!(256), Wait);
        let [screen, to_archive, bars, book] =
            ticks.fan_out(BRANCHES).map(|branch| branch.decoupled());

        let mut graph = Graph::new();
        let screen = slow(screen.on_backpressure_latest_by(BOUND, DropOldest, symbol))
            .bounded_elastic("render", capacity!(2), capacity!(2), |tick| tick);
        graph.sink("show", screen.for_each(drop));

        let saved = slow(to_archive.bounded(BOUND, DropOldest))
            .map_async(capacity!(16), async |tick| {
                sleep(Duration::from_millis(1)).await;
                tick
            })
            .ordered_by_key(symbol)
            .flat_map_merge(capacity!(4), |tick| {
                once(tick).edge("write").bounded(capacity!(1), Wait)
            });
        graph.sink("save", saved.for_each(archive));

        let quota = KeyedBuckets::new(BOUND, Rate::per_second(capacity!(100), capacity!(1)));
        let bars = slow(
            bars.weighed(16 << 10, |tick| tick.symbol.len())
                .bounded(BOUND, DropNewest),
        )
        .distinct_until_changed_by(BOUND, |tick| (symbol(tick), tick.time))
        .rate_limit_by(quota, |tick| (symbol(tick), 1))
        .filter_map(Result::ok)
        .group_by(BOUND, capacity!(1), symbol, |_, ticks| ticks.take(1))
        .tumbling_windows(
            capacity!(64),
            DropOldest,
            Tumbling::new(Duration::from_secs(1)),
            |tick| (symbol(tick), tick.time),
            |_| 1,
            |ticks, _| *ticks += 1,
        );
        graph.sink("chart", bars.for_each(drop));

        serve_clients(&mut graph, slow(book.bounded(BOUND, DropOldest)));

        let running = graph.run().unwrap();
        let observer = running.observe();
        Self {
            running,
            observer,
            feeds,
        }
    }

    /// The ticks that each branch has delivered.
    pub fn served(&self) -> [u64; 4] {
        let ledger = self.observer.snapshot();
        assert!(
            ledger.edges.iter().all(|edge| edge.balances()),
            "{ledger:#?}"
        );
        BRANCHES.map(|branch| ledger.edge(branch).unwrap().delivered)
    }

    /// Drains it, and checks that the overload was real.
    pub async fn close(mut self) {
        let served = self.served();
        self.running.drain();
        self.running.wait().await.unwrap();
        let ticks: u64 = self.feeds.join_all().await.into_iter().sum();
        let instruments = ticks / TICKS_PER_LISTING;
        println!("{ticks} ticks of about {instruments} instruments; {BRANCHES:?} took {served:?}");
        assert!(served.iter().all(|served| served * OVERLOAD <= ticks));
    }
}

/// A hub whose keys come and go, as do its clients.
fn serve_clients(graph: &mut Graph, ticks: Boxed<Tick>) {
    let (book, feed) = hub("hub", capacity!(2)).latest_by_key(BOUND, Fail);
    let mut listed = VecDeque::new();
    let updates = ticks.flat_map(move |tick| {
        listed.push_back(symbol(&tick));
        let is_full = listed.len() > LISTED as usize;
        let delisted = listed.pop_front_if(|_| is_full).map(Update::Remove);
        delisted
            .into_iter()
            .chain([Update::Set(tick.symbol, tick.time)])
    });
    graph.sink("publish", updates.into_hub(feed));
    let clients = from_iter(0_u64..).concat_map(move |_| book.subscribe().unwrap().take(100));
    graph.sink("clients", slow(clients).for_each(drop));
}

fn slow<P: Publisher<Receipt = ()> + Send + 'static>(branch: P) -> Boxed<P::Item>
where
    P::Item: Send,
{
    let rate = Rate::per_second(capacity!((RATE / OVERLOAD) as usize), capacity!(20));
    branch.throttle(TokenBucket::new(rate)).boxed()
}

/// Offers every tick that is due, however late it is woken, until the market closes.
async fn quote(feed: u64, inlet: HotInlet<Tick>) -> u64 {
    let (opened, mut rng, mut ticks) = (Instant::now(), fastrand::Rng::with_seed(feed), 0);
    loop {
        let time = opened.elapsed() + BACKLOG;
        while ticks < time.as_millis() as u64 * RATE / FEEDS / 1000 {
            let instrument = ticks / TICKS_PER_LISTING + rng.u64(..LISTED);
            let symbol = format!("{feed}:{instrument:08}");
            if !inlet.offer(Tick { symbol, time }).is_accepted() {
                return ticks;
            }
            ticks += 1;
        }
        sleep(Duration::from_millis(10)).await;
    }
}
