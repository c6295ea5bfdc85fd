//! Sizes bursts by time, so that batching costs no latency.
//!
//! A task handles one *stride* of items and then reads the clock. The stride starts at one item,
//! doubles while strides are quick, and falls back to one when a stride overruns. What the task
//! has staged is published once it is a `BURST` old, and the task yields once it has run for a
//! `SLICE`: tokio keeps a task that we wake in our worker's own slot, where no other worker can
//! steal it, so running on would hold it back.

use std::sync::LazyLock;

use crate::Scope;

/// The processor's counter, at a third of the cost of the standard clock.
static CLOCK: LazyLock<quanta::Clock> = LazyLock::new(quanta::Clock::new);

type Nanos = u64;

const QUICK: Nanos = 5_000;
const BURST: Nanos = 10_000;
const OVERRUN: Nanos = 20_000;
const SLICE: Nanos = 100_000;
/// The slice of a task that touches no edge, and so wakes nobody. A yield can cost 10 us, because
/// it makes tokio rouse an idle worker.
const SOLITARY_SLICE: Nanos = 1_000_000;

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
    slice: Nanos,
    pace: Pace,
    /// The clock's raw reading when the slice began.
    resumed: u64,
    /// From then until the current stride began, and the current burst.
    stride_began: Nanos,
    burst_began: Nanos,
}

impl Pacer {
    pub(crate) fn new(scope: &Scope, stages_items: bool) -> Self {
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
            resumed: 0,
            stride_began: 0,
            burst_began: 0,
        }
    }

    /// Begins a slice.
    #[inline]
    pub(crate) fn resume(&mut self) {
        (self.resumed, self.stride_began, self.burst_began) = (CLOCK.raw(), 0, 0);
    }

    #[inline]
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    /// Ends a stride, which was `whole` if it used all of its budget.
    #[inline(always)]
    pub(crate) fn lap(&mut self, whole: bool) -> Next {
        if self.pace != Pace::Clock {
            return Next::Yield;
        }
        let now = CLOCK.delta_as_nanos(self.resumed, CLOCK.raw());
        let took = now.saturating_sub(std::mem::replace(&mut self.stride_began, now));
        if took >= OVERRUN {
            self.stride = 1;
            return Next::Yield;
        }
        if took >= BURST {
            self.stride = self.stride.div_ceil(2);
        } else if whole && took < QUICK {
            self.stride = (self.stride * 2).min(self.longest_stride);
        }
        if now >= self.slice {
            Next::Yield
        } else if now >= self.burst_began + BURST {
            self.burst_began = now;
            Next::Publish
        } else {
            Next::Continue
        }
    }
}
