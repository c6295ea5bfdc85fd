//! Rules of Reactive Streams that its TCK leaves untested, and the source that subscribes.

use std::sync::{Arc, Mutex};

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::source::{SourceSubscription, SubscriberInlet};
use dataflow_ops::testkit::idle;
use proptest::prelude::{ProptestConfig, any, prop, proptest};

use crate::{ledger, stalled};

/// Writes down the calls that it gets, as a subscriber or as a subscription.
#[derive(Clone, Default)]
struct Log {
    calls: Arc<Mutex<Vec<String>>>,
    panics_at: &'static str,
}

impl Log {
    fn note(&self, call: impl ToString) {
        self.calls.lock().unwrap().push(call.to_string());
        assert_ne!(call.to_string(), self.panics_at);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl SourceSubscription for Log {
    fn request(&mut self, n: u64) {
        self.note(n);
    }

    fn cancel(&mut self) {
        self.note("cancel");
    }
}

impl Subscriber<u32> for Log {
    fn on_subscribe(&mut self, subscription: Subscription) {
        subscription.request(10);
        self.note("subscribe");
    }

    fn on_next(&mut self, item: u32) {
        self.note(item);
    }

    fn on_error(&mut self, _: Error) {
        self.note("error");
    }

    fn on_complete(&mut self) {
        self.note("complete");
    }
}

fn attached(window: Capacity) -> (SubscriberInlet<u32>, Log, impl Source) {
    let ((mut inlet, source), log) = (as_subscriber("in", window), Log::default());
    inlet.attach(log.clone());
    (inlet, log, source)
}

trait Source: Publisher<Item = u32> + Send + 'static {}
impl<P: Publisher<Item = u32> + Send + 'static> Source for P {}

#[tokio::test]
async fn a_subscriber_that_panics_gets_no_further_signal() {
    let signals = ["subscribe", "0", "1", "complete"];
    for (last, panics_at) in signals.into_iter().enumerate() {
        let log = Log {
            panics_at,
            ..Log::default()
        };
        let error = from_iter(0..2).subscribe(log.clone()).await.err().unwrap();
        assert_eq!(log.take(), signals[..=last]);
        assert_eq!(
            (error.stage(), error.kind()),
            ("subscribe", ErrorKind::Panicked)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_follows_an_error() {
    let (_running, downstream) = stalled(from_iter(["x", "2"]).try_map(str::parse::<u8>));
    assert!(downstream.pull(2).await.is_empty());
    let error = downstream.outcome().unwrap().unwrap_err();
    assert!(downstream.pull(2).await.is_empty());
    assert!(downstream.pull(0).await.is_empty());
    assert_eq!(downstream.outcome(), Some(Err(error)));
}

#[tokio::test(start_paused = true)]
async fn a_request_for_nothing_after_a_cancel_does_nothing() {
    let (mut running, downstream) = stalled(from_iter(0..10));
    downstream.cancel();
    downstream.request(0);
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!(downstream.outcome(), None);
}

#[tokio::test(start_paused = true)]
async fn a_source_is_asked_for_its_window_and_then_for_what_has_left_it() {
    let (mut inlet, log, source) = attached(capacity!(4));
    assert!(log.take().is_empty());
    let (_running, downstream) = stalled(source);
    idle().await;
    assert_eq!(log.take(), ["4"]);
    (0..4).for_each(|n| inlet.on_next(n));
    assert_eq!(downstream.pull(1).await, [0]);
    assert!(log.take().is_empty());
    assert_eq!(downstream.pull(1).await, [1]);
    assert_eq!(log.take(), ["2"]);
}

#[tokio::test(start_paused = true)]
async fn a_source_that_has_ended_is_not_called_again() {
    for fails in [false, true] {
        let (mut inlet, log, source) = attached(capacity!(2));
        let (running, downstream) = stalled(source);
        idle().await;
        (0..2).for_each(|n| inlet.on_next(n));
        match fails {
            true => inlet.fail(std::fmt::Error),
            false => inlet.on_complete(),
        }
        assert_eq!(downstream.pull(1).await, [0]);
        assert_eq!(downstream.outcome(), None);
        assert_eq!(downstream.pull(1).await, [1]);
        let error = downstream.outcome().unwrap().err();
        let is_ours = |error: Error| error.downcast_ref::<std::fmt::Error>().is_some();
        assert_eq!(error.map(is_ours), fails.then_some(true));
        drop(running);
        assert_eq!(log.take(), ["2"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_that_overruns_its_window_fails_the_stream_and_is_cancelled() {
    let (mut inlet, log, source) = attached(capacity!(2));
    let (running, downstream) = stalled(source);
    idle().await;
    (0..1000).for_each(|n| inlet.on_next(n));
    assert_eq!(downstream.pull(1000).await, [0, 1]);
    let error = downstream.outcome().unwrap().unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("in", ErrorKind::Overflow));
    assert_eq!(ledger(&running, "in").offered, 1000);
    assert_eq!(log.take().last().unwrap(), "cancel");
}

#[tokio::test]
async fn a_source_that_goes_away_does_not_look_complete() {
    let (inlet, source) = as_subscriber::<u32>("in", capacity!(2));
    drop(inlet);
    let error = source.count().await.unwrap_err();
    assert!(error.to_string().contains("went away"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_drain_cancels_the_source_and_delivers_what_has_come() {
    let (mut inlet, log, source) = attached(capacity!(4));
    let (mut running, downstream) = stalled(source);
    idle().await;
    inlet.on_next(0);
    running.drain();
    idle().await;
    assert_eq!(log.take(), ["4", "cancel"]);
    inlet.on_next(1);
    assert_eq!(downstream.pull(4).await, [0]);
    assert_eq!(running.wait().await, Ok(()));
    let edge = ledger(&running, "in");
    assert_eq!((edge.offered, edge.delivered), (2, 1));
    assert!(log.take().is_empty());
}

#[test]
fn a_subscription_that_nobody_will_use_is_cancelled() {
    let (mut inlet, first, source) = attached(capacity!(1));
    let second = Log::default();
    inlet.attach(second.clone());
    assert_eq!(
        (first.take().len(), second.take()),
        (0, vec!["cancel".into()])
    );
    drop(source);
    assert_eq!(first.take(), ["cancel"]);

    let (mut inlet, _) = as_subscriber::<u32>("in", capacity!(1));
    inlet.attach(first.clone());
    assert_eq!(first.take(), ["cancel"]);
}

/// Sends what it is asked for from inside `request`.
struct Synchronous(Arc<Mutex<SubscriberInlet<u32>>>, std::ops::Range<u32>);

impl SourceSubscription for Synchronous {
    fn request(&mut self, n: u64) {
        let mut inlet = self.0.lock().unwrap();
        let items = self.1.by_ref().take(n as usize);
        items.for_each(|item| inlet.on_next(item));
        if self.1.is_empty() {
            inlet.on_complete();
        }
    }

    fn cancel(&mut self) {
        panic!("cancelled before it was done, or after");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_synchronous_source_is_never_starved_and_never_overruns(
        window in 1..70_usize,
        requests in prop::collection::vec(1..50_u64, 0..20),
        is_late in any::<bool>(),
    ) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
            let (inlet, source) = as_subscriber("in", window.try_into().unwrap());
            let inlet = Arc::new(Mutex::new(inlet));
            let (running, downstream) = stalled(source);
            if is_late {
                idle().await;
            }
            inlet.lock().unwrap().attach(Synchronous(inlet.clone(), 0..1000));
            let mut items = Vec::new();
            for n in requests {
                let before = items.len();
                items.extend(downstream.pull(n).await);
                assert_eq!(items.len() - before, n as usize);
                assert!(ledger(&running, "in").offered <= (items.len() + window) as u64);
            }
            items.extend(downstream.pull(u64::MAX).await);
            assert!(items.into_iter().eq(0..1000));
            assert_eq!(downstream.outcome(), Some(Ok(())));
        });
    }
}
