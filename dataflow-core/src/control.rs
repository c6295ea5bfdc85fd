//! The state that a running graph's tasks and its handle share.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::task::AtomicWaker;
use slab::Slab;

use crate::grace::start_grace;
use crate::registry::Registry;
use crate::rings::{Record, Watch};
use crate::sync::{AtomicU8, Mutex, Spawner, Wakeups, register};
use crate::{Error, ErrorKind, Outcome, Status};

/// The steps by which a running graph is stopped. It never goes back.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Phase {
    /// Sources end, with the graph's failure if it has one.
    Draining = 1,
    /// Tasks end, whatever they hold.
    Cancelled,
}

pub(crate) struct Control {
    /// Written under the lock; read without it on every poll.
    phase: AtomicU8,
    state: Mutex<State>,
    pub(crate) ledger: Registry,
    /// Present if the graph is watched for rings. It wakes the watchdog.
    pub(crate) watchdog: Option<Arc<AtomicWaker>>,
    /// What its observers share, while it has any.
    pub(crate) observers: Mutex<Weak<()>>,
    pub(crate) spawner: Spawner,
    pub(crate) grace: Duration,
}

#[derive(Default)]
struct State {
    failure: Option<Error>,
    tasks: Slab<Task>,
    /// Those of the tasks that only look after the others.
    attendants: usize,
    handle: Option<Waker>,
}

impl State {
    fn wake_tasks(&self, wakeups: &mut Wakeups) {
        for (_, task) in &self.tasks {
            wakeups.add(task.waker.clone());
        }
    }
}

#[derive(Default)]
struct Task {
    /// Woken when the phase changes.
    waker: Option<Waker>,
    record: Option<Arc<Record>>,
}

impl Control {
    pub(crate) fn new(watched: bool, grace: Duration) -> Self {
        Self {
            phase: AtomicU8::new(0),
            state: Mutex::default(),
            ledger: Registry::default(),
            watchdog: watched.then(Arc::default),
            observers: Mutex::default(),
            spawner: Spawner::current(),
            grace,
        }
    }

    /// Moves on to `phase`. The first failure is the graph's; a finished graph takes no notice.
    pub(crate) fn advance(self: &Arc<Self>, phase: Phase, failure: Option<Error>) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        if state.tasks.len() == state.attendants {
            return;
        }
        let has_just_failed = state.failure.is_none() && failure.is_some();
        if has_just_failed {
            state.failure = failure;
        }
        if !self.has_reached(phase) {
            self.phase.store(phase as u8, Release);
            state.wake_tasks(&mut wakeups);
        }
        drop(state);
        if has_just_failed && !self.has_reached(Phase::Cancelled) {
            start_grace(self);
        }
    }

    #[inline]
    fn has_reached(&self, phase: Phase) -> bool {
        self.phase.load(Acquire) >= phase as u8
    }

    pub(crate) fn outcome(&self) -> Outcome {
        self.state.lock().failure.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn has_finished(&self) -> bool {
        let state = self.state.lock();
        state.tasks.len() == state.attendants
    }

    pub(crate) fn status(&self) -> Status {
        let state = self.state.lock();
        match &state.failure {
            Some(error) if error.kind() == ErrorKind::Cancelled => Status::Cancelled,
            Some(error) => Status::Failed(error.clone()),
            None if state.tasks.len() == state.attendants => Status::Completed,
            None if self.has_reached(Phase::Draining) => Status::Draining,
            None => Status::Running,
        }
    }

    /// Ready once every task has gone.
    pub(crate) fn poll_finished(&self, cx: &mut Context<'_>) -> Poll<()> {
        let mut state = self.state.lock();
        if state.tasks.is_empty() {
            return Poll::Ready(());
        }
        register(&mut state.handle, cx.waker());
        Poll::Pending
    }

    /// The records of the tasks that are watched.
    pub(crate) fn records(&self) -> Vec<Arc<Record>> {
        let state = self.state.lock();
        state
            .tasks
            .iter()
            .filter_map(|(_, task)| task.record.clone())
            .collect()
    }
}

