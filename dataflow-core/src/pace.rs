//! Sizes bursts by time, so that batching costs no latency.
//!
//! A task handles one *stride* of items and then reads the clock. The stride starts at one item,
//! doubles while strides are quick, and falls back to one when a stride overruns. What the task
//! has staged is published once it is a `BURST` old, and the task yields once it has run for a
//! `SLICE`: tokio keeps a task that we wake in our worker's own slot, where no other worker can
//! steal it, so running on would hold it back.

use std::time::Duration;

// Reads the processor's counter, at a third of the cost of the standard clock.
use quanta::Instant;

use crate::Scope;

const QUICK: Duration = Duration::from_micros(5);
const BURST: Duration = Duration::from_micros(10);
const OVERRUN: Duration = Duration::from_micros(20);
const SLICE: Duration = Duration::from_micros(100);
/// The slice of a task that touches no edge, and so wakes nobody. A yield can cost 10 us, because
/// it makes tokio rouse an idle worker.
const SOLITARY_SLICE: Duration = Duration::from_millis(1);

/// The longest stride of a task that stages items, and so the most items that a finished one can
/// wait behind when a fast stage suddenly turns slow.
pub(crate) const STAGING_STRIDE: usize = 30;
/// The longest stride of a task that ends in a sink, which holds nothing back.
const SINK_STRIDE: usize = 4096;

/// How a task decides when to publish its burst and let other tasks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// By the real clock, even when tokio's is paused. The default.
    Clock,
    /// After this many items, which makes a run on one thread repeatable.
    Count(crate::Capacity),
}

impl Default for Pace {
    fn default() -> Self {
        if cfg!(dataflow_loom) {
            Self::Count(crate::capacity!(8))
        } else {
            Self::Clock
        }
    }
}

/// What a task does after a stride.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    Continue,
    Publish,
    Yield,
}

#[derive(Debug)]
pub(crate) struct Pacer {
    stride: usize,
    longest_stride: usize,
    slice: Duration,
    pace: Pace,
}

/// When the current stride, burst and slice began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stopwatch {
    stride: Instant,
    burst: Instant,
    slice: Instant,
}

impl Stopwatch {
    #[inline]
    pub(crate) fn start() -> Self {
        let now = Instant::now();
        Self {
            stride: now,
            burst: now,
            slice: now,
        }
    }
}

impl Pacer {
    pub(crate) fn new(scope: &Scope, stages_items: bool) -> Self {
        let stages_items = stages_items || scope.feeds_hub;
        let pace = scope.pace();
        let stride = match pace {
            Pace::Clock => 1,
            Pace::Count(items) => items.get(),
        };
        Self {
            stride,
            longest_stride: if stages_items {
                STAGING_STRIDE
            } else {
                SINK_STRIDE
            },
            slice: if stages_items || scope.has_edge() {
                SLICE
            } else {
                SOLITARY_SLICE
            },
            pace,
        }
    }

    #[inline]
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    /// Ends a stride, which was `whole` if it used all of its budget.
    #[inline]
    pub(crate) fn lap(&mut self, watch: &mut Stopwatch, whole: bool) -> Next {
        if self.pace != Pace::Clock {
            return Next::Yield;
        }
        let now = Instant::now();
        let began = std::mem::replace(&mut watch.stride, now);
        if now >= began + OVERRUN {
            self.stride = 1;
            return Next::Yield;
        }
        if now >= began + BURST {
            self.stride = self.stride.div_ceil(2);
        } else if whole && now < began + QUICK {
            self.stride = (self.stride * 2).min(self.longest_stride);
        }
        if now >= watch.slice + self.slice {
            Next::Yield
        } else if now >= watch.burst + BURST {
            watch.burst = now;
            Next::Publish
        } else {
            Next::Continue
        }
    }
}
