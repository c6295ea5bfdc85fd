//! Loom models of the shipped code, one for each race. `scripts/loom` runs them.
//!
//! A lost wake-up shows as a deadlock. Tasks and blocking workers become loom threads.
#![cfg(dataflow_loom)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use dataflow_ops::prelude::*;
use dataflow_ops::{ErrorKind, Running, SendError};
use futures::{FutureExt, StreamExt as _};
use loom::future::block_on;
use loom::thread::JoinHandle;

const ONE: Capacity = capacity!(1);
const TWO: Capacity = capacity!(2);

fn model(preemptions: usize, race: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 10_000;
    builder.check(race);
}

fn thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    loom::thread::Builder::new()
        .stack_size(1 << 14)
        .spawn(work)
        .unwrap()
}

fn push<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

fn collect<P: Publisher>(publisher: P) -> Result<Vec<P::Item>, Error> {
    block_on(publisher.fold(Vec::new(), push).into_future())
}

fn run<T: Send + 'static>(edge: Edge<T>) -> (Running, dataflow_ops::Output<Vec<T>>) {
    let mut graph = Graph::new();
    let output = graph.sink("sink", edge.fold(Vec::new(), push));
    (graph.run().unwrap(), output)
}

#[test]
fn no_wake_up_is_lost_between_two_tasks() {
    model(4, || {
        assert_eq!(
            collect(from_iter(0..3).edge("e").bounded(ONE, Wait)),
            Ok(vec![0, 1, 2])
        );
    });
}

#[test]
fn no_wake_up_is_lost_between_an_offer_and_a_sleeping_consumer() {
    model(5, || {
        let (prices, edge) = hot("e").bounded(TWO, DropNewest);
        let producer = thread(move || (prices.offer(1), prices));
        assert_eq!(collect(edge.take(1)), Ok(vec![1]));
        assert_eq!(producer.join().unwrap().0, Offer::Queued);
    });
}

#[test]
fn no_wake_up_is_lost_in_a_fan_in() {
    model(2, || {
        let mut all = collect(
            fan_in([from_iter(0..2), from_iter(2..4)])
                .edge("e")
                .bounded(ONE, Wait),
        )
        .unwrap();
        all.sort_by_key(|n| n / 2);
        assert_eq!(all, [0, 1, 2, 3]);
    });
}

#[test]
fn no_wake_up_is_lost_at_the_key_bound() {
    model(2, || {
        let feeds = fan_in([from_iter(0..2), from_iter(2..3)]).edge("e");
        assert_eq!(
            collect(feeds.on_backpressure_latest_by(ONE, Wait, |&n| n))
                .unwrap()
                .len(),
            3
        );
    });
}

#[test]
fn a_sender_that_gives_up_passes_its_wake_up_on() {
    model(3, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let patient = orders.clone();
        let mut quitter = Box::pin(async move { orders.send(1).await });
        assert!((&mut quitter).now_or_never().is_none());
        let quitter = thread(move || drop(quitter));
        let patient = thread(move || block_on(patient.send(2)));
        assert_eq!(collect(edge), Ok(vec![0, 2]));
        assert_eq!(patient.join().unwrap(), Ok(()));
        quitter.join().unwrap();
    });
}

#[test]
fn no_wake_up_is_lost_in_a_coupled_fan_out() {
    model(2, || {
        let [a, b] = from_iter(0..2)
            .fan_out(["a", "b"])
            .map(|branch| branch.coupled(ONE));
        let (a, b) = (
            a.fold(Vec::new(), push).into_future(),
            b.fold(Vec::new(), push).into_future(),
        );
        let a = thread(move || block_on(a));
        assert_eq!(
            (block_on(b), a.join().unwrap()),
            (Ok(vec![0, 1]), Ok(vec![0, 1]))
        );
    });
}

#[test]
fn a_worker_that_leaves_races_with_a_submission() {
    model(3, || {
        assert_eq!(
            collect(from_iter(0..2).bounded_elastic("call", ONE, ONE, |n| n)),
            Ok(vec![0, 1])
        );
    });
}

#[test]
fn two_workers_keep_their_results_in_order() {
    model(3, || {
        assert_eq!(
            collect(from_iter(0..2).bounded_elastic("call", TWO, TWO, |n| n)),
            Ok(vec![0, 1])
        );
    });
}

/// Hands its subscription to another thread.
struct Remote {
    ask: fn(Subscription, &AtomicUsize),
    requested: Arc<AtomicUsize>,
    items: usize,
    completed: bool,
}

impl Subscriber<u8> for Remote {
    fn on_subscribe(&mut self, subscription: Subscription) {
        let (ask, requested) = (self.ask, self.requested.clone());
        thread(move || ask(subscription, &requested));
    }

    fn on_next(&mut self, _: u8) {
        self.items += 1;
        assert!(
            self.items <= self.requested.load(Relaxed),
            "more than was requested"
        );
    }

    fn on_error(&mut self, error: Error) {
        panic!("{error}");
    }

    fn on_complete(&mut self) {
        self.completed = true;
    }
}

