//! The latest tick of 1,000 instruments, for 500 subscribers of mixed speed.
//!
//! One subscriber in ten follows every instrument, and the others follow 50. Of each kind, six in
//! ten read as fast as they can, three pause for a millisecond after each tick, and one reads
//! nothing until the feed has ended. All must end with each instrument's last tick.

use std::pin::pin;
use std::time::{Duration, Instant};

use dataflow_ops::prelude::*;
use futures::future::join_all;
use futures::stream::{self, FuturesUnordered};
use futures::{Stream, StreamExt};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::{JoinHandle, coop::unconstrained};

use crate::scenario::Computed;
use crate::tick::{Tick, ticks};
use crate::{Contender, Measure, Scenario};

const INSTRUMENTS: u64 = 1000;
const SUBSCRIBERS: u64 = 500;
const PAUSE: Duration = Duration::from_millis(1);

/// A tick, and when it was made if it is one of those whose age is taken.
type Stamped = (Tick, Option<Instant>);

/// When the feed made its last tick, once it has.
type End = Option<Instant>;

#[derive(Clone, Copy, PartialEq)]
enum Load {
    /// As fast as the feed can. Ages are those seen by the fast and the slow subscribers.
    Flood,
    /// 20,000 ticks a second, which every contender sustains. Ages are those seen by the fast: a
    /// slow one's show only how often an instrument ticks.
    Paced,
}

