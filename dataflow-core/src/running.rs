use std::future::poll_fn;
use std::sync::Arc;

use crate::control::{Control, Phase};
use crate::{Error, Observer, Outcome, Plan, Snapshot};

/// A running graph. Dropping it cancels the graph.
#[must_use = "dropping the handle cancels the graph"]
pub struct Running {
    monitor: Monitor,
}

impl Running {
    pub(crate) fn new(control: Arc<Control>, plan: Plan) -> Self {
        let plan = Arc::new(plan);
        let monitor = Monitor { control, plan };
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
        let control = &self.monitor.control;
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
pub struct Monitor {
    pub(crate) control: Arc<Control>,
    plan: Arc<Plan>,
}

impl Monitor {
    /// Reads the ledger, during the run or after it.
    pub fn snapshot(&self) -> Snapshot {
        self.control.ledger.snapshot()
    }

    /// The graph's shape and its bounds, as they were when it started.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// How far it has come.
    pub fn status(&self) -> Status {
        self.control.status()
    }

    /// Whether every task has gone, so that the ledger is final.
    pub fn has_finished(&self) -> bool {
        self.control.has_finished()
    }

    /// Has each edge's [`timing`](crate::EdgeSnapshot::timing) sampled, about every 10 ms, for as
    /// long as the result is kept. A graph that nobody observes has no timer for it.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
    /// let jobs = from_iter(0..100).edge("jobs").bounded(capacity!(8), Wait);
    /// let mut graph = Graph::new();
    /// graph.sink("work", jobs.count());
    /// let running = graph.run()?;
    /// assert!(running.snapshot().edges[0].timing.is_none());
    ///
    /// let observer = running.observe();
    /// assert!(observer.snapshot().edges[0].timing.is_some());
    /// # Ok(()) }
    /// ```
    pub fn observe(&self) -> Observer {
        Observer::new(self.clone())
    }

    /// Stops the sources. All that was accepted is delivered, and then the graph completes.
    pub fn drain(&self) {
        self.control.advance(Phase::Draining, None);
    }

    /// Stops every task. What the graph holds is counted as cancelled, and stays unsettled.
    pub fn cancel(&self) {
        self.control
            .advance(Phase::Cancelled, Some(Error::cancelled("graph")));
    }
}

impl std::fmt::Debug for Monitor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Monitor").finish_non_exhaustive()
    }
}

/// How far a graph has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// Nothing has told it to stop.
    Running,
    /// Its sources have been stopped, and it is delivering what it holds.
    Draining,
    /// It has delivered everything.
    Completed,
    /// It was cancelled.
    Cancelled,
    /// It has failed. For the length of its grace, it may still be delivering.
    Failed(Error),
}

impl Status {
    /// Whether it is running or draining.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Running | Self::Draining)
    }

    /// Its name, in lower case.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Draining => "draining",
            Self::Completed => "completed",
            Self::Cancelled => "cancelled",
            Self::Failed(_) => "failed",
        }
    }
}