/// A task's place in its graph. The graph has finished when the last one is dropped.
pub(crate) struct Membership {
    control: Arc<Control>,
    index: usize,
    is_attendant: bool,
    registered: Option<Waker>,
}

impl Membership {
    pub(crate) fn new(control: Arc<Control>) -> Self {
        Self::join(control, false)
    }

    /// For a task that looks after the others, and ends when they have.
    pub(crate) fn attendant(control: Arc<Control>) -> Self {
        Self::join(control, true)
    }

    fn join(control: Arc<Control>, is_attendant: bool) -> Self {
        let mut state = control.state.lock();
        let index = state.tasks.insert(Task::default());
        state.attendants += usize::from(is_attendant);
        drop(state);
        Self {
            control,
            index,
            is_attendant,
            registered: None,
        }
    }

    /// Puts the task under the watchdog's eye, if the graph has one.
    pub(crate) fn watch(&self) -> Watch {
        let Some(watchdog) = &self.control.watchdog else {
            return Watch::default();
        };
        let record = Arc::new(Record::default());
        self.control.state.lock().tasks[self.index].record = Some(record.clone());
        Watch::new(record, watchdog.clone())
    }

    /// Whether an attendant still has tasks to look after. It is woken when it has none.
    pub(crate) fn is_needed(&mut self, cx: &mut Context<'_>) -> bool {
        self.poll_cancelled(cx).is_pending() && {
            let state = self.control.state.lock();
            state.tasks.len() > state.attendants
        }
    }

    /// Whether the graph is cancelled. The task is woken by every later change of phase.
    pub(crate) fn poll_cancelled(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        let known = self.registered.as_ref();
        if !known.is_some_and(|known| known.will_wake(cx.waker())) {
            register(&mut self.registered, cx.waker());
            register(
                &mut self.control.state.lock().tasks[self.index].waker,
                cx.waker(),
            );
        }
        if self.control.has_reached(Phase::Cancelled) {
            Poll::Ready(self.control.outcome())
        } else {
            Poll::Pending
        }
    }

    pub(crate) fn fail(&self, error: Error) {
        self.control.advance(Phase::Draining, Some(error));
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut wakeups = Wakeups::default();
        let mut state = self.control.state.lock();
        state.tasks.remove(self.index);
        state.attendants -= usize::from(self.is_attendant);
        if state.tasks.len() == state.attendants {
            state.wake_tasks(&mut wakeups);
        }
        if state.tasks.is_empty() {
            wakeups.add(state.handle.take());
        }
    }
}

/// A stage's line to its graph, from [`Scope::signals`](crate::Scope::signals). Outside a graph,
/// and by default, it is silent.
#[derive(Clone, Default)]
pub struct Signals {
    pub(crate) graph: Option<Arc<Control>>,
    /// A stage downstream deals with errors, so they are not the graph's concern.
    pub(crate) errors_handled: bool,
    /// What the stages downstream make of an error.
    pub(crate) rewrite: Option<Arc<Rewrite>>,
}

type Rewrite = dyn Fn(&Error) -> Error + Send + Sync;

impl Signals {
    /// How a source should end now, if the graph is draining or has failed. A source checks it at
    /// the start of each poll; its task is woken when the answer changes.
    #[inline]
    pub fn stop(&self) -> Option<Outcome> {
        let control = self.graph.as_ref()?;
        control
            .has_reached(Phase::Draining)
            .then(|| control.outcome())
    }

    /// Tells the graph of an error that is queued behind items, so that a stalled sink cannot
    /// hide it.
    pub fn fail(&self, error: &Error) {
        if let (Some(control), false) = (&self.graph, self.errors_handled) {
            control.advance(Phase::Draining, Some(self.rewritten(error)));
        }
    }

    /// Tells one graph from another.
    pub(crate) fn graph_address(&self) -> Option<usize> {
        self.graph.as_ref().map(|graph| Arc::as_ptr(graph).addr())
    }

    pub(crate) fn rewritten(&self, error: &Error) -> Error {
        let rewrite = self.rewrite.as_ref();
        rewrite.map_or_else(|| error.clone(), |rewrite| rewrite(error))
    }
}

impl std::fmt::Debug for Signals {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Signals").finish_non_exhaustive()
    }
}
