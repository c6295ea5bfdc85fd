//! The inner streams of an operator. A lone one needs no waker of its own and no turns.

use std::task::{Context, Waker};

use dataflow_core::{Accept, Capacity, Demand, Outcome, Progress, Publisher};

use super::streams::{Streams, is_waiting_for_demand, relay_tagged};

/// Its methods are those of [`Streams`].
pub(super) enum Inners<Q, Tag> {
    One {
        /// The stream comes first, so that it is dropped before a receipt in its tag.
        slot: Option<(Q, Tag)>,
        is_ready: bool,
    },
    Many(Box<Streams<Q, Tag>>),
}

impl<Q: Publisher, Tag> Inners<Q, Tag> {
    pub(super) fn new(limit: Capacity) -> Self {
        match limit {
            Capacity::ONE => Self::One {
                slot: None,
                is_ready: false,
            },
            _ => Self::Many(Box::new(Streams::new())),
        }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, stream: Q, tag: Tag) {
        match self {
            Self::One { slot, .. } => *slot = Some((stream, tag)),
            Self::Many(streams) => streams.insert(stream, tag),
        }
    }

    /// Cancels a lone stream, if there is one.
    pub(super) fn cancel_lone(&mut self) -> Option<Tag> {
        match self {
            Self::One { slot, .. } => slot.take().map(|(_, tag)| tag),
            Self::Many(_) => None,
        }
    }

    #[inline]
    pub(super) fn begin_round(&mut self) {
        if let Self::Many(streams) = self {
            streams.begin_round();
        }
    }

    #[inline]
    pub(super) fn listen<S>(&mut self, task: &Waker, out: &Demand<S>) {
        if let Self::Many(streams) = self {
            streams.listen(task, out);
        }
    }

    #[inline]
    pub(super) fn has_ready(&self) -> bool {
        match self {
            Self::One { slot, is_ready } => *is_ready && slot.is_some(),
            Self::Many(streams) => streams.has_ready(),
        }
    }

    #[inline(always)]
    pub(super) fn serve<R, S: Accept<Q::Item, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
    ) -> Option<(Tag, Outcome)> {
        let (slot, is_ready) = match self {
            Self::One { slot, is_ready } => (slot, is_ready),
            Self::Many(streams) => return streams.serve(out, receipt),
        };
        // On the stack, its state can stay in registers.
        let mut inner = slot.take()?;
        let progress = relay_tagged(&mut inner, cx, out, &receipt);
        if let Progress::Done(outcome) = progress {
            return Some((inner.1, outcome));
        }
        *is_ready = out.budget() == 0 || is_waiting_for_demand(&progress, out);
        *slot = Some(inner);
        None
    }
}
