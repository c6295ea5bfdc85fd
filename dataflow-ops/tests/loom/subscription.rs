//! Demand that comes from another thread.
//!
//! What was requested is noted with a relaxed write before each request, so `on_next` sees it only
//! if the request orders the two.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dataflow_ops::prelude::*;
use dataflow_ops::sync::AtomicUsize;

use crate::{block_on, model, thread};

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
    block_on(edge.subscribe(remote)).unwrap()
}

#[test]
fn request_races_with_emit() {
    model(5, || {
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
    model(5, || {
        let remote = subscribe(2, |subscription, requested| {
            requested.fetch_add(1, Relaxed);
            subscription.request(1);
            subscription.cancel();
        });
        assert!(!remote.completed);
    });
}

#[test]
fn requests_from_two_threads_add_up() {
    model(3, || {
        let remote = subscribe(2, |subscription, requested| {
            requested.fetch_add(2, Relaxed);
            let other = subscription.clone();
            thread(move || other.request(1));
            subscription.request(1);
        });
        assert_eq!((remote.items, remote.completed), (2, true));
    });
}
