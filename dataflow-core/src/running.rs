use std::future::poll_fn;
use std::sync::Arc;

use crate::control::{Control, Phase};
use crate::{Error, Outcome, Snapshot};

/// A running graph. Dropping it cancels the graph.
#[must_use = "dropping the handle cancels the graph"]
pub struct Running {
    monitor: Monitor,
}

impl Running {
    pub(crate) fn new(control: Arc<Control>) -> Self {
        let monitor = Monitor(control);
        Self { monitor }
    }

    /// Waits until every task has gone.
    ///
    /// # Errors
    ///
    /// The first error or panic of any stage, or [`Cancelled`](crate::ErrorKind::Cancelled). A failure ends every
    /// source with that error, and what the graph holds is still delivered ahead of it, except
    /// that an input which fails cancels the other inputs of its fan-in. Whatever
    /// is left after the [grace](crate::Graph::with_grace) is cancelled, so a stalled sink cannot turn a
    /// failure into a hang.
    ///
    /// # Cancel safety
    ///
    /// It can be dropped and called again.
    pub async fn wait(&mut self) -> Outcome {
        let control = &self.monitor.0;
        poll_fn(|cx| control.poll_finished(cx)).await;
        control.outcome()
    }

    /// A handle that can read, drain and cancel the graph from elsewhere.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }
}

impl std::ops::Deref for Running {
    type Target = Monitor;

    fn deref(&self) -> &Monitor {
        &self.monitor
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Reads and stops a graph, from any thread. Dropping it changes nothing.
#[derive(Clone)]
pub struct Monitor(Arc<Control>);

impl Monitor {
    /// Reads the ledger, during the run or after it.
    pub fn snapshot(&self) -> Snapshot {
        self.0.ledger.snapshot()
    }

    /// Stops the sources. All that was accepted is delivered, and then the graph completes.
    pub fn drain(&self) {
        self.0.advance(Phase::Draining, None);
    }

    /// Stops every task. What the graph holds is counted as cancelled, and stays unsettled.
    pub fn cancel(&self) {
        self.0
            .advance(Phase::Cancelled, Some(Error::cancelled("graph")));
    }
}
