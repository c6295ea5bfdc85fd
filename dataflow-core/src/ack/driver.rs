//! The task that runs a source's driver.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;

use super::exchange::Exchange;
use crate::control::Membership;
use crate::sync::Spawner;
use crate::{BoxError, Error, Outcome, Scope, Signals, Stage};

pub(super) type Work = BoxFuture<'static, Result<(), BoxError>>;

struct Driver<T> {
    work: Option<Work>,
    exchange: Arc<Exchange<T>>,
    stage: Stage,
    signals: Signals,
    /// Last, so that the graph counts the task until all that it owns has been dropped.
    membership: Option<Membership>,
}

/// Runs `work` as a task that the graph waits for, even once the stream has ended.
pub(super) fn spawn<T: Send + 'static>(
    work: Work,
    exchange: Arc<Exchange<T>>,
    stage: Stage,
    scope: &Scope,
) {
    let mut driver = Driver {
        work: Some(work),
        exchange,
        stage,
        signals: scope.signals(),
        membership: scope.join_for_commits(),
    };
    Spawner::current().task(poll_fn(move |cx| driver.poll(cx)));
}

impl<T> Driver<T> {
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let graph = self.membership.as_mut();
        if graph.is_some_and(|graph| graph.poll_cancelled(cx).is_ready()) {
            return Poll::Ready(());
        }
        let work = self.work.as_mut().expect("polled after it finished");
        let outcome = match self.stage.catch(|| work.as_mut().poll(cx)) {
            Ok(polled) => std::task::ready!(polled).map_err(|cause| self.stage.error(cause)),
            Err(panic) => Err(panic),
        };
        self.finish(outcome);
        Poll::Ready(())
    }

    fn finish(&mut self, outcome: Outcome) {
        let work = self.work.take();
        let outcome = outcome.and(self.stage.catch(|| drop(work)));
        let will_be_emitted = self.exchange.end(outcome.clone());
        // A last commit that fails has no stream left to carry its error.
        if let (Err(error), Some(graph)) = (outcome, &self.membership)
            && !(will_be_emitted || self.signals.errors_handled)
        {
            graph.fail(self.signals.rewritten(&error));
        }
    }
}

impl<T> Drop for Driver<T> {
    fn drop(&mut self) {
        if self.work.is_some() {
            self.finish(Err(Error::cancelled(self.stage.name())));
        }
    }
}
