//! All that a source, its driver and its receipts share, under one lock.

use std::collections::VecDeque;
use std::mem::take;
use std::task::{Context, Poll, Waker};

use super::claim::{Claimant, Fate, Slot};
use crate::sync::{QuickLock, Wakeups, register};
use crate::{Capacity, Outcome};

/// Records on their way to be emitted. They have no receipts yet, which would keep the exchange
/// alive from inside.
pub(super) type Records<T> = VecDeque<(T, Slot)>;

pub(super) struct Exchange<T>(QuickLock<State<T>>);

struct State<T> {
    mailbox: Records<T>,
    /// What downstream wants beyond the records that are on their way.
    demand: usize,
    /// The bound, less the records that have been delivered and not yet committed.
    free: usize,
    /// Records whose fate is open.
    outstanding: usize,
    settled: Vec<Slot>,
    /// So many settled records are worth a commit at once.
    batch: usize,
    has_abandoned: bool,
    is_stopped: bool,
    /// How reading ended.
    end: Option<Outcome>,
    /// The source emits nothing more, not even an error.
    is_closed: bool,
    source: Option<Waker>,
    reader: Option<Waker>,
    stop_watcher: Option<Waker>,
    committer: Option<Waker>,
}

/// What the source found besides records.
pub(super) struct News {
    pub(super) end: Option<Outcome>,
    pub(super) has_abandoned: bool,
}

/// How far the committer has to wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    AnySettled,
    WorthACommit,
}

impl<T> State<T> {
    fn wanted(&self) -> usize {
        match self.is_stopped {
            true => 0,
            false => self.demand.min(self.free),
        }
    }

    fn is_finished(&self) -> bool {
        self.outstanding == 0 && (self.end.is_some() || self.is_closed)
    }

    fn wake_reader(&mut self, wakeups: &mut Wakeups) {
        if self.wanted() > 0 {
            wakeups.add(self.reader.take());
        }
    }

    fn stop(&mut self, wakeups: &mut Wakeups) {
        self.is_stopped = true;
        wakeups.add(self.reader.take());
        wakeups.add(self.stop_watcher.take());
        wakeups.add(self.committer.take());
    }
}

impl<T> Exchange<T> {
    pub(super) fn new(max_unsettled: Capacity) -> Self {
        Self(QuickLock::new(State {
            mailbox: Records::new(),
            demand: 0,
            free: max_unsettled.get(),
            outstanding: 0,
            settled: Vec::new(),
            batch: max_unsettled.get().div_ceil(4),
            has_abandoned: false,
            is_stopped: false,
            end: None,
            is_closed: false,
            source: None,
            reader: None,
            stop_watcher: None,
            committer: None,
        }))
    }

    /// Runs `change` under the lock, and sends its wake-ups after it.
    fn change<O>(&self, change: impl FnOnce(&mut State<T>, &mut Wakeups) -> O) -> O {
        let mut wakeups = Wakeups::default();
        let mut state = self.0.lock();
        change(&mut state, &mut wakeups)
    }

    /// Refills an empty `hand`, and states that downstream has `room`.
    pub(super) fn fetch(&self, hand: &mut Records<T>, room: usize, waker: &Waker) -> News {
        self.change(|state, wakeups| {
            register(&mut state.source, waker);
            if hand.is_empty() {
                std::mem::swap(hand, &mut state.mailbox);
            }
            state.demand = room.saturating_sub(hand.len() + state.mailbox.len());
            state.wake_reader(wakeups);
            News {
                end: state.end.clone(),
                has_abandoned: state.has_abandoned,
            }
        })
    }

    pub(super) fn stop(&self) {
        self.change(State::stop);
    }

    /// The source has gone, with `in_hand` records that it never emitted.
    pub(super) fn close(&self, in_hand: usize) {
        let unread = self.change(|state, wakeups| {
            state.is_closed = true;
            state.outstanding -= in_hand + state.mailbox.len();
            state.source = None;
            state.stop(wakeups);
            take(&mut state.mailbox)
        });
        drop(unread);
    }

    pub(super) fn wanted(&self) -> usize {
        self.0.lock().wanted()
    }

    pub(super) fn poll_demand(&self, cx: &mut Context<'_>) -> Poll<Option<usize>> {
        let mut state = self.0.lock();
        match state.wanted() {
            _ if state.is_stopped => Poll::Ready(None),
            0 => {
                register(&mut state.reader, cx.waker());
                Poll::Pending
            }
            wanted => Poll::Ready(Some(wanted)),
        }
    }

    pub(super) fn poll_stopped(&self, cx: &mut Context<'_>) -> Poll<()> {
        let mut state = self.0.lock();
        if state.is_stopped {
            return Poll::Ready(());
        }
        register(&mut state.stop_watcher, cx.waker());
        Poll::Pending
    }

    /// Takes `records`, unless the stream is over. `false` if they would pass the bound.
    pub(super) fn deliver(&self, records: &mut Records<T>) -> bool {
        self.change(|state, wakeups| {
            let Some(free) = state.free.checked_sub(records.len()) else {
                return false;
            };
            state.free = free;
            if state.end.is_none() && !state.is_closed {
                state.demand = state.demand.saturating_sub(records.len());
                state.outstanding += records.len();
                state.mailbox.append(records);
                wakeups.add(state.source.take());
            }
            true
        })
    }

    /// Ends reading, unless it has ended already. Says whether the stream will end with an error,
    /// or with `outcome`.
    pub(super) fn end(&self, outcome: Outcome) -> bool {
        self.change(|state, wakeups| {
            let is_first = state.end.is_none();
            let has_failed = state.end.get_or_insert(outcome).is_err();
            wakeups.add(state.source.take());
            state.stop(wakeups);
            (is_first || has_failed) && !state.is_closed
        })
    }

    /// Ready with `false` once no record will ever be settled again.
    pub(super) fn poll_settled(&self, cx: &mut Context<'_>, until: Until) -> Poll<bool> {
        let mut state = self.0.lock();
        let enough = match until {
            Until::AnySettled => 1,
            Until::WorthACommit => state.batch,
        };
        if state.settled.len() >= enough || state.is_finished() {
            return Poll::Ready(!state.settled.is_empty());
        }
        register(&mut state.committer, cx.waker());
        Poll::Pending
    }

    pub(super) fn take_settled(&self) -> Vec<Slot> {
        let mut state = self.0.lock();
        let next = Vec::with_capacity(state.settled.len());
        std::mem::replace(&mut state.settled, next)
    }

    /// Frees the places of `records` that have been committed.
    pub(super) fn release(&self, records: usize) {
        self.change(|state, wakeups| {
            state.free += records;
            state.wake_reader(wakeups);
        });
    }
}

impl<T: Send> Claimant for Exchange<T> {
    fn conclude(&self, slot: Slot, fate: Fate) {
        self.change(|state, wakeups| {
            state.outstanding -= 1;
            if fate == Fate::Abandoned {
                state.has_abandoned = true;
                wakeups.add(state.source.take());
                return state.stop(wakeups);
            }
            state.settled.push(slot);
            if [1, state.batch].contains(&state.settled.len()) || state.is_finished() {
                wakeups.add(state.committer.take());
            }
        });
    }
}
