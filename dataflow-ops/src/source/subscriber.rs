//! A source that is sent its items, and so has to be told how many it may send.

use std::ops::ControlFlow;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use dataflow_core::policy::Fail;
use dataflow_core::{
    Accept, BoxError, Capacity, Demand, Edge, Error, HotInlet, Name, NodeId, Plan, Progress,
    Publisher, Scope, Signals, Stage, Subscriber, Subscription, hot,
};
use futures::FutureExt as _;
use futures::channel::oneshot;

/// The stream of a source that speaks Reactive Streams, or any protocol of credit: a publisher in
/// another language, a link to a broker, or a chain on another runtime.
///
/// Give the [`SubscriberInlet`] the source's signals. The stream does the accounting: once it has
/// started it requests `window` items, and more each time that half as many have gone downstream.
///
/// - **Completes** or fails when the source does, after what it holds. It fails too if the source
///   overruns the window, or if the inlet is dropped with no last signal.
/// - **Cancels** the source when it is dropped or its graph drains. Items that were on their way
///   are counted as discarded.
/// - **Holds** at most `window` items, in an edge called `name`. No receipt crosses it.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let (subscriber, numbers) = as_subscriber("numbers", capacity!(8));
/// tokio::spawn(from_iter(1..).subscribe(subscriber).into_future());
/// assert_eq!(numbers.take(100).fold(0, |sum, n| sum + n).await?, 5050);
/// # Ok(()) }
/// ```
#[doc(alias = "asSubscriber", alias = "fromPublisher")]
pub fn as_subscriber<T: Send + 'static>(
    name: impl Into<Name>,
    window: Capacity,
) -> (SubscriberInlet<T>, AsSubscriber<T>) {
    let (inlet, edge) = hot(name).bounded(window, Fail);
    let (sender, receiver) = oneshot::channel();
    let subscriber = SubscriberInlet {
        inlet: Some(Arc::new(inlet)),
        link: Some(sender),
    };
    let publisher = AsSubscriber {
        edge,
        link: Attachment::Awaited(receiver),
        window: window.get(),
        free: window.get(),
        signals: Signals::default(),
    };
    (subscriber, publisher)
}

/// How to ask a source for items: the subscription that it gives to [`as_subscriber`].
///
/// Calls never overlap, and must not block.
pub trait SourceSubscription: Send + 'static {
    /// Lets the source send `n` more items. It is never zero. The source may send them before
    /// it returns.
    fn request(&mut self, n: u64);
    /// No more items are wanted. It is the last call.
    fn cancel(&mut self);
}

impl SourceSubscription for Subscription {
    fn request(&mut self, n: u64) {
        Subscription::request(self, n);
    }

    fn cancel(&mut self) {
        Subscription::cancel(self);
    }
}

/// Takes the signals of a source: see [`as_subscriber`]. None of them waits or needs a runtime.
pub struct SubscriberInlet<T> {
    /// Until the source has ended.
    inlet: Option<Arc<HotInlet<T>>>,
    /// Until it has a subscription.
    link: Option<oneshot::Sender<Link<T>>>,
}

impl<T> SubscriberInlet<T> {
    /// [`Subscriber::on_subscribe`], for a subscription of any kind. One after the first is
    /// cancelled at once, and so is one for a stream that has gone.
    pub fn attach(&mut self, mut subscription: impl SourceSubscription) {
        let Some((sender, inlet)) = self.link.take().zip(self.inlet.as_ref()) else {
            return subscription.cancel();
        };
        let _ = sender.send(Link {
            subscription: Box::new(subscription),
            source: Arc::downgrade(inlet),
        });
    }

    /// [`Subscriber::on_error`], for an error of any kind.
    pub fn fail(&mut self, cause: impl Into<BoxError>) {
        if let Some(inlet) = self.inlet.take() {
            inlet.fail(cause);
        }
    }
}

impl<T> Subscriber<T> for SubscriberInlet<T> {
    fn on_subscribe(&mut self, subscription: Subscription) {
        self.attach(subscription);
    }

    #[inline]
    fn on_next(&mut self, item: T) {
        if let Some(inlet) = &self.inlet {
            // The edge counts what it does not take.
            inlet.offer(item);
        }
    }

    fn on_error(&mut self, error: Error) {
        self.fail(error);
    }

    fn on_complete(&mut self) {
        self.inlet = None;
    }
}

impl<T> Drop for SubscriberInlet<T> {
    fn drop(&mut self) {
        self.fail("its source went away without completing");
    }
}

/// A subscription, which is cancelled on drop and not called once its source has ended.
struct Link<T> {
    subscription: Box<dyn SourceSubscription>,
    source: Weak<HotInlet<T>>,
}

impl<T> Link<T> {
    fn live(&mut self) -> Option<&mut dyn SourceSubscription> {
        (self.source.strong_count() > 0).then_some(&mut *self.subscription)
    }
}

impl<T> Drop for Link<T> {
    fn drop(&mut self) {
        if let Some(subscription) = self.live() {
            subscription.cancel();
        }
    }
}

enum Attachment<T> {
    Awaited(oneshot::Receiver<Link<T>>),
    Made(Link<T>),
    Over,
}

/// See [`as_subscriber`].
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct AsSubscriber<T> {
    edge: Edge<T>,
    link: Attachment<T>,
    window: usize,
    /// Places in the window that are neither filled nor promised to the source.
    free: usize,
    signals: Signals,
}

impl<T> AsSubscriber<T> {
    fn replenish(&mut self, cx: &mut Context<'_>) {
        if let Attachment::Awaited(receiver) = &mut self.link
            && let Poll::Ready(link) = receiver.poll_unpin(cx)
        {
            self.link = link.map_or(Attachment::Over, Attachment::Made);
        }
        if self.free >= self.window.div_ceil(2)
            && let Attachment::Made(link) = &mut self.link
            && let Some(subscription) = link.live()
        {
            let n = std::mem::take(&mut self.free) as u64;
            self.edge.stage().guard(|| subscription.request(n));
        }
    }
}

impl<T> Publisher for AsSubscriber<T> {
    type Item = T;
    type Receipt = ();

    #[inline]
    fn poll_emit<S: Accept<T, ()>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        // Read first, so that the edge has closed before the source is cancelled and goes away.
        let is_stopping = self.signals.stop().is_some();
        let progress = out.relay(&mut self.edge, cx, |item, (), permit| {
            self.free += 1;
            permit.emit(item, ());
            ControlFlow::Continue(())
        });
        if is_stopping || matches!(progress, Progress::Done(_)) {
            self.link = Attachment::Over;
        } else {
            self.replenish(cx);
        }
        progress
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        self.edge.describe(plan)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.edge.start(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        self.edge.stage()
    }
}
