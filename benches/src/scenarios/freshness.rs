//! How fresh delivered ticks are: 1,000 instruments, a million ticks a second from a feed thread,
//! and a consumer that takes 10 us over each. Every contender must end on the last prices.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use dataflow_ops::prelude::*;

use super::bridge::compute_for_10_us;
use super::in_graph;
use super::latest::{Book, ByHand, Locked, Table};
use crate::scenario::Computed;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

const INSTRUMENTS: usize = 1000;

struct Market {
    opened: Instant,
    /// The sequence number of each instrument's newest tick.
    newest: Vec<AtomicU64>,
}

impl Market {
    /// Gives each tick to `offer` when it is due, on a thread of its own.
    fn open(items: u64, offer: impl Fn(Tick) + Send + 'static) -> Arc<Self> {
        let market = Arc::new(Self {
            opened: Instant::now(),
            newest: (0..INSTRUMENTS).map(|_| 0.into()).collect(),
        });
        let feed = market.clone();
        std::thread::spawn(move || {
            for tick in ticks(items) {
                while Instant::now() < feed.due(tick) {}
                feed.newest[tick.instrument as usize].store(tick.sequence, Relaxed);
                offer(tick);
            }
        });
        market
    }

    /// Ages count from here, so a feed that is held up cannot hide it.
    fn due(&self, tick: Tick) -> Instant {
        self.opened + Duration::from_micros(tick.sequence)
    }

    fn consume(&self, (book, mut seen): (Book, Computed), tick: Tick) -> (Book, Computed) {
        let newest = self.newest[tick.instrument as usize].load(Relaxed);
        seen.superseded += usize::from(newest > tick.sequence);
        seen.delays.push(self.due(tick).elapsed());
        (book.apply(compute_for_10_us(tick)), seen)
    }
}

fn opening() -> (Book, Computed) {
    (Book::new(INSTRUMENTS as u64), Computed::default())
}

fn closing((book, seen): (Book, Computed)) -> Computed {
    let checksum = book.checksum();
    Computed { checksum, ..seen }
}

async fn ours(items: u64) -> Computed {
    let key = |tick: &Tick| tick.instrument;
    let (feed, latest) = hot("latest").on_backpressure_latest_by(capacity!(INSTRUMENTS), Fail, key);
    let market = Market::open(items, move |tick| _ = feed.offer(tick));
    closing(in_graph(latest.fold(opening(), move |state, tick| market.consume(state, tick))).await)
}

async fn by_hand<T: Table>(items: u64) -> Computed {
    let shared = Arc::new(ByHand::<T>::default());
    let feed = scopeguard::guard(shared.clone(), |feed| feed.close());
    let market = Market::open(items, move |tick| feed.put(tick));
    closing(
        shared
            .fold(opening(), |state, tick| market.consume(state, tick))
            .await,
    )
}

pub fn all() -> Vec<Scenario> {
    let measures = [
        ("freshness", Measure::Superseded),
        ("freshness/age_p50", Measure::Latency(0.5)),
        ("freshness/age_p99", Measure::Latency(0.99)),
    ];
    let scenario = |(name, measure)| Scenario {
        name,
        measure,
        items: 300_000,
        ours: Contender::ours(ours),
        peers: vec![
            Contender::new("Mutex<HashMap>, all pending at once", by_hand::<Locked>),
            Contender::new("Mutex<HashMap>, one at a time", by_hand::<Locked<1>>),
        ],
    };
    measures.map(scenario).into()
}
