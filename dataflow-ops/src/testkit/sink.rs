//! A sink that keeps its items, and their receipts, until it is told to finish with them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::{Context, Waker};

use dataflow_core::{Accept, Consumer, Outcome, Receipt};
use parking_lot::Mutex;

pub(super) struct SlowSink<T, R>(Arc<Mutex<State<T, R>>>);

struct State<T, R> {
    credit: usize,
    cancelled: bool,
    unfinished: Vec<(T, R)>,
    task: Option<Waker>,
}

impl<T, R: Receipt> SlowSink<T, R> {
    /// Two handles to one sink.
    pub(super) fn pair() -> (Self, Self) {
        let state = Arc::new(Mutex::new(State {
            credit: 0,
            cancelled: false,
            unfinished: Vec::new(),
            task: None,
        }));
        (Self(state.clone()), Self(state))
    }

    pub(super) fn request(&self, n: usize) {
        self.edit(|state| state.credit = state.credit.saturating_add(n));
    }

    pub(super) fn cancel(&self) {
        self.edit(|state| state.cancelled = true);
    }

    /// Shows each waiting item to `look`, drops it, and only then settles its receipt.
    pub(super) fn finish_items(&self, mut look: impl FnMut(&T)) {
        for (item, receipt) in std::mem::take(&mut self.0.lock().unfinished) {
            look(&item);
            drop(item);
            receipt.settle();
        }
    }

    fn edit(&self, edit: impl FnOnce(&mut State<T, R>)) {
        let mut state = self.0.lock();
        edit(&mut state);
        state.task.take().into_iter().for_each(Waker::wake);
    }
}

impl<T, R> Accept<T, R> for SlowSink<T, R> {
    fn room(&self) -> usize {
        let state = self.0.lock();
        if state.cancelled { 0 } else { state.credit }
    }

    fn accept(&mut self, item: T, receipt: R) {
        let mut state = self.0.lock();
        state.credit = state
            .credit
            .checked_sub(1)
            .expect("an item that was not requested");
        state.unfinished.push((item, receipt));
    }
}

impl<T, R> Consumer<T, R> for SlowSink<T, R> {
    type Output = ();

    /// What it keeps is the test's, not the pipeline's.
    fn holds(&self) -> usize {
        0
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        let mut state = self.0.lock();
        state.task = Some(cx.waker().clone());
        if state.cancelled {
            return ControlFlow::Break(Ok(()));
        }
        ControlFlow::Continue(())
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        outcome
    }
}
