//! One subscriber's state, which it shares with whoever reads its ledger or evicts it.

use std::mem::take;
use std::task::Waker;
use std::time::Duration;

use futures::channel::oneshot;
use futures::future::{FutureExt, Shared as Cloneable};
use tokio::time::Instant;

use super::seat::Evicted;
use super::shared::Shared;
use super::store::{Account, Form, Hand, Tenant, View};
use crate::policy::Overflow;
use crate::sync::{Mutex, Wakeups, register};
use crate::{Error, ErrorKind, Outcome, Reason};

pub(super) struct Occupant<S: Form> {
    /// Its place in the roster, which a later subscriber may have too.
    number: usize,
    pub(super) id: u64,
    pub(super) eviction: Cloneable<oneshot::Receiver<Error>>,
    state: Mutex<State<S>>,
}

struct State<S: Form> {
    /// `None` once it has lost its seat.
    view: Option<S::View>,
    account: Account,
    /// Copies that it has taken, and not yet reported on.
    in_hand: usize,
    /// How it ends: after what is queued, or at once if it has no view.
    end: Option<Outcome>,
    /// Woken by `end`, with demand or without.
    waker: Option<Waker>,
    evicted: Option<oneshot::Sender<Error>>,
    is_waiting: bool,
    /// When it was first found with items queued, if it has asked for none since.
    stalled_since: Option<Instant>,
}

/// What a subscriber did with its hand.
pub(super) struct Report<T> {
    /// What is left of it.
    pub(super) hand: Hand<T>,
    pub(super) delivered: u64,
    /// Removals that it inferred and emitted.
    pub(super) inferred: u64,
    pub(super) moot: u64,
    pub(super) ignored: Vec<Tenant>,
}

pub(super) enum Fetched {
    /// The hand has any copies, made at this position. There may be more to look through.
    At(u64),
    /// It wanted nothing, or is woken when there is something.
    Nothing,
    Done(Outcome),
}

#[derive(Default)]
pub(super) struct Reading {
    pub(super) account: Account,
    pub(super) queued: usize,
    pub(super) is_waiting: bool,
}

impl<S: Form> Occupant<S> {
    pub(super) fn new(number: usize, id: u64, view: S::View, end: Option<Outcome>) -> Self {
        let (evicted, eviction) = oneshot::channel();
        let state = Mutex::new(State {
            view: Some(view),
            account: Account::default(),
            in_hand: 0,
            end,
            waker: None,
            evicted: Some(evicted),
            is_waiting: false,
            stalled_since: None,
        });
        Self {
            number,
            id,
            eviction: eviction.shared(),
            state,
        }
    }

    /// Takes the report on the last hand, and deals up to `wanted` copies into the next.
    pub(super) fn exchange(
        &self,
        hub: &Shared<S>,
        report: &mut Report<S::Item>,
        wanted: usize,
        waker: &Waker,
    ) -> Fetched {
        self.settle(hub, report);
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let Some(view) = &mut state.view else {
            return Fetched::Done(state.end.clone().expect("it was told why"));
        };
        register(&mut state.waker, waker);
        state.is_waiting = false;
        if wanted == 0 && state.end.is_none() {
            return Fetched::Nothing;
        }
        state.stalled_since.take_if(|_| wanted > 0);

        let store = hub.store.read();
        let (position, account) = (store.position(), &mut state.account);
        // A key's value is read when its turn comes, so a queue of keys is used up first.
        let looks = !S::CONFLATES || view.queued() == 0;
        let is_current = looks && view.catch_up(&store, position, account);
        account.high_water = account.high_water.max(view.queued());
        if hub.terms.policy == Overflow::Fail && account.discarded[Reason::Overflow] > 0 {
            drop(store);
            drop(guard);
            self.evict(hub, Evicted::Lagged(hub.terms.capacity));
            return self.exchange(hub, report, 0, waker);
        }
        if view.queued() > 0 && wanted == 0 {
            return Fetched::Nothing;
        }
        if view.queued() > 0 || !is_current {
            // Even if a `clone` panics.
            let mut hand = scopeguard::guard(&mut report.hand, |hand| state.in_hand = hand.len());
            view.take(&store, wanted, &mut hand, account);
            return Fetched::At(position);
        }
        if let Some(outcome) = &state.end {
            return Fetched::Done(outcome.clone());
        }
        state.is_waiting = true;
        hub.roster.lock().sleep(self.number, waker);
        Fetched::Nothing
    }

