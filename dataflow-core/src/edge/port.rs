//! A task's operations on an edge: each one critical section.

use std::sync::Arc;
use std::task::Waker;

use scopeguard::ScopeGuard;

use super::ends::{Bounds, Ending, Port};
use super::shared::Shared;
use super::state::{Admission, State};
use super::store::{Entry, Place, Store};
use super::waiters::Ticket;
use crate::ledger::dispose;
use crate::rings::EdgeId;
use crate::sync::{Wakeups, register};
use crate::{Error, Reason};

pub(super) struct TaskPort<S: Store> {
    edge: Arc<Shared<S>>,
    writer: usize,
    lane: usize,
    ticket: Ticket,
    scratch: Scratch<S>,
    finished: bool,
}

/// Buffers that are empty between two bursts.
struct Scratch<S: Store> {
    /// The keys of the staged items, in their order.
    keys: Vec<S::Key>,
    /// Items that were not admitted, on their way back to staging.
    left: Vec<Entry<S>>,
    /// Counted under the lock, and disposed of after it.
    discarded: Vec<(Entry<S>, Reason)>,
}

impl<S: Store> Scratch<S> {
    /// Admits staged items in order, until one has to wait or fails the edge, and says what
    /// became of the last. With `KEEP`, discarded items are kept for disposal.
    #[inline(never)]
    fn admit_each<const KEEP: bool>(
        &mut self,
        edge: &Shared<S>,
        state: &mut State<S>,
        (lane, overdue): (usize, bool),
        staged: &mut Vec<Entry<S>>,
    ) -> Admission {
        let policy = edge.bounds.policy;
        let mut last = Admission::Stored;
        let mut entries = staged.drain(..);
        for (key, entry) in self.keys.drain(..).zip(&mut entries) {
            let place = state.store.place(lane, &key);
            if matches!(place, Place::Full(_)) && policy.holds_back(overdue) {
                self.left.push(entry);
                break;
            }
            last = state.admit(policy, (lane, place), (key, entry), |entry, reason| {
                if KEEP {
                    self.discarded.push((entry, reason));
                }
            });
            if last == Admission::Refused(Reason::Failed) {
                break;
            }
        }
        self.left.extend(entries);
        staged.append(&mut self.left);
        last
    }
}

impl<S: Store> TaskPort<S> {
    pub(super) fn new(edge: Arc<Shared<S>>, writer: usize) -> Self {
        let scratch = Scratch {
            keys: Vec::new(),
            left: Vec::new(),
            discarded: Vec::new(),
        };
        Self {
            edge,
            writer,
            lane: if S::CONFLATES { 0 } else { writer },
            ticket: None,
            scratch,
            finished: false,
        }
    }

    fn grant(&self, state: &State<S>, staged: usize) -> usize {
        let bounds = &self.edge.bounds;
        if staged > 0 {
            0
        } else if bounds.gives_credit() {
            state.store.free(self.lane).max(bounds.staging())
        } else {
            bounds.staging()
        }
    }
}

impl<S: Store> Port<S::Item, S::Receipt> for TaskPort<S> {
    fn edge(&self) -> EdgeId {
        Arc::as_ptr(&self.edge).addr()
    }

    fn bounds(&self) -> &Bounds {
        &self.edge.bounds
    }

    fn publish(
        &mut self,
        staged: &mut Vec<Entry<S>>,
        overdue: bool,
        waker: &Waker,
    ) -> Option<usize> {
        let (edge, scratch) = (&*self.edge, &mut self.scratch);
        scratch.keys.clear();
        scratch
            .keys
            .extend(staged.iter().map(|(item, _)| S::key(&edge.keyer, item)));

        let mut wakeups = Wakeups::default();
        let mut state = edge.state.lock();
        let items = staged.len();
        if items > 0 && state.closed.is_none() {
            let last = if state.store.insert_all(self.lane, staged) {
                state.counts.offered += items as u64;
                Admission::Stored
            } else {
                // A panic in a merge function, or in a key's `Eq`, fails what is not yet admitted.
                let all = state.counts.offered + items as u64;
                let mut state = scopeguard::guard(&mut *state, |state| {
                    state
                        .counts
                        .refuse(Reason::Failed, (all - state.counts.offered) as usize);
                });
                // A producer that has had to wait may get no further than its first item.
                if self.ticket.is_none() {
                    state.store.look_ahead(&mut scratch.keys);
                }
                let admit_each = match edge.disposes() {
                    false => Scratch::admit_each::<false>,
                    true => Scratch::admit_each::<true>,
                };
                let last = admit_each(scratch, edge, &mut state, (self.lane, overdue), staged);
                ScopeGuard::into_inner(state);
                last
            };
            edge.after_write(&mut state, last, &mut wakeups);
            if staged.len() < items {
                // It has had its turn, so if it waits again it does so behind the others.
                state.waiters[self.lane].leave(&mut self.ticket);
            }
        }
        let grant = state
            .closed
            .is_none()
            .then(|| self.grant(&state, staged.len()));
        match grant {
            None => {
                state.counts.refuse(Reason::Cancelled, staged.len());
                self.scratch
                    .discarded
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
        wakeups.send();
        if !self.scratch.discarded.is_empty() {
            dispose(edge.hook.as_ref(), self.scratch.discarded.drain(..));
        }
        grant
    }

    fn finish(&mut self, staged: Vec<Entry<S>>, ending: Ending) {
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
        let closing = match ending {
            Ending::WithOthers(outcome) => {
                state.outcome_so_far = state.outcome_so_far.clone().and(outcome);
                (state.open_writers == 0).then(|| state.outcome_so_far.clone())
            }
            Ending::Failed(error) => Some(Err(error)),
            Ending::CutShort => Some(Err(Error::cancelled(&state.name))),
        };
        if let Some(outcome) = closing {
            state.close(outcome, &mut wakeups);
        }
        drop(state);
        wakeups.send();
        dispose(self.edge.hook.as_ref(), self.scratch.discarded.drain(..));
        self.edge.dispose_cancelled(staged);
    }
}

impl<S: Store> Drop for TaskPort<S> {
    fn drop(&mut self) {
        self.finish(Vec::new(), Ending::CutShort);
    }
}
