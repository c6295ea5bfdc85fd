use std::task::Context;

use dataflow_core::{Accept, Demand, Input, Progress, Publisher, Reason, Stage};

/// Pulls from `input`, and turns its panics into its end.
pub(super) fn pull<P: Publisher, S>(
    input: &mut Input<P>,
    stage: &Stage,
    cx: &mut Context<'_>,
    out: &mut Demand<S>,
    slot: &mut Slot<P::Item, P::Receipt>,
) -> Progress {
    stage
        .catch(|| input.pull(cx, out, slot))
        .unwrap_or_else(|panic| {
            input.end(Err(panic.clone()));
            Progress::Done(Err(panic))
        })
}

/// Passes on what `pull` gives, one item at a time. Items are emitted outside it, so a panic
/// further downstream is not taken for one of the input's own.
pub(super) fn isolate<T, R, S: Accept<T, R>>(
    stage: &Stage,
    out: &mut Demand<S>,
    mut pull: impl FnMut(&mut Demand<S>, &mut Slot<T, R>) -> Progress,
) -> Progress {
    loop {
        let mut slot = Slot {
            is_wanted: out.permit().is_some(),
            entry: None,
        };
        let progress = pull(out, &mut slot);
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
