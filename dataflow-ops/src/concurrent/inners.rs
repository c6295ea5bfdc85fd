//! What runs an operator's inner streams, and the simplest of those.

use std::task::{Context, Waker};

use dataflow_core::{Accept, Demand, Outcome, Progress, Publisher};

/// Streams that emit straight into downstream, each with a tag that comes back when it ends.
pub trait Inners<Q: Publisher, Tag>: Default {
    /// Adds a stream, which has to be started before the next `serve`.
    fn insert(&mut self, stream: Q, tag: Tag) -> &mut Q;

    /// Cancels one of the streams, if there is any.
    fn cancel_one(&mut self) -> Option<Tag>;

    /// Begins a poll of the operator.
    fn begin_round(&mut self) {}

    /// Shares out the demand, and then polls without any the streams that are still owed a poll.
    /// It stops early for a stream that ends. `receipt` makes the receipt of each emitted item.
    fn serve<R, S: Accept<Q::Item, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
    ) -> Option<(Tag, Outcome)>;

    /// Ends a poll, and has `task` woken when a stream is, unless it `polls_again` anyway.
    fn listen(&mut self, _task: &Waker, _polls_again: bool) {}

    /// Whether a stream is waiting for demand.
    fn has_ready(&self) -> bool;
}

/// Polls one stream against downstream's demand.
#[inline(always)]
pub(super) fn pour<Q: Publisher, Tag, R, S: Accept<Q::Item, R>>(
    stream: &mut Q,
    tag: &mut Tag,
    cx: &mut Context<'_>,
    out: &mut Demand<S>,
    receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
) -> Progress {
    match out.pass(stream, cx, |own| receipt(own, tag)) {
        // It may have something to do when demand returns, such as starting a timeout.
        Progress::Pending => out.paused(),
        progress => progress,
    }
}

/// One inner stream at a time, which has the task's own waker.
pub struct Lone<Q, Tag> {
    /// The stream comes first, so that it is dropped before a receipt in its tag.
    stream: Option<Q>,
    tag: Option<Tag>,
    is_ready: bool,
}

impl<Q, Tag> Default for Lone<Q, Tag> {
    fn default() -> Self {
        Self {
            stream: None,
            tag: None,
            is_ready: false,
        }
    }
}

impl<Q: Publisher, Tag> Inners<Q, Tag> for Lone<Q, Tag> {
    #[inline(always)]
    fn insert(&mut self, stream: Q, tag: Tag) -> &mut Q {
        self.tag = Some(tag);
        self.stream.insert(stream)
    }

    #[inline(always)]
    fn cancel_one(&mut self) -> Option<Tag> {
        self.stream = None;
        self.tag.take()
    }

    #[inline(always)]
    fn serve<R, S: Accept<Q::Item, R>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
        receipt: impl Fn(Q::Receipt, &mut Tag) -> R,
    ) -> Option<(Tag, Outcome)> {
        match pour(self.stream.as_mut()?, self.tag.as_mut()?, cx, out, receipt) {
            Progress::Done(outcome) => self.cancel_one().zip(Some(outcome)),
            paused => {
                self.is_ready = paused == Progress::Full;
                None
            }
        }
    }

    #[inline]
    fn has_ready(&self) -> bool {
        self.stream.is_some() && self.is_ready
    }
}