impl Load {
    fn ticks(self, items: u64, end: watch::Sender<End>) -> impl Stream<Item = Stamped> + Send {
        let stamp = |every: u64| {
            move |tick: Tick| {
                if tick.sequence + 1 == items {
                    end.send_replace(Some(Instant::now()));
                }
                (tick, tick.sequence.is_multiple_of(every).then(Instant::now))
            }
        };
        match self {
            Self::Flood => Either::Left(stream::iter(ticks(items).map(stamp(64)))),
            Self::Paced => {
                let timer = tokio::time::interval(Duration::from_millis(1));
                let timer = tokio_stream::wrappers::IntervalStream::new(timer);
                let beats = timer.flat_map(|_| stream::repeat(()).take(20));
                let paced = stream::iter(ticks(items)).zip(beats).map(|(tick, ())| tick);
                Either::Right(paced.map(stamp(7)))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Speed {
    Fast,
    Slow,
    Stalled,
}

#[derive(Clone)]
struct Client {
    number: u64,
    load: Load,
    end: watch::Receiver<End>,
}

impl Client {
    fn all(load: Load, end: &watch::Sender<End>) -> impl Iterator<Item = Self> {
        (0..SUBSCRIBERS).map(move |number| Self {
            number,
            load,
            end: end.subscribe(),
        })
    }

    fn follows(&self, instrument: u64) -> bool {
        self.number.is_multiple_of(10) || instrument % 20 == self.number % 20
    }

    fn speed(&self) -> Speed {
        match self.number / 10 % 10 {
            0..6 => Speed::Fast,
            6..9 => Speed::Slow,
            _ => Speed::Stalled,
        }
    }

    fn has_ended(&self) -> bool {
        self.end.borrow().is_some()
    }

    /// Takes no age once the feed has ended, when ticks grow old only because no newer ones come.
    #[inline]
    fn show(&self, mut screen: Screen, row: u64, (tick, made): Stamped) -> Screen {
        screen.rows[row as usize] = Tick::add_to(0, tick);
        if let Some(made) = made
            && (self.load == Load::Flood || self.speed() == Speed::Fast)
            && !self.has_ended()
        {
            screen.ages.push(made.elapsed());
        }
        screen
    }

    /// Reads as one of those that are not fast.
    async fn dawdle(mut self, ticks: impl Stream<Item = Stamped>) -> Computed {
        if self.speed() == Speed::Stalled {
            let ended = self.end.wait_for(Option::is_some).await;
            drop(ended.expect("the feed says when it ends"));
        }
        let (mut ticks, mut screen) = (pin!(ticks), Screen::of(INSTRUMENTS));
        while let Some(tick) = ticks.next().await {
            screen = self.show(screen, tick.0.instrument, tick);
            if !self.has_ended() {
                tokio::time::sleep(PAUSE).await;
            }
        }
        screen.into()
    }
}

struct Screen {
    rows: Vec<u64>,
    ages: Vec<Duration>,
}

impl Screen {
    fn of(rows: u64) -> Self {
        let (rows, ages) = (vec![0; rows as usize], Vec::new());
        Self { rows, ages }
    }
}

impl From<Screen> for Computed {
    fn from(screen: Screen) -> Self {
        Self {
            checksum: screen.rows.into_iter().fold(0, u64::wrapping_add),
            delays: screen.ages,
            ..Self::default()
        }
    }
}

fn sum(mut all: Computed, one: Computed) -> Computed {
    all.checksum = all.checksum.wrapping_add(one.checksum);
    all.delays.extend(one.delays);
    all
}

/// Times `feed` alone, and then waits for the clients.
async fn run(
    feed: impl Future<Output = ()>,
    end: watch::Sender<End>,
    clients: Vec<JoinHandle<Computed>>,
) -> Computed {
    let start = Instant::now();
    feed.await;
    let took = Some(end.borrow().expect("the feed has ended") - start);
    let clients = join_all(clients).await.into_iter();
    let computed = clients.map(|client| client.expect("a client does not panic"));
    Computed {
        took,
        ..computed.fold(Computed::default(), sum)
    }
}

async fn ours(load: Load, items: u64) -> Computed {
    let (book, feed) = hub("book", capacity!(SUBSCRIBERS as usize))
        .latest_by_key(capacity!(INSTRUMENTS as usize), Fail);
    let end = watch::Sender::new(None);
    let clients = Client::all(load, &end).map(|client| {
        let filter = client.clone();
        let updates = book.subscribe_to(move |&instrument| filter.follows(instrument));
        let ticks = updates.expect("a seat").filter_map(Update::into_value);
        if client.speed() == Speed::Fast {
            let show = move |screen, tick: Stamped| client.show(screen, tick.0.instrument, tick);
            let screen = ticks.fold(Screen::of(INSTRUMENTS), show);
            tokio::spawn(async { screen.await.expect("the hub completes").into() })
        } else {
            let ticks = ticks.into_stream();
            tokio::spawn(client.dawdle(ticks.map(|tick| tick.expect("the hub completes"))))
        }
    });
    let clients = clients.collect();

    let updates = from_stream(load.ticks(items, end.clone()))
        .map(|tick| Update::Set(tick.0.instrument, tick));
    let mut graph = Graph::new();
    match load {
        Load::Flood => graph.sink_on_own_thread("feed", updates.into_hub(feed)),
        Load::Paced => graph.sink("feed", updates.into_hub(feed)),
    };
    let feed = async {
        let mut running = graph.run().expect("the graph starts");
        running.wait().await.expect("the graph completes");
    };
    run(feed, end, clients).await
}

type Receiver = watch::Receiver<Option<Stamped>>;

async fn changed(receiver: &mut Receiver) -> Option<Stamped> {
    receiver.changed().await.ok()?;
    *receiver.borrow_and_update()
}

/// A future for each instrument that lasts the whole run, so that a tick costs no allocation. Off
/// tokio's budget, which would have every ready one polled in vain once it was spent.
async fn follow_fast(client: Client, receivers: Vec<Receiver>) -> Computed {
    let client = &client;
    let follow = |mut receiver| async move {
        let mut screen = Screen::of(1);
        while let Some(tick) = changed(&mut receiver).await {
            screen = client.show(screen, 0, tick);
        }
        Computed::from(screen)
    };
    let instruments = FuturesUnordered::from_iter(receivers.into_iter().map(follow));
    unconstrained(instruments.fold(Computed::default(), async |all, one| sum(all, one))).await
}

/// Where the peer's feed runs.
#[derive(Clone, Copy)]
enum Sending {
    OnOwnThread,
    /// In a task, which lets the subscribers run after so many ticks.
    Yielding(u64),
}

async fn watches(load: Load, sending: Sending, items: u64) -> Computed {
    let senders = Vec::from_iter((0..INSTRUMENTS).map(|_| watch::Sender::new(None)));
    let end = watch::Sender::new(None);
    let clients = Client::all(load, &end).map(|client| {
        let followed = (0..INSTRUMENTS).filter(|&instrument| client.follows(instrument));
        let receivers = Vec::from_iter(followed.map(|n| senders[n as usize].subscribe()));
        if client.speed() == Speed::Fast {
            return tokio::spawn(follow_fast(client, receivers));
        }
        let next = |mut receiver| async { Some((changed(&mut receiver).await?, receiver)) };
        let streams = receivers.into_iter();
        let streams = streams.map(|receiver| Box::pin(stream::unfold(receiver, next)));
        tokio::spawn(client.dawdle(stream::select_all(streams)))
    });
    let clients = clients.collect();

    let ticks = load.ticks(items, end.clone());
    let send = async move {
        let mut ticks = pin!(ticks);
        while let Some(stamped @ (tick, _)) = ticks.next().await {
            senders[tick.instrument as usize].send_replace(Some(stamped));
            if matches!(sending, Sending::Yielding(every) if (tick.sequence + 1) % every == 0) {
                tokio::task::yield_now().await;
            }
        }
    };
    let feed = async move {
        let feed = match sending {
            Sending::OnOwnThread => {
                tokio::task::spawn_blocking(|| Handle::current().block_on(send))
            }
            Sending::Yielding(_) => tokio::spawn(send),
        };
        feed.await.expect("the feed does not panic");
    };
    run(feed, end, clients).await
}

fn scenario(name: &'static str, load: Load, measure: Measure) -> Scenario {
    let peer = |name, sending| Contender::new(name, move |items| watches(load, sending, items));
    Scenario {
        name,
        measure,
        items: match load {
            Load::Flood => 8_000_000,
            Load::Paced => 10_000,
        },
        ours: Contender::new("dataflow", move |items| ours(load, items)),
        peers: vec![
            peer("tokio watch, fed by a thread", Sending::OnOwnThread),
            peer("tokio watch, fed by a task", Sending::Yielding(4096)),
        ],
    }
}

pub fn all() -> [Scenario; 5] {
    [
        scenario("hub", Load::Flood, Measure::Throughput),
        scenario("hub_age_p99", Load::Flood, Measure::Latency(0.99)),
        scenario("hub_age_p999", Load::Flood, Measure::Latency(0.999)),
        scenario("hub_paced_age_p99", Load::Paced, Measure::Latency(0.99)),
        scenario("hub_paced_age_p999", Load::Paced, Measure::Latency(0.999)),
    ]
}