    pub(super) fn settle(&self, hub: &Shared<S>, report: &mut Report<S::Item>) {
        let dealt_with = report.delivered + report.moot + report.ignored.len() as u64;
        if dealt_with == 0 && report.hand.is_empty() {
            return;
        }
        let mut wakeups = Wakeups::default();
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let account = &mut state.account;
        account.offered += report.inferred;
        account.delivered += take(&mut report.delivered) + take(&mut report.inferred);
        (account.discarded).add(Reason::Superseded, take(&mut report.moot));
        (account.discarded).add(Reason::Filtered, report.ignored.len() as u64);
        state.in_hand = 0;
        if let Some(view) = &mut state.view {
            for (tenant, _) in report.hand.iter().rev() {
                view.give_back(*tenant, account);
            }
            if !report.ignored.is_empty() {
                let mut roster = hub.roster.lock();
                for &tenant in &report.ignored {
                    view.ignore(tenant);
                    roster.ignore(self.number, tenant);
                }
            }
        } else {
            (account.discarded).add(Reason::Shed, report.hand.len() as u64);
            (hub.roster.lock()).retire(self.number, account, &mut wakeups);
        }
        drop(guard);
        report.ignored.clear();
        report.hand.clear();
    }

    pub(super) fn read(&self, hub: &Shared<S>) -> Reading {
        let mut state = self.state.lock();
        Reading {
            queued: state.catch_up(hub),
            account: state.account,
            is_waiting: state.is_waiting,
        }
    }

    pub(super) fn close(&self, outcome: &Outcome) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        state.end.get_or_insert_with(|| outcome.clone());
        wakeups.add(state.waker.take());
    }

    /// Whether it has had items queued for `patience`, and asked for none.
    pub(super) fn has_stalled(&self, hub: &Shared<S>, patience: Duration) -> bool {
        let mut state = self.state.lock();
        let is_behind = state.catch_up(hub) > 0;
        is_behind && (state.stalled_since.get_or_insert_with(Instant::now)).elapsed() >= patience
    }

    pub(super) fn evict(&self, hub: &Shared<S>, why: Evicted) {
        let error = Error::new(&hub.terms.name, ErrorKind::Overflow, why);
        if let Some(evicted) = self.unseat(hub, Reason::Shed, Err(error.clone())) {
            let _ = evicted.send(error);
        }
    }

    pub(super) fn leave(&self, hub: &Shared<S>) {
        self.unseat(hub, Reason::Cancelled, Ok(()));
    }

    fn unseat(
        &self,
        hub: &Shared<S>,
        reason: Reason,
        end: Outcome,
    ) -> Option<oneshot::Sender<Error>> {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        state.catch_up(hub);
        let view = state.view.take()?;
        state.account.discarded.add(reason, view.queued() as u64);
        let mut roster = hub.roster.lock();
        roster.seated -= 1;
        roster.evicted += u64::from(end.is_err());
        if state.in_hand == 0 {
            roster.retire(self.number, &state.account, &mut wakeups);
        }
        drop(roster);
        (state.end, state.is_waiting) = (Some(end), false);
        wakeups.add(state.waker.take());
        state.evicted.take()
    }
}

impl<S: Form> State<S> {
    /// Accounts for all that has been written, and gives how much is queued.
    fn catch_up(&mut self, hub: &Shared<S>) -> usize {
        let Some(view) = &mut self.view else {
            return self.in_hand;
        };
        let mut target = None;
        loop {
            let store = hub.store.read();
            let target = *target.get_or_insert(store.position());
            if view.catch_up(&store, target, &mut self.account) {
                break;
            }
        }
        self.account.high_water = self.account.high_water.max(view.queued());
        view.queued() + self.in_hand
    }
}
