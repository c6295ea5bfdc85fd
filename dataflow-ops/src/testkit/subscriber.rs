use std::sync::Arc;

use dataflow_core::{Error, Outcome, Subscriber, Subscription};
use parking_lot::Mutex;

/// A subscriber that asks for nothing by itself, and the handle that asks and watches.
pub fn probe_subscriber<T>() -> (ProbeSubscriber<T>, Downstream<T>) {
    let seen = Arc::new(Mutex::new(Seen {
        subscription: None,
        early: Vec::new(),
        credit: 0,
        items: Vec::new(),
        outcome: None,
    }));
    (ProbeSubscriber(seen.clone()), Downstream(seen))
}

struct Seen<T> {
    subscription: Option<Subscription>,
    /// Requests, and `None` for a cancel, made before there was a subscription.
    early: Vec<Option<u64>>,
    credit: u64,
    items: Vec<T>,
    outcome: Option<Outcome>,
}

impl<T> Seen<T> {
    fn ask(&mut self, request: Option<u64>) {
        match (&self.subscription, request) {
            (Some(subscription), Some(n)) => subscription.request(n),
            (Some(subscription), None) => subscription.cancel(),
            (None, _) => self.early.push(request),
        }
    }

    fn end(&mut self, outcome: Outcome) {
        assert!(self.subscription.is_some(), "ended before `on_subscribe`");
        assert!(self.outcome.replace(outcome).is_none(), "ended twice");
    }
}

/// See [`probe_subscriber`]. It panics at any signal that the protocol forbids.
pub struct ProbeSubscriber<T>(Arc<Mutex<Seen<T>>>);

impl<T> Subscriber<T> for ProbeSubscriber<T> {
    fn on_subscribe(&mut self, subscription: Subscription) {
        let mut seen = self.0.lock();
        assert!(
            seen.subscription.replace(subscription).is_none(),
            "subscribed twice"
        );
        for request in std::mem::take(&mut seen.early) {
            seen.ask(request);
        }
    }

    fn on_next(&mut self, item: T) {
        let mut seen = self.0.lock();
        assert!(seen.outcome.is_none(), "an item after the end");
        seen.credit = seen
            .credit
            .checked_sub(1)
            .expect("an item that was not requested");
        seen.items.push(item);
    }

    fn on_error(&mut self, error: Error) {
        self.0.lock().end(Err(error));
    }

    fn on_complete(&mut self) {
        self.0.lock().end(Ok(()));
    }
}

impl<T> std::fmt::Debug for ProbeSubscriber<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ProbeSubscriber").finish_non_exhaustive()
    }
}

/// States the demand of a [`ProbeSubscriber`], and shows what it got.
pub struct Downstream<T>(Arc<Mutex<Seen<T>>>);

impl<T> Downstream<T> {
    /// Asks for `n` more items.
    pub fn request(&self, n: u64) {
        let mut seen = self.0.lock();
        seen.credit = seen.credit.saturating_add(n);
        seen.ask(Some(n));
    }

    /// Cancels the subscription.
    pub fn cancel(&self) {
        self.0.lock().ask(None);
    }

    /// The items that have arrived since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().items)
    }

    /// Asks for `n` more items, waits until all is [`idle`](super::idle), and takes what came.
    pub async fn pull(&self, n: u64) -> Vec<T> {
        self.request(n);
        super::idle().await;
        self.take()
    }

    /// How the stream ended, once it has.
    pub fn outcome(&self) -> Option<Outcome> {
        self.0.lock().outcome.clone()
    }
}

impl<T> Clone for Downstream<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
