use std::collections::HashSet;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::channel::oneshot;

use crate::control::{Control, Membership, Phase};
use crate::{
    Consumer, Error, ErrorKind, Name, Outcome, Pace, Plan, Publisher, Role, Scope, Snapshot,
    Terminal,
};

/// Sinks that run together, with all that feeds them: one ledger, one drain, one outcome.
///
/// Each fused run becomes one task on the caller's tokio runtime, which needs its time driver.
/// Only a publisher can feed a sink, and an edge is no publisher until it has a bound and a
/// policy, so a graph with an unbounded edge does not compile.
#[must_use = "a graph does nothing until it is run"]
pub struct Graph {
    sinks: Vec<Box<dyn Sink>>,
    pace: Pace,
    grace: Duration,
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

impl Graph {
    /// An empty graph.
    pub fn new() -> Self {
        Self {
            sinks: Vec::new(),
            pace: Pace::default(),
            grace: Duration::from_secs(5),
        }
    }

    /// Sets how its tasks size their bursts.
    pub fn with_pace(mut self, pace: Pace) -> Self {
        self.pace = pace;
        self
    }

    /// Sets how long it goes on delivering what it holds after a failure. The default is 5 s.
    pub fn with_grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Adds a sink called `name`, and gives the future of its result.
    pub fn sink<P, C>(&mut self, name: impl Into<Name>, sink: Terminal<P, C>) -> Output<C::Output>
    where
        P: Publisher + Send + 'static,
        C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
    {
        let (name, (sender, result)) = (name.into(), oneshot::channel());
        self.sinks
            .push(Box::new((sink.named(name.clone()), name.clone(), sender)));
        Output { name, result }
    }

    /// Its shape and its bounds.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        for sink in &self.sinks {
            sink.describe(&mut plan);
        }
        plan
    }

    /// Starts it.
    ///
    /// # Errors
    ///
    /// If two edges have the same name, since a snapshot could not tell them apart.
    ///
    /// # Panics
    ///
    /// If there is no tokio runtime.
    pub fn run(self) -> Result<Running, Error> {
        refuse_duplicate_edges(&self.plan())?;
        let control = Arc::new(Control::default());
        // Counts as a task, so that an early finisher cannot make the graph look finished.
        let _starting = Membership::new(control.clone());
        let scope = Scope::new(control.clone(), self.pace);
        let running = Running {
            monitor: Monitor(control),
            grace: self.grace,
            deadline: None,
        };
        for sink in self.sinks {
            sink.spawn(&scope);
        }
        Ok(running)
    }
}

fn refuse_duplicate_edges(plan: &Plan) -> Outcome {
    let mut names = HashSet::new();
    let mut edges = plan
        .nodes()
        .iter()
        .filter(|node| matches!(node.role, Role::Edge { .. }));
    match edges.find(|edge| !names.insert(&edge.name)) {
        None => Ok(()),
        Some(edge) => {
            let cause = "two edges or bridges have this name: give each its own";
            Err(Error::new(&edge.name, ErrorKind::Refused, cause))
        }
    }
}

trait Sink: Send {
    fn describe(&self, plan: &mut Plan);
    fn spawn(self: Box<Self>, scope: &Scope);
}

impl<P, C> Sink
    for (
        Terminal<P, C>,
        Name,
        oneshot::Sender<Result<C::Output, Error>>,
    )
where
    P: Publisher + Send + 'static,
    C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
{
    fn describe(&self, plan: &mut Plan) {
        self.0.describe(plan);
    }

    fn spawn(self: Box<Self>, scope: &Scope) {
        let (sink, name, sender) = *self;
        let mut report = Report {
            membership: scope.join(),
            outcome: Err(Error::cancelled(&name)),
        };
        sink.start(scope).spawn(move |result| {
            report.record(result.as_ref().map(|_| ()).map_err(Error::clone));
            let _ = sender.send(result);
        });
    }
}

/// Tells the graph how a sink ended, even if the runtime drops its task.
struct Report {
    membership: Option<Membership>,
    outcome: Outcome,
}

impl Report {
    fn record(&mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        if let (Some(graph), Err(error)) = (&self.membership, &self.outcome) {
            graph.fail(error.clone());
        }
    }
}

/// The result of one sink of a graph. Drop it if the result is of no interest.
#[derive(Debug)]
pub struct Output<T> {
    name: Name,
    result: oneshot::Receiver<Result<T, Error>>,
}

impl<T> Future for Output<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let sent = Pin::new(&mut self.result).poll(cx);
        sent.map(|sent| sent.unwrap_or_else(|_| Err(Error::cancelled(&self.name))))
    }
}

/// A running graph. Dropping it cancels the graph.
#[must_use = "dropping the handle cancels the graph"]
pub struct Running {
    monitor: Monitor,
    grace: Duration,
    deadline: Option<Pin<Box<tokio::time::Sleep>>>,
}

impl Running {
    /// Waits until every task has gone.
    ///
    /// # Errors
    ///
    /// The first error or panic of any stage, or [`ErrorKind::Cancelled`]. A failure ends every
    /// source with that error, and what the graph holds is still delivered ahead of it. Whatever
    /// is left after the [grace](Graph::with_grace) is cancelled, so a stalled sink cannot turn a
    /// failure into a hang.
    ///
    /// # Cancel safety
    ///
    /// It can be dropped and called again.
    pub async fn wait(&mut self) -> Outcome {
        let control = &self.monitor.0;
        poll_fn(|cx| control.poll_finished(cx, true)).await;
        poll_fn(|cx| {
            let finished = control.poll_finished(cx, false);
            if finished.is_pending() && !control.has_reached(Phase::Cancelled) {
                let sleep = || Box::pin(tokio::time::sleep(self.grace));
                if self
                    .deadline
                    .get_or_insert_with(sleep)
                    .as_mut()
                    .poll(cx)
                    .is_ready()
                {
                    control.advance(Phase::Cancelled, None);
                }
            }
            finished
        })
        .await;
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
        self.0.snapshot()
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
