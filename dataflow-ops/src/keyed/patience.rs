use std::task::Context;
use std::time::Duration;

use tokio::time::Instant;

use crate::time::alarm::Alarm;

/// One timer for many waits of the same length, which therefore fall due in the order they began.
#[derive(Debug)]
pub(super) struct Patience {
    pub(super) length: Duration,
    /// Set for the oldest wait, or for an older one that has ended.
    alarm: Alarm,
    /// When a wait was first found to be due while the input had more.
    noticed: Option<Instant>,
}

impl Patience {
    pub(super) fn new(length: Duration) -> Self {
        Self {
            length,
            alarm: Alarm::new(),
            noticed: None,
        }
    }

    /// If the `oldest` wait is over, the latest start of those that are. Otherwise the task is
    /// woken when it is due, unless the input is not dry and so is polled again anyway.
    pub(super) fn poll_cutoff(
        &mut self,
        cx: &mut Context<'_>,
        oldest: Option<Instant>,
        input_is_dry: bool,
    ) -> Option<Instant> {
        let Some(oldest) = oldest else {
            self.alarm.clear();
            self.noticed = None;
            return None;
        };
        while !self.alarm.is_set() || self.alarm.poll_rung(cx) {
            let now = Instant::now();
            if now - oldest < self.length {
                self.noticed = None;
                self.alarm.set(self.length - (now - oldest));
                continue;
            }
            let noticed = *self.noticed.get_or_insert(now);
            if !input_is_dry && now - noticed < self.length {
                return None;
            }
            self.noticed = None;
            return Some(if input_is_dry { now } else { noticed } - self.length);
        }
        None
    }
}
