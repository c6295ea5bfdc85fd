use std::task::Context;

use dataflow_core::{Accept, Demand, Input, Progress, Publisher, Reason, Stage};

/// Passes `input` on one item at a time, and turns its panics into its end. Items are emitted
/// outside the input's poll, so a panic further downstream is not taken for one of its own.
pub(super) fn isolate<P: Publisher, S: Accept<P::Item, P::Receipt>>(
    input: &mut Input<P>,
    stage: &Stage,
    cx: &mut Context<'_>,
    out: &mut Demand<S>,
) -> Progress {
    loop {
        let mut slot = Slot {
            is_wanted: out.permit().is_some(),
            entry: None,
        };
        let polled = stage.catch(|| input.pull(cx, out, &mut slot));
        let progress = polled.unwrap_or_else(|panic| {
            input.end(Err(panic.clone()));
            Progress::Done(Err(panic))
        });
        let Some((item, receipt)) = slot.entry else {
            return progress;
        };
        match out.permit() {
            Some(permit) => permit.emit(item, receipt),
            // Only a cancel from another thread takes demand back.
            None => stage.count(Reason::Cancelled, 1),
        }
        if progress != Progress::Full {
            return progress;
        }
    }
}

pub(super) struct Slot<T, R> {
    pub(super) is_wanted: bool,
    pub(super) entry: Option<(T, R)>,
}

impl<T, R> Accept<T, R> for Slot<T, R> {
    #[inline]
    fn room(&self) -> usize {
        usize::from(self.is_wanted && self.entry.is_none())
    }

    #[inline]
    fn accept(&mut self, item: T, receipt: R) {
        self.entry = Some((item, receipt));
    }
}
