use std::task::{Context, Poll, Waker};

use dataflow_core::Capacity;
use tokio_util::sync::PollSemaphore;

use crate::resilience::{CallPermit, Limiter};

/// How many calls an operator may have in flight: a [`Capacity`] of its own, or a [`Limiter`],
/// which may be shared and may adapt. Neither can be zero.
///
/// ```compile_fail,E0080
/// # use dataflow_ops::prelude::*;
/// from_iter(1..=3).map_async(capacity!(0), async |n| n);
/// ```
#[derive(Debug)]
pub struct Limit {
    /// The most items that the operator holds.
    pub(super) window: usize,
    gate: Option<Gate>,
}

/// An operator's place at a [`Limiter`].
#[derive(Debug)]
struct Gate {
    limiter: Limiter,
    places: PollSemaphore,
    is_queued: bool,
    /// Whether a permit has been asked for during this poll.
    is_wanted: bool,
    /// For the next call.
    permit: Option<CallPermit>,
}

impl From<Capacity> for Limit {
    fn from(limit: Capacity) -> Self {
        Self {
            window: limit.get(),
            gate: None,
        }
    }
}

impl From<Limiter> for Limit {
    fn from(limiter: Limiter) -> Self {
        let window = limiter.max().get();
        let gate = Some(Gate {
            places: PollSemaphore::new(limiter.places()),
            limiter,
            is_queued: false,
            is_wanted: false,
            permit: None,
        });
        Self { window, gate }
    }
}

impl Limit {
    pub(crate) fn limiter(&self) -> Option<&Limiter> {
        self.gate.as_ref().map(|gate| &gate.limiter)
    }

    /// Whether a call may start now.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.gate.as_ref().is_none_or(|gate| gate.permit.is_some())
    }

    /// Tries to become open. If it cannot, `task` is woken when it can.
    #[inline(always)]
    pub(super) fn open(&mut self, task: &Waker) -> bool {
        self.gate.as_mut().is_none_or(|gate| gate.open(task))
    }

    #[inline(always)]
    pub(super) fn has_unused_permit(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.permit.is_some())
    }

    /// The permit of the call that starts now, if calls need one.
    #[inline(always)]
    pub(super) fn take_permit(&mut self) -> Option<CallPermit> {
        self.gate.as_mut()?.permit.take()
    }

    /// Ends a poll. An idle stream keeps neither a permit nor a place in the queue for one.
    #[inline]
    pub(super) fn rest(&mut self) {
        if let Some(gate) = &mut self.gate {
            gate.permit = None;
            if !std::mem::take(&mut gate.is_wanted) && gate.is_queued {
                // A clone has no place in the queue.
                gate.places = gate.places.clone();
                gate.is_queued = false;
            }
        }
    }
}

impl Gate {
    fn open(&mut self, task: &Waker) -> bool {
        self.is_wanted = true;
        if self.permit.is_none() {
            let polled = self.places.poll_acquire(&mut Context::from_waker(task));
            self.is_queued = polled.is_pending();
            if let Poll::Ready(place) = polled {
                place.expect("it is never closed").forget();
                self.permit = Some(self.limiter.admit());
            }
        }
        self.permit.is_some()
    }
}