fn subscribe(items: u8, ask: fn(Subscription, &AtomicUsize)) -> Remote {
    let (prices, edge) = hot("e").bounded(capacity!(8), DropNewest);
    (0..items).for_each(|n| _ = prices.offer(n));
    drop(prices);
    let remote = Remote {
        ask,
        requested: Arc::default(),
        items: 0,
        completed: false,
    };
    block_on(edge.subscribe(remote).into_future()).unwrap()
}

#[test]
fn request_races_with_emit() {
    model(4, || {
        let remote = subscribe(2, |subscription, requested| {
            for _ in 0..2 {
                requested.fetch_add(1, Relaxed);
                subscription.request(1);
            }
        });
        assert_eq!((remote.items, remote.completed), (2, true));
    });
}

#[test]
fn cancel_races_with_emit() {
    model(4, || {
        let remote = subscribe(2, |subscription, requested| {
            requested.fetch_add(1, Relaxed);
            subscription.request(1);
            subscription.cancel();
        });
        assert!(!remote.completed);
    });
}

#[test]
fn offer_races_with_cancel() {
    model(3, || {
        let discarded = Arc::new(Mutex::new(Vec::new()));
        let bin = discarded.clone();
        let (prices, edge) = hot("e")
            .on_discard(move |n, _| bin.lock().unwrap().push(n))
            .bounded(TWO, DropNewest);
        let delivered = discarded.clone();
        let mut graph = Graph::new();
        graph.sink(
            "sink",
            edge.for_each(move |n| delivered.lock().unwrap().push(n)),
        );
        let mut running = graph.run().unwrap();
        let producer = thread(move || (prices.offer(7), prices));
        running.cancel();
        assert_eq!(
            block_on(running.wait()).unwrap_err().kind(),
            ErrorKind::Cancelled
        );
        let handed_back = producer.join().unwrap().0 == Offer::Closed(7);
        assert_eq!(
            discarded.lock().unwrap().len() + usize::from(handed_back),
            1
        );
        let edge = &running.snapshot().edges[0];
        assert!(
            edge.balances() && edge.offered == 1 && edge.queued == 0,
            "{edge:?}"
        );
    });
}

#[test]
fn a_waiting_send_races_with_cancel() {
    model(5, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let sender = thread(move || block_on(orders.send(1)));
        drop(edge);
        assert_eq!(sender.join().unwrap(), Err(SendError::Closed(1)));
    });
}

#[test]
fn a_publishing_task_races_with_cancel() {
    model(3, || {
        let made = Arc::new(AtomicUsize::new(0));
        let counter = made.clone();
        let source = from_iter(0..).map(move |_: u8| counter.fetch_add(1, Relaxed));
        let (mut running, _output) = run(source.take(2).edge("e").bounded(ONE, Wait));
        running.cancel();
        let _ = block_on(running.wait());
        let edge = &running.snapshot().edges[0];
        assert!(edge.balances() && edge.queued == 0, "{edge:?}");
        assert_eq!(edge.offered as usize, made.load(Relaxed));
    });
}

#[test]
fn close_races_with_drain() {
    model(3, || {
        let (prices, edge) = hot("e").bounded(TWO, DropNewest);
        let (mut running, output) = run(edge);
        let producer = thread(move || {
            [1, 2]
                .into_iter()
                .filter(|&n| prices.offer(n).is_accepted())
                .collect()
        });
        running.drain();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(block_on(output), Ok(producer.join().unwrap()));
    });
}

#[test]
fn drain_reaches_an_idle_source() {
    model(3, || {
        let silent = from_stream(futures::stream::iter([1]).chain(futures::stream::pending()));
        let (mut running, output) = run(silent.edge("e").bounded(ONE, Wait));
        running.drain();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(
            block_on(output).unwrap().len() as u64,
            running.snapshot().edges[0].offered
        );
    });
}

#[test]
fn supersede_races_with_take() {
    model(4, || {
        let (prices, edge) =
            hot("e").on_backpressure_latest_by(TWO, Fail, |tick: &(u8, u8)| tick.0);
        let producer = thread(move || [(1, 1), (2, 1), (1, 2)].map(|tick| prices.offer(tick)));
        let delivered = collect(edge).unwrap();
        let expected = match producer.join().unwrap()[2] {
            Offer::Displaced(Reason::Superseded) => vec![(1, 2), (2, 1)],
            _ => vec![(1, 1), (2, 1), (1, 2)],
        };
        assert_eq!(delivered, expected);
    });
}

#[test]
fn eviction_races_with_take_and_with_a_snapshot() {
    model(3, || {
        let (prices, edge) = hot("e").bounded(TWO, DropOldest);
        let (mut running, output) = run(edge);
        let producer = thread(move || {
            (1..=3)
                .filter(|&n| prices.offer(n) != Offer::Queued)
                .count()
        });
        assert!(running.snapshot().edges[0].balances());
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(
            block_on(output),
            Ok(Vec::from_iter(1 + producer.join().unwrap()..=3))
        );
    });
}
