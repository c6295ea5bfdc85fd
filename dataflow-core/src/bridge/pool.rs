//! The queue of calls, the slots for their results, and the workers between them.
//!
//! A worker never waits: it is leased from tokio's blocking pool, empties the queue, and decides
//! to leave under the lock that submission takes. Tokio's keep-alive makes that elastic. (One that
//! lingered would starve a small pool, and freeze paused time.)
//!
//! While a call is queued and there are fewer workers than the bound, one more is on its way. Each
//! new worker leases the next, so slow calls get every thread and quick ones do not pay for them.
//! A worker takes one call at a time, so a stuck call holds up no other.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

use tokio::time::Instant;

use crate::edge::transfer;
use crate::ledger::{Counts, Gauge, Hook, dispose};
use crate::observe::{Glance, Probe};
use crate::policy::Overflow;
use crate::sync::{Mutex, Spawner, register};
use crate::{EdgeSnapshot, Error, Name, Reason, Receipt, Signals, Stage, Waits};

/// A call's result, or its panic.
pub(super) type Finished<U, R> = Result<(U, R), Error>;

pub(super) struct Settings<T, F> {
    pub(super) call: F,
    pub(super) stage: Stage,
    pub(super) threads: usize,
    pub(super) window: usize,
    pub(super) ordered: bool,
    pub(super) skips_panics: bool,
    pub(super) hook: Option<Hook<T>>,
}

impl<T, F> Settings<T, F> {
    /// Behind conflation, an item that waits for a thread would go stale.
    pub(super) fn window_if(&self, conflated: bool) -> usize {
        if conflated {
            self.window.min(self.threads)
        } else {
            self.window
        }
    }
}

pub(super) struct Pool<T, U, R, F> {
    pub(super) settings: Settings<T, F>,
    spawner: Spawner,
    pub(super) signals: Signals,
    /// Apart, so that the ledger keeps neither the call nor the graph alive.
    state: Arc<Mutex<State<T, U, R>>>,
}

struct State<T, U, R> {
    name: Name,
    window: usize,
    ordered: bool,
    calls: VecDeque<(T, R)>,
    /// Calls that workers have taken, which numbers them.
    started: u64,
    running: usize,
    /// In order, a started call has a slot here that it fills. Otherwise results are appended.
    results: VecDeque<Option<Finished<U, R>>>,
    /// The number of the call that owns the first slot.
    first_slot: u64,
    workers: usize,
    worker_on_its_way: bool,
    /// Results that the consumer has taken and not yet emitted.
    in_hand: usize,
    consumer: Option<Waker>,
    cancelled: bool,
    counts: Counts,
    probe: Probe,
}

impl<T, U, R> State<T, U, R> {
    fn held(&self) -> usize {
        let without_slots = if self.ordered { 0 } else { self.running };
        self.calls.len() + without_slots + self.results.len() + self.in_hand
    }
}

impl<T, U, R, F> Pool<T, U, R, F> {
    pub(super) fn new(settings: Settings<T, F>, signals: Signals) -> Self {
        let state = State {
            name: settings.stage.name().clone(),
            window: settings.window,
            ordered: settings.ordered,
            calls: VecDeque::new(),
            started: 0,
            running: 0,
            results: VecDeque::new(),
            first_slot: 0,
            workers: 0,
            worker_on_its_way: false,
            in_hand: 0,
            consumer: None,
            cancelled: false,
            counts: Counts::default(),
            probe: Probe::default(),
        };
        Self {
            settings,
            spawner: Spawner::current(),
            signals,
            state: Arc::new(Mutex::new(state)),
        }
    }

    /// Discards everything. A call that is running goes on, and its result is dropped.
    pub(super) fn cancel(&self, mut unsent: Vec<(T, R)>, hand: VecDeque<Finished<U, R>>)
    where
        R: Receipt,
    {
        let mut state = self.state.lock();
        state.cancelled = true;
        state.consumer = None;
        state.in_hand = hand.len();
        state.counts.taken -= hand.len() as u64;
        state.counts.offered += unsent.len() as u64;
        transfer(&mut unsent, &mut state.calls);
        let held = state.held() as u64;
        let results = std::mem::take(&mut state.results);
        let finished = hand.iter().chain(results.iter().flatten());
        let failed = finished.filter(|result| result.is_err()).count() as u64;
        state.counts.discarded.add(Reason::Failed, failed);
        state.counts.discarded.add(Reason::Cancelled, held - failed);
        let calls = std::mem::take(&mut state.calls);
        (state.running, state.in_hand) = (0, 0);
        drop(state);
        let cancelled = calls.into_iter().map(|call| (call, Reason::Cancelled));
        // A panic that left a drop could meet another, and abort the process.
        let disposed = self
            .settings
            .stage
            .catch(|| dispose(self.settings.hook.as_ref(), cancelled));
        if let Err(panic) = disposed {
            self.signals.fail(&panic);
        }
    }
}

