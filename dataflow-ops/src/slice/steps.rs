use std::hint::cold_path;

use dataflow_core::{Step, Verdict};

/// See [`take`](super::SliceExt::take).
#[derive(Debug)]
pub struct Take(pub(super) usize);

impl<T> Step<T> for Take {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        self.0 -= 1;
        Verdict::Emit(item)
    }

    #[inline(always)]
    fn wants(&self) -> usize {
        self.0
    }
}

/// See [`take_while`](super::SliceExt::take_while). It gives up its test when that fails.
#[derive(Debug)]
pub struct TakeWhile<F>(pub(super) Option<F>);

impl<T, F: FnMut(&T) -> bool> Step<T> for TakeWhile<F> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if still_holds(&mut self.0, &item) {
            Verdict::Emit(item)
        } else {
            cold_path();
            Verdict::Discard(item)
        }
    }

    #[inline(always)]
    fn wants(&self) -> usize {
        if self.0.is_some() { usize::MAX } else { 0 }
    }
}

/// See [`skip`](super::SliceExt::skip).
#[derive(Debug)]
pub struct Skip(pub(super) usize);

impl<T> Step<T> for Skip {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if self.0 == 0 {
            return Verdict::Emit(item);
        }
        self.0 -= 1;
        Verdict::Discard(item)
    }
}

/// See [`skip_while`](super::SliceExt::skip_while). It gives up its test when that fails.
#[derive(Debug)]
pub struct SkipWhile<F>(pub(super) Option<F>);

impl<T, F: FnMut(&T) -> bool> Step<T> for SkipWhile<F> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if still_holds(&mut self.0, &item) {
            Verdict::Discard(item)
        } else {
            Verdict::Emit(item)
        }
    }
}

/// Whether `test` is true of `item`, as it was of all before it.
#[inline(always)]
fn still_holds<T>(test: &mut Option<impl FnMut(&T) -> bool>, item: &T) -> bool {
    let holds = test.as_mut().is_some_and(|test| test(item));
    if !holds {
        *test = None;
    }
    holds
}
