use std::pin::Pin;
use std::task::Context;

use dataflow_core::Outcome;

use crate::transform::Watcher;

/// See [`take_until`](super::SliceExt::take_until).
#[derive(Debug)]
pub struct TakeUntil<F>(pub(super) Pin<Box<F>>);

impl<F: Future> Watcher for TakeUntil<F> {
    fn before(&mut self, cx: &mut Context<'_>) -> Option<Outcome> {
        self.0.as_mut().poll(cx).is_ready().then_some(Ok(()))
    }
}