impl<T, U, R, F> Pool<T, U, R, F>
where
    T: Send + 'static,
    U: Send + 'static,
    R: Receipt + Send + 'static,
    F: Fn(T) -> U + Send + Sync + 'static,
{
    pub(super) fn gauge(&self) -> Arc<dyn Gauge> {
        self.state.clone()
    }

    /// Queues `calls`, and moves the results that are due into `hand`. If that leaves it empty,
    /// `waker` is woken by the next result. Gives the number of panics that were skipped.
    pub(super) fn exchange(
        self: &Arc<Self>,
        calls: &mut Vec<(T, R)>,
        hand: &mut VecDeque<Finished<U, R>>,
        waker: &Waker,
    ) -> usize {
        let mut state = self.state.lock();
        if !calls.is_empty() {
            state.counts.offered += calls.len() as u64;
            let newest = state.counts.offered;
            state.probe.arrived(|| newest);
        }
        transfer(calls, &mut state.calls);
        let mut skipped = 0;
        while let Some(result) = state.results.pop_front_if(|slot| slot.is_some()) {
            state.first_slot += 1;
            if self.settings.skips_panics && matches!(result, Some(Err(_))) {
                state.counts.discarded.add(Reason::Failed, 1);
                skipped += 1;
            } else {
                hand.extend(result);
                state.counts.taken += 1;
            }
        }
        state.in_hand = hand.len();
        state.counts.high_water = state.counts.high_water.max(state.held());
        if hand.is_empty() && state.held() > 0 {
            register(&mut state.consumer, waker);
        }
        let lease = self.needs_worker(&mut state);
        drop(state);
        if lease {
            self.lease();
        }
        skipped
    }

    fn needs_worker(&self, state: &mut State<T, U, R>) -> bool {
        let needed = !state.calls.is_empty()
            && !state.worker_on_its_way
            && state.workers < self.settings.threads;
        state.worker_on_its_way |= needed;
        state.workers += usize::from(needed);
        needed
    }

    fn lease(self: &Arc<Self>) {
        let pool = self.clone();
        self.spawner.blocking(move || pool.work());
    }

    fn work(self: &Arc<Self>) {
        let Settings { call, stage, .. } = &self.settings;
        let mut state = self.state.lock();
        state.worker_on_its_way = false;
        let mut consumer: Option<Waker> = None;
        while let Some((item, receipt)) = state.calls.pop_front() {
            let number = state.started;
            state.started += 1;
            state.probe.left(|| number + 1);
            state.running += 1;
            if self.settings.ordered {
                state.results.push_back(None);
            }
            let lease = self.needs_worker(&mut state);
            drop(state);
            if let Some(consumer) = consumer.take() {
                consumer.wake();
            }
            if lease {
                self.lease();
            }

            let result = match stage.catch(|| call(item)) {
                Ok(value) => Ok((value, receipt)),
                Err(panic) if self.settings.skips_panics => {
                    if let Err(panic) = stage.catch(|| receipt.settle()) {
                        self.signals.fail(&panic);
                    }
                    Err(panic)
                }
                Err(panic) => {
                    self.signals.fail(&panic);
                    Err(panic)
                }
            };

            state = self.state.lock();
            if state.cancelled {
                return drop(state);
            }
            state.running -= 1;
            if self.settings.ordered {
                let slot = (number - state.first_slot) as usize;
                state.results[slot] = Some(result);
            } else {
                state.results.push_back(Some(result));
            }
            if state.results[0].is_some() {
                consumer = state.consumer.take();
            }
        }
        state.workers -= 1;
        drop(state);
        if let Some(consumer) = consumer {
            consumer.wake();
        }
    }
}

impl<T: Send, U: Send, R: Send> Gauge for Mutex<State<T, U, R>> {
    fn sample(&self, now: Instant, waits: &mut Waits) -> Option<Glance> {
        let mut state = self.lock();
        let is_empty = state.calls.is_empty();
        Some(Glance {
            blocked: (state.held() == state.window).into(),
            starved: state.consumer.is_some().into(),
            oldest: state.probe.tend(is_empty, now, waits),
        })
    }

    fn read(&self) -> EdgeSnapshot {
        let state = self.lock();
        let queued = state.held();
        EdgeSnapshot {
            name: state.name.clone(),
            capacity: state.window,
            policy: Overflow::Wait,
            offered: state.counts.offered,
            delivered: state.counts.taken - state.in_hand as u64,
            queued,
            queued_bytes: None,
            high_water: state.counts.high_water,
            discarded: state.counts.discarded,
            blocked: usize::from(queued == state.window),
            starved: state.consumer.is_some(),
            timing: None,
        }
    }
}
