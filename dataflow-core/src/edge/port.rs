//! A task's operations on an edge: each one critical section.

use std::collections::VecDeque;
use std::mem::needs_drop;
use std::sync::Arc;
use std::task::Waker;

use super::STAGING;
use super::ends::{Bounds, Port};
use super::shared::Shared;
use super::state::{Admission, State};
use super::store::{Entry, Store};
use super::waiters::Ticket;
use crate::ledger::dispose;
use crate::sync::{Wakeups, register};
use crate::{Error, Outcome, Reason};

/// The most credit that a producer gets at once, so that its consumer can start on one burst
/// while it makes the next.
const LARGEST_GRANT: usize = 256;

pub(super) struct TaskPort<S: Store> {
    edge: Arc<Shared<S>>,
    writer: usize,
    lane: usize,
    ticket: Ticket,
    /// The keys of the staged items, in their order.
    keys: VecDeque<S::Key>,
    /// Counted under the lock, and disposed of after it.
    discarded: Vec<(Entry<S>, Reason)>,
    finished: bool,
}

impl<S: Store> TaskPort<S> {
    pub(super) fn new(edge: Arc<Shared<S>>, writer: usize) -> Self {
        Self {
            edge,
            writer,
            lane: if S::CONFLATES { 0 } else { writer },
            ticket: None,
            keys: VecDeque::new(),
            discarded: Vec::new(),
            finished: false,
        }
    }

    /// Admits staged items in order, until one has to wait or fails the edge.
    #[inline]
    fn admit_each(
        (edge, lane): (&Shared<S>, usize),
        state: &mut State<S>,
        (keys, staged): (&mut VecDeque<S::Key>, &mut VecDeque<Entry<S>>),
        discarded: &mut Vec<(Entry<S>, Reason)>,
        overdue: bool,
    ) -> bool {
        // Plain data with nobody to tell needs no disposal.
        let keep = edge.hook.is_some() || needs_drop::<Entry<S>>() || size_of::<S::Receipt>() > 0;
        while let (Some(key), Some(entry)) = (keys.pop_front(), staged.pop_front()) {
            match state.admit(edge.bounds.policy, overdue, lane, key, entry) {
                Admission::Stored | Admission::Merged => {}
                Admission::Displaced(entry, reason) | Admission::Refused(entry, reason) => {
                    if keep {
                        discarded.push((entry, reason));
                    }
                    if reason == Reason::Failed {
                        return false;
                    }
                }
                Admission::Blocked(key, entry) => {
                    keys.push_front(key);
                    staged.push_front(entry);
                    break;
                }
            }
        }
        true
    }

    fn grant(&self, state: &State<S>, staged: usize) -> usize {
        let bounds = &self.edge.bounds;
        if staged > 0 {
            0
        } else if bounds.gives_credit() {
            // An item can be shed only once it exists, so one is made even without a place.
            let least = usize::from(bounds.policy.patience().is_some());
            state.store.free(self.lane).clamp(least, LARGEST_GRANT)
        } else {
            STAGING
        }
    }
}

impl<S: Store> Port<S::Item, S::Receipt> for TaskPort<S> {
    fn bounds(&self) -> &Bounds {
        &self.edge.bounds
    }

    fn publish(
        &mut self,
        staged: &mut VecDeque<Entry<S>>,
        overdue: bool,
        waker: &Waker,
    ) -> Option<usize> {
        let edge = &*self.edge;
        let unkeyed = staged.range(self.keys.len()..);
        self.keys
            .extend(unkeyed.map(|(item, _)| S::key(&edge.keyer, item)));

        let mut wakeups = Wakeups::default();
        let mut state = edge.state.lock();
        let items = staged.len();
        if items > 0 && state.closed.is_none() {
            if state.store.put_all(self.lane, staged) {
                state.counts.offered += items as u64;
                self.keys.clear();
            } else if !Self::admit_each(
                (edge, self.lane),
                &mut state,
                (&mut self.keys, staged),
                &mut self.discarded,
                overdue,
            ) {
                edge.overflow(&mut state, &mut wakeups);
            }
            edge.after_write(&mut state, &mut wakeups);
        }
        let grant = state
            .closed
            .is_none()
            .then(|| self.grant(&state, staged.len()));
        match grant {
            None => {
                self.keys.clear();
                state.counts.refuse(Reason::Cancelled, staged.len());
                self.discarded
                    .extend(staged.drain(..).map(|entry| (entry, Reason::Cancelled)));
            }
            Some(0) => state.waiters[self.lane].join(&mut self.ticket, waker),
            Some(_) => {
                register(&mut state.writers[self.writer], waker);
                state.waiters[self.lane].leave(&mut self.ticket);
                state.pass_on_room(self.lane, &mut wakeups);
            }
        }
        drop(state);
        drop(wakeups);
        if !self.discarded.is_empty() {
            dispose(edge.hook.as_ref(), self.discarded.drain(..));
        }
        grant
    }

    fn finish(&mut self, staged: VecDeque<Entry<S>>, outcome: Option<Outcome>) {
        if std::mem::replace(&mut self.finished, true) {
            return;
        }
        let mut wakeups = Wakeups::default();
        let mut state = self.edge.state.lock();
        state.counts.refuse(Reason::Cancelled, staged.len());
        state.writers[self.writer] = None;
        state.waiters[self.lane].leave(&mut self.ticket);
        state.pass_on_room(self.lane, &mut wakeups);
        state.open_writers -= 1;
        let outcome = outcome.unwrap_or_else(|| Err(Error::cancelled(&state.name)));
        if outcome.is_err() || state.open_writers == 0 {
            state.close(outcome, &mut wakeups);
        }
        drop(state);
        drop(wakeups);
        dispose(self.edge.hook.as_ref(), self.discarded.drain(..));
        self.edge.dispose_cancelled(staged);
    }
}

impl<S: Store> Drop for TaskPort<S> {
    fn drop(&mut self) {
        self.finish(VecDeque::new(), None);
    }
}
