use std::pin::Pin;
use std::task::Context;
use std::time::Duration;

use tokio::time::{Sleep, sleep};

/// A timer that can be set again without allocating, and keeps no waker while it is not set.
#[derive(Debug)]
pub(crate) struct Alarm(Pin<Box<Option<Sleep>>>);

impl Alarm {
    pub(crate) fn new() -> Self {
        Self(Box::pin(None))
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn set(&mut self, delay: Duration) {
        // `sleep` copes with a delay too long to add to the clock.
        let fresh = sleep(delay);
        match self.0.as_mut().as_pin_mut() {
            // Putting a timer off does not take the lock of tokio's timer wheel.
            Some(running) => running.reset(fresh.deadline()),
            None => self.0.set(Some(fresh)),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.0.set(None);
    }

    /// True once for each time that it goes off. Until then it will wake the task.
    pub(crate) fn poll_rung(&mut self, cx: &mut Context<'_>) -> bool {
        let timer = self.0.as_mut().as_pin_mut();
        let has_rung = timer.is_some_and(|timer| timer.poll(cx).is_ready());
        if has_rung {
            self.clear();
        }
        has_rung
    }
}
