//! The Reactive Streams interfaces: a subscriber that asks for items, and its subscription.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::task::{Context, Waker};

use crate::rings::Watch;
use crate::stage::on_unwind;
use crate::sync::{AtomicU64, Mutex, register};
use crate::{Accept, Consumer, Error, ErrorKind, Outcome, Receipt, Scope, Stage};

/// A consumer that states its own demand.
///
/// It gets `on_subscribe` first, then at most as many `on_next` as it has requested, then
/// `on_complete` or `on_error` unless it has cancelled. Calls never overlap or nest. A panic in one
/// cancels the subscription, and is the sink's error.
pub trait Subscriber<T> {
    /// Gives it its subscription. Nothing is emitted until it requests.
    fn on_subscribe(&mut self, subscription: Subscription);
    /// Gives it one item, whose receipt is settled when this returns.
    fn on_next(&mut self, item: T);
    /// The stream has failed.
    fn on_error(&mut self, error: Error);
    /// The stream has completed.
    fn on_complete(&mut self);
}

/// A subscriber's demand. It works from any thread, and from inside `on_next`.
#[derive(Clone, Debug)]
pub struct Subscription(Arc<Credit>);

/// One word holds the credit and the flags, so a request cannot slip between the task's last look
/// at the credit and its going to sleep.
#[derive(Debug, Default)]
struct Credit {
    word: AtomicU64,
    task: Mutex<Option<Waker>>,
}

const CANCELLED: u64 = 1 << 63;
const REQUESTED_ZERO: u64 = 1 << 62;
const ENDED: u64 = CANCELLED | REQUESTED_ZERO;
/// The task found no credit, and needs waking when there is some.
const PARKED: u64 = 1 << 61;
/// All that has ever been requested. It saturates where no stream could use it up.
const GRANTED: u64 = PARKED - 1;

impl Subscription {
    /// Asks for `n` more items. Demand adds up and saturates, so `u64::MAX` asks for everything.
    /// Zero breaks the protocol, and ends the stream with an error.
    #[inline]
    pub fn request(&self, n: u64) {
        if n == 0 {
            return self.end(REQUESTED_ZERO);
        }
        let grant = |word: u64| word & ENDED | (word & GRANTED).saturating_add(n).min(GRANTED);
        let (Ok(before) | Err(before)) = self
            .0
            .word
            .fetch_update(AcqRel, Relaxed, |word| Some(grant(word)));
        if before & PARKED != 0 {
            self.wake();
        }
    }

    /// Stops the stream. Called inside `on_next`, it makes that item the last.
    pub fn cancel(&self) {
        self.end(CANCELLED);
    }

    fn end(&self, flag: u64) {
        let first = |word| (word & ENDED == 0).then_some(word | flag);
        if self.0.word.fetch_update(AcqRel, Relaxed, first).is_ok() {
            self.wake();
        }
    }

    fn wake(&self) {
        let task = self.0.task.lock().clone();
        if let Some(task) = task {
            task.wake();
        }
    }
}

/// A [`Subscriber`] as a [`Consumer`]. Its result is the subscriber, once the stream has completed
/// or the subscriber has cancelled it.
#[derive(Debug)]
pub struct Subscribed<S> {
    subscriber: S,
    subscription: Subscription,
    announced: bool,
    emitted: u64,
    watch: Watch,
}

impl<S> Subscribed<S> {
    /// Wraps `subscriber`, which gets its subscription when the stream starts.
    pub fn new(subscriber: S) -> Self {
        Self {
            subscriber,
            subscription: Subscription(Arc::default()),
            announced: false,
            emitted: 0,
            watch: Watch::default(),
        }
    }

    fn announce<T>(&mut self)
    where
        S: Subscriber<T>,
    {
        if !std::mem::replace(&mut self.announced, true) {
            let subscription = self.subscription.clone();
            self.signal(|subscriber| subscriber.on_subscribe(subscription));
        }
    }

    /// Rule 2.13: a subscriber that has panicked is not signalled again.
    #[inline(always)]
    fn signal(&mut self, call: impl FnOnce(&mut S)) {
        let word = &self.subscription.0.word;
        on_unwind(
            || call(&mut self.subscriber),
            move || _ = word.fetch_or(CANCELLED, AcqRel),
        );
    }
}

fn requested_zero() -> Error {
    let cause = "Reactive Streams rule 3.9 forbids a non-positive subscription request";
    Error::new("request(0)", ErrorKind::Refused, cause)
}

impl<T, R: Receipt, S: Subscriber<T>> Accept<T, R> for Subscribed<S> {
    #[inline]
    fn room(&self) -> usize {
        let word = self.subscription.0.word.load(Acquire);
        if word & ENDED != 0 {
            return 0;
        }
        usize::try_from((word & GRANTED) - self.emitted).unwrap_or(usize::MAX)
    }

    #[inline]
    fn accept(&mut self, item: T, receipt: R) {
        self.emitted += 1;
        self.signal(|subscriber| subscriber.on_next(item));
        receipt.settle();
    }
}

impl<T, R: Receipt, S: Subscriber<T>> Consumer<T, R> for Subscribed<S> {
    type Output = S;

    fn holds(&self) -> usize {
        0
    }

    fn start(&mut self, _: &Stage, scope: &mut Scope) {
        self.watch = scope.watch.clone();
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        self.announce();
        let credit = &self.subscription.0;
        // With credit in hand it is not waiting for the subscriber, though a cancel must reach it.
        let has_credit = credit.word.load(Acquire) & GRANTED > self.emitted;
        let waker = if has_credit {
            self.watch.waker(cx)
        } else {
            cx.waker()
        };
        register(&mut credit.task.lock(), waker);
        let park = |word| (word & GRANTED == self.emitted).then_some(word | PARKED);
        let (Ok(word) | Err(word)) = credit.word.fetch_update(AcqRel, Acquire, park);
        match word & ENDED {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(Ok(())),
        }
    }

    fn finish(mut self, outcome: Outcome) -> Result<S, Error> {
        self.announce();
        let word = self.subscription.0.word.fetch_or(CANCELLED, AcqRel);
        *self.subscription.0.task.lock() = None;
        let outcome = match word & ENDED {
            0 => outcome,
            REQUESTED_ZERO => Err(requested_zero()),
            _ => return outcome.map(|()| self.subscriber),
        };
        match &outcome {
            Ok(()) => self.subscriber.on_complete(),
            Err(error) => self.subscriber.on_error(error.clone()),
        }
        outcome.map(|()| self.subscriber)
    }
}
