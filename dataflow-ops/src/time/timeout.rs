use std::task::Context;
use std::time::Duration;

use dataflow_core::{Outcome, Stage};

use super::alarm::Alarm;
use crate::transform::Watcher;

/// The cause of the error of [`timeout`](super::TimeExt::timeout) and
/// [`idle_timeout`](super::TimeExt::idle_timeout), with the limit that was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no item for {0:?}")]
pub struct TimedOut(pub Duration);

/// See [`timeout`](super::TimeExt::timeout) and [`idle_timeout`](super::TimeExt::idle_timeout).
#[derive(Debug)]
pub struct Deadline {
    limit: Duration,
    counting: Counting,
    had_items: bool,
    alarm: Alarm,
}

/// Which time counts towards the limit.
#[derive(Debug, PartialEq)]
pub(super) enum Counting {
    Always,
    WhileDemanded,
}

impl Deadline {
    pub(super) fn new(limit: Duration, counting: Counting) -> Self {
        Self {
            limit,
            counting,
            had_items: false,
            alarm: Alarm::new(),
        }
    }
}

impl Watcher for Deadline {
    #[inline(always)]
    fn passing(&mut self) {
        self.had_items = true;
    }

    fn after(&mut self, cx: &mut Context<'_>, has_demand: bool, stage: &Stage) -> Option<Outcome> {
        if !has_demand && self.counting == Counting::WhileDemanded {
            self.alarm.clear();
        } else if std::mem::take(&mut self.had_items) || !self.alarm.is_set() {
            self.alarm.set(self.limit);
        }
        let has_rung = self.alarm.poll_rung(cx);
        has_rung.then(|| Err(stage.error(TimedOut(self.limit))))
    }
}
