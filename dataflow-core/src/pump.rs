//! The loop of every task: it moves items from a fused run into its consumer.

use std::cell::Cell;
use std::future::poll_fn;
use std::ops::ControlFlow;
use std::task::{Context, Poll, ready};

use crate::control::Membership;
use crate::pace::{Next, Pacer};
use crate::rings::Watch;
use crate::stage::on_unwind;
use crate::sync::{Spawner, yield_task};
use crate::{
    Accept, Consumer, Demand, Error, Outcome, Progress, Publisher, Reason, Scope, Signals, Stage,
};

pub(crate) struct Pump<P, C> {
    /// Dropped the moment it ends, which cancels all that feeds it.
    publisher: Option<P>,
    consumer: Option<C>,
    /// How upstream ended, while the consumer closes.
    outcome: Outcome,
    publisher_stage: Stage,
    consumer_stage: Stage,
    pacer: Pacer,
    signals: Signals,
    watch: Watch,
    /// Last, so that the graph counts the task until all that it owns has been dropped.
    membership: Option<Membership>,
}

enum End {
    /// Upstream ended: the consumer finishes with what it holds.
    Upstream(Outcome),
    /// The consumer wants no more, or the graph was cancelled.
    Abrupt(Outcome),
}

impl<P: Publisher, C: Consumer<P::Item, P::Receipt>> Pump<P, C> {
    pub(crate) fn start(
        mut publisher: P,
        mut consumer: C,
        mut consumer_stage: Stage,
        scope: &Scope,
    ) -> Self {
        consumer_stage.start_unlisted(scope);
        let mut scope = scope.for_task();
        let membership = scope.join();
        scope.watch = membership
            .as_ref()
            .map(Membership::watch)
            .unwrap_or_default();
        publisher.start(&mut scope);
        consumer.start(&consumer_stage, &mut scope);
        Self {
            publisher_stage: publisher.stage().clone(),
            publisher: Some(publisher),
            consumer: Some(consumer),
            outcome: Ok(()),
            consumer_stage,
            pacer: Pacer::new(&scope, C::STAGES_ITEMS),
            signals: scope.signals(),
            watch: scope.watch,
            membership,
        }
    }

    /// Runs as a task of its own, and gives `done` the result while the graph still counts it.
    pub(crate) fn spawn<D>(mut self, on_own_thread: bool, done: D)
    where
        Self: Send + 'static,
        D: FnOnce(Result<C::Output, Error>) + Send + 'static,
    {
        let thread = on_own_thread.then(|| self.consumer_stage.name().clone());
        let task = async move { done(poll_fn(|cx| self.poll(cx)).await) };
        match thread {
            Some(name) => Spawner::current().thread(&name, task),
            None => Spawner::current().task(task),
        }
    }

    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<C::Output, Error>> {
        let cancelled = self
            .membership
            .as_mut()
            .map(|graph| graph.poll_cancelled(cx));
        let outcome = match cancelled {
            Some(Poll::Ready(outcome)) => outcome,
            _ => ready!(self.watch.clone().poll(cx, |cx| self.poll_outcome(cx))),
        };
        let outcome = outcome.and(self.drop_publisher());
        let consumer = self.consumer.take().expect("polled after it finished");
        let result = self.consumer_stage.catch(|| consumer.finish(outcome));
        Poll::Ready(result.flatten())
    }

    fn poll_outcome(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        if self.publisher.is_some() {
            let publisher = &mut self.publisher;
            let witness = Witness {
                stage: &self.consumer_stage,
                panicked: Cell::new(false),
            };
            let flow = || flow(publisher, &mut self.consumer, &witness, &mut self.pacer, cx);
            let end = match self.publisher_stage.catch(flow) {
                Ok(polled) => ready!(polled),
                // A consumer that has panicked is not called again to close.
                Err(error) if witness.panicked.get() => End::Abrupt(Err(error)),
                Err(error) => End::Upstream(Err(error)),
            };
            match end {
                End::Abrupt(outcome) => return Poll::Ready(outcome),
                End::Upstream(outcome) => self.outcome = outcome.and(self.drop_publisher()),
            }
        }
        let consumer = present(&mut self.consumer);
        let closed = self
            .consumer_stage
            .catch(|| consumer.poll_close(cx, &self.outcome));
        let closed = closed.unwrap_or_else(|panic| Poll::Ready(Err(panic)));
        if let (Poll::Pending, Err(error)) = (&closed, &self.outcome) {
            self.signals.fail(error);
        }
        closed.map(|closed| self.outcome.clone().and(closed))
    }

