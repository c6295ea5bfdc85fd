//! Finds a ring of tasks that wait only on each other's edges.
//!
//! In a graph that forks, each task is polled with a waker of its own, and its edges are given a
//! second one. So if nobody holds the first while it sleeps, only an edge can ever wake the task: a
//! timer, a socket or a user's future would have kept a clone. The task also notes which edges it
//! found empty or full. While any task waits for room, a watchdog looks once a second for tasks
//! that have slept since its last look, and whose every wait leads to another such task.

mod watchdog;

use std::sync::{Arc, Weak};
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

impl Record {
    fn note(&self, wait: Wait, waiting: bool) {
        let waits = &mut self.0.lock().waits;
        if waiting {
            waits.insert(wait);
        } else {
            waits.remove(&wait);
        }
    }
}

#[derive(Default)]
struct Facts {
    task: Option<Waker>,
    /// Counts wake-ups and polls.
    activity: u64,
    /// What is behind the task's general waker, for its count of clones.
    general: Weak<Alarm>,
    /// From the end of a poll until it is woken.
    is_asleep: bool,
    woken: bool,
    waits: HashSet<Wait>,
    /// The waits of others that this task could end, with the names of the edges that it reads.
    ends: Vec<(Wait, Option<Name>)>,
}

impl Facts {
    /// Every ring has a task in this state.
    fn is_blocked(&self) -> bool {
        let wants_room = |wait: &Wait| matches!(wait, Wait::ForRoom(_));
        self.is_asleep && self.waits.iter().any(wants_room)
    }

    /// Asked at each look, since a clone of the waker can be dropped at any time. Whoever has woken
    /// the task and dropped its clone has taken this record's lock in between.
    fn waits_on_edges_alone(&self) -> bool {
        self.is_asleep && self.general.strong_count() == 1
    }
}

struct Alarm(Arc<Record>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut facts = self.0.0.lock();
        (facts.woken, facts.is_asleep) = (true, false);
        let task = facts.task.clone();
        drop(facts);
        task.into_iter().for_each(Waker::wake);
    }
}

/// A task's side of the watch. The default is not watched, and does nothing.
#[derive(Clone, Default)]
pub(crate) struct Watch(Option<Arc<Watched>>);

struct Watched {
    record: Arc<Record>,
    general: Waker,
    for_edges: Waker,
    watchdog: Arc<AtomicWaker>,
}

impl Watch {
    pub(crate) fn new(record: Arc<Record>, watchdog: Arc<AtomicWaker>) -> Self {
        let general = Arc::new(Alarm(record.clone()));
        record.0.lock().general = Arc::downgrade(&general);
        Self(Some(Arc::new(Watched {
            general: general.into(),
            for_edges: Arc::new(Alarm(record.clone())).into(),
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
            (facts.woken, facts.is_asleep) = (false, false);
            facts.waits.clear();
            &watched.general
        });
        let polled = poll(&mut Context::from_waker(waker));
        if let Some(watched) = &self.0 {
            let mut facts = watched.record.0.lock();
            facts.is_asleep = !facts.woken;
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
    #[inline(always)]
    pub(crate) fn note(&self, wait: Wait, waiting: bool) {
        if let Some(watched) = &self.0 {
            watched.record.note(wait, waiting);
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
