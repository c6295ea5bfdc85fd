//! Seeded graphs of random shape, under random demand, stalls, faults, drains and cancels.
//!
//! `RANDOM_GRAPHS=5000..90000` runs other seeds than the default ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{
    Claim, Downstream, Token, Tokens, Upstream, probe_publisher, probe_subscriber,
};
use dataflow_ops::{Boxed, ErrorKind, Outcome, Pace, Role, Unbounded, inlet_with_receipts};
use fastrand::Rng;
use tokio::runtime::Builder;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

#[test]
fn on_one_thread_with_paused_time() {
    for seed in seeds(0..600) {
        let mut runtime = Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        // Stalls outlast the watchdog's patience, to tempt it into a false report.
        runtime.block_on(trial(
            seed,
            Duration::from_secs(1),
            Duration::from_secs(100_000),
        ));
    }
}

#[test]
fn on_several_threads() {
    let mut runtime = Builder::new_multi_thread();
    let runtime = runtime.worker_threads(4).enable_time().build().unwrap();
    for seed in seeds(0..150) {
        runtime.block_on(trial(
            seed,
            Duration::from_micros(300),
            Duration::from_secs(30),
        ));
    }
}

fn seeds(default: Range<u64>) -> Range<u64> {
    std::env::var("RANDOM_GRAPHS").map_or(default, |range| {
        let (from, to) = range.split_once("..").expect("a range such as 0..100");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Id {
    source: usize,
    /// The inputs by which it entered each fan-in, which tells its clones apart.
    path: u64,
    number: u64,
}

#[derive(Clone)]
struct Item {
    id: Id,
    _alive: Token,
}

/// What may come out of a stream.
#[derive(Clone)]
struct Model {
    ids: BTreeSet<Id>,
    lossless: bool,
    ordered: bool,
}

impl Model {
    fn keeping(mut self, keep: impl Fn(&Id) -> bool) -> Self {
        self.ids.retain(keep);
        self
    }
}

type Stream = (Boxed<Item, Claim>, Model);

enum Source {
    Probe(Upstream<Item>),
    /// With the number of items that it has accepted.
    Inlet(Arc<AtomicU64>),
}

struct Maker {
    rng: Rng,
    /// The unit of every wait.
    tick: Duration,
    tokens: Tokens,
    names: usize,
    sources: Vec<Source>,
    /// Senders and requesters.
    helpers: JoinSet<()>,
    /// Whether stages may fail, and edges overflow into an error.
    faulty: bool,
    fault_fired: Arc<AtomicBool>,
    /// Whether something ends before its input does, which abandons items and may hide a fault.
    quits_early: bool,
}

impl Maker {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn capacity(&mut self) -> Capacity {
        let bound = self.rng.choice([1, 1, 2, 3, 8, 40, 300]).unwrap();
        Capacity::try_from(bound).unwrap()
    }

    fn source(&mut self) -> Stream {
        let (source, tokens) = (self.sources.len(), self.tokens.clone());
        let most = self.rng.choice([3, 40, 400]).unwrap();
        let ids = (0..self.rng.u64(..most)).map(move |number| Id {
            source,
            path: 0,
            number,
        });
        let model = Model {
            ids: ids.clone().collect(),
            lossless: true,
            ordered: true,
        };
        let items = ids.map(move |id| Item {
            id,
            _alive: tokens.make(0),
        });
        if self.rng.u8(..4) > 0 {
            let (publisher, upstream) = probe_publisher();
            upstream.push(items);
            upstream.complete();
            self.sources.push(Source::Probe(upstream));
            return (publisher.boxed(), model);
        }
        let (inlet, edge) = inlet_with_receipts(self.name()).bounded(self.capacity(), Wait);
        let (accepted, mut rng, tick) = (Arc::<AtomicU64>::default(), self.rng.fork(), self.tick);
        self.sources.push(Source::Inlet(accepted.clone()));
        self.helpers.spawn(async move {
            for item in items {
                if inlet.send(item).await.is_err() {
                    return;
                }
                accepted.fetch_add(1, SeqCst);
                dawdle(&mut rng, tick).await;
            }
        });
        (edge.boxed(), model)
    }

    fn bound(&mut self, edge: Unbounded<Item, Claim>, mut model: Model) -> Stream {
        let (capacity, patience) = (self.capacity(), WaitThenShed(self.tick));
        let key = |item: &Item| item.id.number % 7;
        let weigh = |item: &Item| item.id.number as usize % 10;
        let choice = self.rng.u8(..24);
        model.lossless &= choice >= 9;
        model.ordered &= choice >= 4;
        let edge = match choice {
            0 => edge.on_backpressure_latest_by(capacity, Wait, key),
            1 => edge.on_backpressure_latest_by(capacity, DropOldest, key),
            2 => edge.on_backpressure_latest_by(capacity, patience, key),
            3 => edge.conflate_by(capacity, DropNewest, key, |old, new| *old = new),
            4 => edge.on_backpressure_latest(),
            5 => edge.bounded(capacity, DropNewest),
            6 => edge.bounded(capacity, DropOldest),
            7 => edge.bounded(capacity, patience),
            8 => edge.weighed(8, weigh).bounded(capacity, DropOldest),
            9 if self.faulty => edge.bounded(capacity, Fail),
            10..13 => edge.weighed(12, weigh).bounded(capacity, Wait),
            _ => edge.bounded(capacity, Wait),
        };
        (edge.boxed(), model)
    }

    /// True of one item now and then, if the graph is faulty.
    fn fault(&mut self) -> impl Fn(&Item) -> bool + use<> {
        let at = self.faulty.then(|| self.rng.u64(..60));
        let fired = self.fault_fired.clone();
        move |item| {
            let fires = Some(item.id.number) == at;
            fired.fetch_or(fires, SeqCst);
            fires
        }
    }

    /// Replaces one or more of `open` with what a random operator makes of them.
    fn grow(&mut self, open: &mut Vec<Stream>) {
        let (input, mut model) = open.swap_remove(self.rng.usize(..open.len()));
        let (name, fault) = (self.name(), self.fault());
        let names = [self.name(), self.name()];
        let is_even = |id: &Id| id.number.is_multiple_of(2);
        let halves = [
            model.clone().keeping(is_even),
            model.clone().keeping(|id| !is_even(id)),
        ];
        match self.rng.u8(..13) {
            0 | 1 => open.push(self.bound(input.edge(name), model)),
            2..5 => {
                let others = open.split_off(open.len().saturating_sub(self.rng.usize(1..4)));
                let (inputs, model) = join(others.into_iter().chain([(input, model)]));
                open.push(self.bound(fan_in(inputs).edge(name), model));
            }
            5 | 6 => {
                for branch in input.fan_out(names) {
                    let (capacity, choice, mut model) =
                        (self.capacity(), self.rng.u8(..7), model.clone());
                    model.lossless &= choice > 1;
                    let edge = match choice {
                        0 => branch.decoupled().bounded(capacity, DropOldest),
                        1 => branch.decoupled().on_backpressure_latest(),
                        2 => branch.weighed(2, |_| 1).coupled(capacity),
                        _ => branch.coupled(capacity),
                    };
                    open.push((edge.boxed(), model));
                }
            }
            7 => {
                let (even, odd) = fan_in([input]).split(names, move |item: Item| {
                    if is_even(&item.id) {
                        Either::Left(item)
                    } else {
                        Either::Right(item)
                    }
                });
                for (edge, model) in [even, odd].into_iter().zip(halves) {
                    open.push(self.bound(edge, model));
                }
            }
            8 if self.rng.bool() => {
                let edges = input.partition(names, move |item| usize::from(!is_even(&item.id)));
                for (edge, model) in edges.into_iter().zip(halves) {
                    open.push(self.bound(edge, model));
                }
            }
            8 => {
                model.lossless = false;
                for edge in input.balance(names) {
                    open.push(self.bound(edge, model.clone()));
                }
            }
            9 => {
                let call = move |item| if fault(&item) { quiet_panic() } else { item };
                let bridge = input.bounded_elastic(name, capacity!(3), self.capacity(), call);
                let ordered = self.rng.bool();
                model.ordered &= ordered;
                open.push((
                    if ordered { bridge } else { bridge.unordered() }.boxed(),
                    model,
                ));
            }
            12 => {
                // It looks like a ring for as long as the timer runs.
                let [quick, slow] = input.fan_out(names).map(|b| b.coupled(self.capacity()));
                let tick = self.tick;
                let slow = slow.map_async(capacity!(2), move |item| async move {
                    if item.id.number.is_multiple_of(32) {
                        sleep(3 * tick).await;
                    }
                    item
                });
                open.push((quick.zip(slow).map(|(item, _)| item).boxed(), model));
            }
            10 if self.rng.u8(..3) == 0 => {
                (self.quits_early, model.lossless) = (true, false);
                open.push((input.take(self.rng.usize(..50)).boxed(), model));
            }
            _ => {
                let panics = self.rng.bool();
                let checked = input.try_map(move |item| match fault(&item) {
                    true if panics => quiet_panic(),
                    true => Err("a planned fault"),
                    false => Ok(item),
                });
                open.push((checked.boxed(), model));
            }
        }
    }

    fn sink(&mut self, graph: &mut Graph, (input, mut model): Stream) -> (Downstream<Id>, Model) {
        let (subscriber, downstream) = probe_subscriber();
        graph.sink(self.name(), input.map(|item| item.id).subscribe(subscriber));
        let quits = self.rng.u8(..12) == 0;
        self.quits_early |= quits;
        model.lossless &= !quits;
        let (mut rng, tick, demand) = (self.rng.fork(), self.tick, downstream.clone());
        self.helpers.spawn(async move {
            let most = rng.choice([1, 4, 100]).unwrap();
            for _ in 0..rng.usize(..100) {
                dawdle(&mut rng, tick).await;
                demand.request(rng.u64(1..=most));
            }
            if quits {
                demand.cancel();
            } else {
                demand.request(u64::MAX);
            }
        });
        (downstream, model)
    }
}

/// The inputs of a fan-in, each of which marks its items, and the model of them all.
fn join(streams: impl Iterator<Item = Stream>) -> (Vec<Boxed<Item, Claim>>, Model) {
    let mut all = Model {
        ids: BTreeSet::new(),
        lossless: true,
        ordered: true,
    };
    let inputs = streams.zip(1..).map(|((input, model), lane)| {
        let mark = move |id: Id| Id {
            path: id.path * 5 + lane,
            ..id
        };
        all.ids.extend(model.ids.into_iter().map(mark));
        all.lossless &= model.lossless;
        all.ordered &= model.ordered;
        input
            .map(move |item| Item {
                id: mark(item.id),
                ..item
            })
            .boxed()
    });
    (inputs.collect(), all)
}

/// Unwinds without the message, which would bury a real failure.
fn quiet_panic() -> ! {
    std::panic::resume_unwind(Box::new("a planned panic"))
}

async fn dawdle(rng: &mut Rng, tick: Duration) {
    match rng.u8(..40) {
        0 => sleep(tick * rng.u32(1..6)).await,
        1..30 => tokio::task::yield_now().await,
        _ => {}
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Complete,
    Drain,
    Cancel,
}

async fn trial(seed: u64, tick: Duration, patience: Duration) {
    let mut rng = Rng::with_seed(seed);
    let mut maker = Maker {
        rng: rng.fork(),
        tick,
        tokens: Tokens::default(),
        names: 0,
        sources: Vec::new(),
        helpers: JoinSet::new(),
        faulty: rng.u8(..4) == 0,
        fault_fired: Arc::default(),
        quits_early: false,
    };
    let mut open: Vec<_> = (0..rng.usize(1..5)).map(|_| maker.source()).collect();
    for _ in 0..rng.usize(1..10) {
        maker.grow(&mut open);
    }
    let paces = [capacity!(1), capacity!(7), capacity!(64)].map(Pace::Count);
    let pace = paces.get(rng.usize(..4)).copied().unwrap_or(Pace::Clock);
    // A grace that never runs out cannot cover up a hang.
    let mut graph = Graph::new().with_pace(pace).with_grace(2 * patience);
    let sinks: Vec<_> = open
        .into_iter()
        .map(|stream| maker.sink(&mut graph, stream))
        .collect();

    let plan = graph.plan();
    let ending = rng.choice([
        Ending::Complete,
        Ending::Complete,
        Ending::Drain,
        Ending::Cancel,
    ]);
    let ending = ending.unwrap();
    // Shown only if the test fails.
    let _context = OnPanic(format!(
        "seed {seed}, {pace:?}, {ending:?}\n{}",
        plan.to_mermaid()
    ));
    let mut running = graph.run().unwrap();
    let monitor = running.monitor();
    let check_ledger = || {
        let edges = monitor.snapshot().edges;
        assert!(edges.iter().all(|edge| edge.balances()), "{edges:#?}");
        edges
    };
    for _ in 0..rng.usize(..60) {
        dawdle(&mut rng, tick).await;
        check_ledger();
    }
    match ending {
        Ending::Complete => {}
        Ending::Drain => running.drain(),
        Ending::Cancel => running.cancel(),
    }
    let outcome = timeout(patience, running.wait()).await;
    let outcome = outcome.unwrap_or_else(|_| panic!("it hangs: {:#?}", monitor.snapshot().edges));
    assert!(check_ledger().iter().all(|edge| edge.queued == 0));
    maker.helpers.shutdown().await;

    // A blocking call outlives the graph that cancelled it.
    let released = async {
        while maker.tokens.alive() > 0 || maker.probes().any(|p| !p.outstanding().is_empty()) {
            sleep(tick).await;
        }
    };
    timeout(patience, released)
        .await
        .expect("every item and receipt is dropped");

    // Each task may have one item in its hands: a sink, an edge's producer or an inlet's sender.
    let tasks = plan.nodes().iter().map(|node| match node.role {
        Role::Edge { .. } => node.inputs.len().max(1),
        Role::Sink { .. } => 1,
        _ => 0,
    });
    let (peak, bound) = (maker.tokens.peak(), plan.holds() + tasks.sum::<usize>());
    assert!(peak <= bound, "{peak} items were alive, of at most {bound}");

    maker.check_outcome(ending, &outcome);
    for (downstream, model) in sinks {
        maker.check_items(&downstream.take(), model, outcome.is_ok());
    }
}

impl Maker {
    fn probes(&self) -> impl Iterator<Item = &Upstream<Item>> {
        self.sources.iter().filter_map(|source| match source {
            Source::Probe(upstream) => Some(upstream),
            Source::Inlet(_) => None,
        })
    }

    fn check_outcome(&self, ending: Ending, outcome: &Outcome) {
        let fired = self.fault_fired.load(SeqCst);
        let expected = match outcome.as_ref().map_err(Error::kind) {
            Ok(()) => !fired || self.quits_early,
            Err(ErrorKind::Cancelled) => ending == Ending::Cancel,
            Err(ErrorKind::Overflow) => self.faulty,
            Err(ErrorKind::Failed) => fired,
            Err(ErrorKind::Panicked) => outcome
                .as_ref()
                .is_err_and(|error| error.cause().to_string() == "a planned panic"),
            Err(_) => false,
        };
        assert!(expected, "it ended with {outcome:?}");
        if outcome.is_ok() && !self.quits_early {
            assert!(self.probes().all(|probe| probe.abandoned().is_empty()));
        }
    }

    fn check_items(&self, got: &[Id], model: Model, whole: bool) {
        let taken = Vec::from_iter(self.sources.iter().map(|source| match source {
            Source::Probe(upstream) => upstream.emitted() as u64,
            Source::Inlet(accepted) => accepted.load(SeqCst),
        }));
        let distinct = BTreeSet::from_iter(got.iter().copied());
        assert_eq!(distinct.len(), got.len(), "an item came twice");
        assert!(distinct.is_subset(&model.ids), "an item went astray");

        let mut last = BTreeMap::new();
        for id in got.iter().filter(|_| model.ordered) {
            let before = last.insert((id.source, id.path), id.number);
            assert!(before < Some(id.number), "{id:?} came after {before:?}");
        }
        // A run that is cut short may lose the end of a lossless path, but never the middle.
        let is_due = |id: &&Id| match whole {
            true => id.number < taken[id.source],
            false => last.get(&(id.source, id.path)) > Some(&id.number),
        };
        let lost = model.ids.difference(&distinct).find(is_due);
        assert_eq!(lost.filter(|_| model.lossless), None, "it was lost");
    }
}

struct OnPanic(String);

impl Drop for OnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}