    fn drop_publisher(&mut self) -> Outcome {
        let publisher = self.publisher.take();
        self.publisher_stage.catch(|| drop(publisher))
    }
}

/// Moves items until there is nothing to do or it is time to yield.
fn flow<P: Publisher, C: Consumer<P::Item, P::Receipt>>(
    publisher: &mut Option<P>,
    slot: &mut Option<C>,
    witness: &Witness,
    pacer: &mut Pacer,
    cx: &mut Context<'_>,
) -> Poll<End> {
    if let ControlFlow::Break(outcome) = witness.guard(|| present(slot).refresh(cx)) {
        return Poll::Ready(End::Abrupt(outcome));
    }
    pacer.resume();
    loop {
        let (progress, spent, next) = burst(publisher, slot, witness, pacer, cx);
        if let Progress::Done(outcome) = progress {
            return Poll::Ready(End::Upstream(outcome));
        }
        let consumer = present(slot);
        let filled = consumer.room() == 0;
        if let ControlFlow::Break(outcome) = witness.guard(|| consumer.refresh(cx)) {
            return Poll::Ready(End::Abrupt(outcome));
        }
        let wanted_room = filled || matches!(progress, Progress::Full);
        if !(spent || (wanted_room && consumer.room() > 0)) {
            return Poll::Pending;
        }
        if next == Next::Yield {
            yield_task(cx);
            return Poll::Pending;
        }
    }
}

/// All that happens between two refreshes, and whether its last stride spent its budget.
///
/// This is the hot loop. As a function of its own, with the consumer and any small publisher moved
/// onto its stack, it lets the optimiser keep the state of the whole fused run in registers.
#[inline(never)]
fn burst<P: Publisher, C: Consumer<P::Item, P::Receipt>>(
    publisher: &mut Option<P>,
    slot: &mut Option<C>,
    witness: &Witness,
    pacer: &mut Pacer,
    cx: &mut Context<'_>,
) -> (Progress, bool, Next) {
    let consumer = slot.take().expect("polled after it finished");
    let mut consumer = scopeguard::guard(consumer, |consumer| *slot = Some(consumer));
    if size_of::<P>() <= 512 {
        let run = publisher.take().expect("polled after it finished");
        let mut run = scopeguard::guard(run, |run| *publisher = Some(run));
        strides(&mut *run, &mut *consumer, witness, pacer, cx)
    } else {
        strides(present(publisher), &mut *consumer, witness, pacer, cx)
    }
}

/// Several short strides for a consumer that stages items, and one long one for any other.
#[inline(always)]
fn strides<P: Publisher, C: Consumer<P::Item, P::Receipt>>(
    publisher: &mut P,
    consumer: &mut C,
    witness: &Witness,
    pacer: &mut Pacer,
    cx: &mut Context<'_>,
) -> (Progress, bool, Next) {
    loop {
        let mut demand = Demand::new(Guarded(&mut *consumer, witness), pacer.stride());
        let progress = publisher.poll_emit(cx, &mut demand);
        let spent = demand.is_spent();
        if let Progress::Done(_) = progress {
            return (progress, spent, Next::Publish);
        }
        let next = pacer.lap(spent);
        if !(C::STAGES_ITEMS && spent && next == Next::Continue && consumer.room() > 0) {
            return (progress, spent, next);
        }
    }
}

fn present<C>(slot: &mut Option<C>) -> &mut C {
    slot.as_mut().expect("polled after it finished")
}

/// Tells a panic of the consumer from one of the publisher that called it.
struct Witness<'a> {
    stage: &'a Stage,
    panicked: Cell<bool>,
}

impl Witness<'_> {
    #[inline(always)]
    fn guard<T>(&self, consume: impl FnOnce() -> T) -> T {
        on_unwind(consume, move || self.testify())
    }

    #[inline(always)]
    fn guard_item(&self, consume: impl FnOnce()) {
        on_unwind(consume, move || self.testify_for_item());
    }

    #[cold]
    #[inline(never)]
    fn testify_for_item(&self) {
        self.stage.count(Reason::Failed, 1);
        self.testify();
    }

    #[cold]
    #[inline(never)]
    fn testify(&self) {
        self.stage.blame();
        self.panicked.set(true);
    }
}

struct Guarded<'a, C>(&'a mut C, &'a Witness<'a>);

impl<T, R, C: Accept<T, R>> Accept<T, R> for Guarded<'_, C> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.0.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.1.guard_item(|| self.0.accept(item, receipt));
    }

    #[inline(always)]
    fn reduces(&self) -> bool {
        self.0.reduces()
    }
}
