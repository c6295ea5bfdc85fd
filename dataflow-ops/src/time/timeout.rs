use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Context;
use std::time::Duration;

use dataflow_core::{Outcome, Publisher, Stage, Step, Verdict};

use super::alarm::Alarm;
use crate::transform::{Watched, Watcher};

/// The cause of the error of [`timeout`](super::TimeExt::timeout) and
/// [`idle_timeout`](super::TimeExt::idle_timeout), with the limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no item for {0:?}")]
pub struct TimedOut(pub Duration);

/// The step that tells a [`Deadline`] of passing items, with one plain store for each. Both are in
/// one task: the flag is atomic only so that they can be sent to another.
#[derive(Clone, Debug, Default)]
pub struct Pulse(Arc<AtomicBool>);

impl<T> Step<T> for Pulse {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        self.0.store(true, Relaxed);
        Verdict::Emit(item)
    }
}

/// See [`timeout`](super::TimeExt::timeout) and [`idle_timeout`](super::TimeExt::idle_timeout).
#[derive(Debug)]
pub struct Deadline {
    limit: Duration,
    counting: Counting,
    pulse: Pulse,
    alarm: Alarm,
}

/// Which time counts towards the limit.
#[derive(Debug, PartialEq)]
pub(super) enum Counting {
    Always,
    WhileDemanded,
}

impl Deadline {
    pub(super) fn watch<P: Publisher>(
        name: &'static str,
        input: P,
        limit: Duration,
        counting: Counting,
    ) -> Watched<P, Self, Pulse> {
        let pulse = Pulse::default();
        let deadline = Self {
            limit,
            counting,
            pulse: pulse.clone(),
            alarm: Alarm::new(),
        };
        Watched::new(name, input, pulse, deadline)
    }
}

impl Watcher for Deadline {
    fn after(&mut self, cx: &mut Context<'_>, has_demand: bool, stage: &Stage) -> Option<Outcome> {
        if !has_demand && self.counting == Counting::WhileDemanded {
            self.alarm.clear();
        } else if self.pulse.0.load(Relaxed) || !self.alarm.is_set() {
            self.pulse.0.store(false, Relaxed);
            self.alarm.set(self.limit);
        }
        let has_rung = self.alarm.poll_rung(cx);
        has_rung.then(|| Err(stage.error(TimedOut(self.limit))))
    }
}
