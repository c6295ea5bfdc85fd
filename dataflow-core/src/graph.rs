use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::channel::oneshot;

use crate::control::{Control, Membership};
use crate::grace::DEFAULT_GRACE;
use crate::observe::narrate;
use crate::plan::Budgets;
use crate::rings::watch_for_rings;
use crate::{Consumer, Error, Name, Outcome, Pace, Plan, Publisher, Running, Scope, Terminal};

/// Sinks that run together, with all that feeds them: one ledger, one drain, one outcome.
///
/// Each fused run becomes one task on the caller's tokio runtime, which needs its time driver.
/// Only a publisher can feed a sink, and an edge is no publisher until it has a bound and a
/// policy, so a graph with an unbounded edge does not compile.
#[must_use = "a graph does nothing until it is run"]
pub struct Graph {
    /// Each with whether it has a thread of its own.
    sinks: Vec<(Box<dyn Sink>, bool)>,
    budgets: Budgets,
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
            budgets: Budgets::default(),
            pace: Pace::default(),
            grace: DEFAULT_GRACE,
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

    /// Refuses to start if its items and buffers could take more than `bytes`. The heap memory
    /// of items must be known: see [`with_heap_per_item`](Self::with_heap_per_item).
    pub fn with_memory_budget(mut self, bytes: u64) -> Self {
        self.budgets.memory = Some(bytes);
        self
    }

    /// Refuses to start if an item could queue for longer than `delay` on any path. Each path
    /// needs a [service rate](Self::with_service_rate).
    pub fn with_latency_budget(mut self, delay: Duration) -> Self {
        self.budgets.latency = Some(delay);
        self
    }

    /// States that the stage or sink called `name` handles at least `per_second` items, or that
    /// the edge of that name is emptied at least that fast.
    pub fn with_service_rate(mut self, name: impl Into<Name>, per_second: f64) -> Self {
        self.budgets.service_rates.push((name.into(), per_second));
        self
    }

    /// States that each item held by the edge or stage called `name` owns at most `bytes` on the
    /// heap.
    pub fn with_heap_per_item(mut self, name: impl Into<Name>, bytes: u64) -> Self {
        self.budgets.heap_per_item.push((name.into(), bytes));
        self
    }

    /// States that the stage or sink called `name` waits on something that other consumers use too,
    /// such as a database. A diagnosis then never advises more of it.
    pub fn with_shared_dependency(mut self, name: impl Into<Name>) -> Self {
        self.budgets.shared_dependencies.push(name.into());
        self
    }

    /// Adds a sink called `name`, and gives the future of its result.
    pub fn sink<P, C>(&mut self, name: impl Into<Name>, sink: Terminal<P, C>) -> Output<C::Output>
    where
        P: Publisher + Send + 'static,
        C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
    {
        let (name, (sender, result)) = (name.into(), oneshot::channel());
        let sink = (sink.named(name.clone()), name.clone(), sender);
        self.sinks.push((Box::new(sink), false));
        Output { name, result }
    }

    /// Like [`sink`](Self::sink), but the sink and the stages fused with it run on a thread of
    /// their own, where they may block or spin without holding up the runtime.
    pub fn sink_on_own_thread<P, C>(
        &mut self,
        name: impl Into<Name>,
        sink: Terminal<P, C>,
    ) -> Output<C::Output>
    where
        P: Publisher + Send + 'static,
        C: Consumer<P::Item, P::Receipt, Output: Send + 'static> + Send + 'static,
    {
        let output = self.sink(name, sink);
        self.sinks.last_mut().expect("it was just added").1 = true;
        output
    }

    /// Its shape, its bounds and its worst case.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        for (sink, _) in &self.sinks {
            sink.describe(&mut plan);
        }
        plan.assume(&self.budgets);
        plan
    }

    /// Starts it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Refused`](crate::ErrorKind::Refused), before anything has run, if it could
    /// exceed a budget, if a [lossless](Terminal::lossless) sink could lose items, if a batch could
    /// wait for more records than its source leaves unsettled, or if two edges have one name.
    ///
    /// # Panics
    ///
    /// If there is no tokio runtime.
    pub fn run(self) -> Result<Running, Error> {
        let plan = self.plan();
        plan.check(&self.budgets)?;
        let control = Arc::new(Control::new(plan.forks(), self.grace));
        // Counts as a task, so that an early finisher cannot make the graph look finished.
        let _starting = Membership::new(control.clone());
        let scope = Scope::new(control.clone(), self.pace);
        let running = Running::new(control.clone(), plan);
        narrate(running.monitor());
        for (sink, on_own_thread) in self.sinks {
            sink.spawn(&scope, on_own_thread);
        }
        watch_for_rings(control);
        Ok(running)
    }
}

trait Sink: Send {
    fn describe(&self, plan: &mut Plan);
    fn spawn(self: Box<Self>, scope: &Scope, on_own_thread: bool);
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

    fn spawn(self: Box<Self>, scope: &Scope, on_own_thread: bool) {
        let (sink, name, sender) = *self;
        let mut report = Report {
            membership: scope.join(),
            outcome: Err(Error::cancelled(&name)),
        };
        sink.start(scope).spawn(on_own_thread, move |result| {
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
