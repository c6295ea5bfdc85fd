//! Finds a ring of tasks that wait only on each other's edges.
//!
//! In a graph that forks, each task is polled with a waker of its own, and its edges are given a
//! second one. So if nobody holds the first after a poll, only an edge can ever wake the task: a
//! timer, a socket or a user's future would have kept a clone. The task also notes which edges it
//! found empty or full. While any task waits for room, a watchdog looks once a second for tasks
//! that have slept since its last look, and whose every wait leads to another such task.

mod watchdog;

use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use foldhash::HashSet;
use futures::task::AtomicWaker;
pub(crate) use watchdog::watch_for_rings;

use crate::Name;
use crate::sync::{Mutex, register};

/// An edge, by its address.
pub(crate) type EdgeId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Wait {
    /// For any producer of the edge to write.
    ForItems(EdgeId),
    /// For the edge's consumer to read.
    ForRoom(EdgeId),
}

/// What the watchdog knows of one task.
#[derive(Default)]
pub(crate) struct Record(Mutex<Facts>);

#[derive(Default)]
struct Facts {
    task: Option<Waker>,
    /// Counts wake-ups and polls.
    activity: u64,
    /// From the end of a poll that only an edge can follow, until it is woken.
    waits_on_edges_alone: bool,
    woken: bool,
    waits: HashSet<Wait>,
    /// The waits of others that this task could end, with the names of the edges that it reads.
    ends: Vec<(Wait, Option<Name>)>,
}

impl Facts {
    /// Every ring has a task in this state.
    fn is_blocked(&self) -> bool {
        self.waits_on_edges_alone
            && self
                .waits
                .iter()
                .any(|wait| matches!(wait, Wait::ForRoom(_)))
    }
}

struct Alarm(Arc<Record>);

impl Alarm {
    /// Notes the wake-up, and gives the task to wake.
    fn ring(&self) -> Option<Waker> {
        let mut facts = self.0.0.lock();
        (facts.woken, facts.waits_on_edges_alone) = (true, false);
        facts.task.clone()
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        let task = self.ring();
        // Or the task could finish its poll first, and take this clone for a wait on the outside.
        drop(self);
        task.into_iter().for_each(Waker::wake);
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.ring().into_iter().for_each(Waker::wake);
    }
}

/// A task's side of the watch. The default is not watched, and does nothing.
#[derive(Clone, Default)]
pub(crate) struct Watch(Option<Arc<Watched>>);

struct Watched {
    record: Arc<Record>,
    general_alarm: Arc<Alarm>,
    general: Waker,
    for_edges: Waker,
    watchdog: Arc<AtomicWaker>,
}

impl Watch {
    pub(crate) fn new(record: Arc<Record>, watchdog: Arc<AtomicWaker>) -> Self {
        let general_alarm = Arc::new(Alarm(record.clone()));
        Self(Some(Arc::new(Watched {
            general: general_alarm.clone().into(),
            for_edges: Arc::new(Alarm(record.clone())).into(),
            general_alarm,
            watchdog,
            record,
        })))
    }

    /// Runs one poll of the task.
    #[inline]
    pub(crate) fn poll<T>(&self, cx: &Context<'_>, poll: impl FnOnce(&mut Context<'_>) -> T) -> T {
        let waker = self.0.as_ref().map_or(cx.waker(), |watched| {
            let mut facts = watched.record.0.lock();
            register(&mut facts.task, cx.waker());
            facts.activity += 1;
            (facts.woken, facts.waits_on_edges_alone) = (false, false);
            facts.waits.clear();
            &watched.general
        });
        let polled = poll(&mut Context::from_waker(waker));
        if let Some(watched) = &self.0 {
            // Counted first: whoever has given up a clone since has set `woken` before.
            let unshared = Arc::strong_count(&watched.general_alarm) == 2;
            let mut facts = watched.record.0.lock();
            facts.waits_on_edges_alone = unshared && !facts.woken;
            let is_blocked = facts.is_blocked();
            drop(facts);
            if is_blocked {
                watched.watchdog.wake();
            }
        }
        polled
    }

    /// The waker to leave with an edge, or with anything else that the task does not wait for.
    #[inline]
    pub(crate) fn waker<'a>(&'a self, cx: &'a Context<'_>) -> &'a Waker {
        match &self.0 {
            Some(watched) if watched.general.will_wake(cx.waker()) => &watched.for_edges,
            _ => cx.waker(),
        }
    }

    /// Notes whether the task is now in `wait`.
    #[inline]
    pub(crate) fn note(&self, wait: Wait, waiting: bool) {
        if let Some(watched) = &self.0 {
            let waits = &mut watched.record.0.lock().waits;
            if waiting {
                waits.insert(wait);
            } else {
                waits.remove(&wait);
            }
        }
    }

    pub(crate) fn reads(&self, edge: EdgeId, name: &Name) {
        self.can_end(Wait::ForRoom(edge), Some(name.clone()));
    }

    pub(crate) fn stops_reading(&self, edge: EdgeId) {
        if let Some(watched) = &self.0 {
            watched
                .record
                .0
                .lock()
                .ends
                .retain(|(wait, _)| *wait != Wait::ForRoom(edge));
        }
    }

    pub(crate) fn writes(&self, edge: EdgeId) {
        self.can_end(Wait::ForItems(edge), None);
    }

    fn can_end(&self, wait: Wait, name: Option<Name>) {
        if let Some(watched) = &self.0 {
            watched.record.0.lock().ends.push((wait, name));
        }
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch").finish_non_exhaustive()
    }
}
