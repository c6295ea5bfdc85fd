use std::hint::cold_path;

use dataflow_core::{BoxError, Step, Verdict};

/// See [`map`](super::TransformExt::map).
#[derive(Debug)]
pub struct Map<F>(pub(super) F);

impl<T, U, F: FnMut(T) -> U> Step<T> for Map<F> {
    type Out = U;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, U> {
        Verdict::Emit((self.0)(item))
    }
}

/// See [`try_map`](super::TransformExt::try_map).
#[derive(Debug)]
pub struct TryMap<F>(pub(super) F);

impl<T, U, E: Into<BoxError>, F: FnMut(T) -> Result<U, E>> Step<T> for TryMap<F> {
    type Out = U;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, U> {
        (self.0)(item).map_or_else(|error| Verdict::Fail(error.into()), Verdict::Emit)
    }
}

/// See [`filter`](super::TransformExt::filter).
#[derive(Debug)]
pub struct Filter<F>(pub(super) F);

impl<T, F: FnMut(&T) -> bool> Step<T> for Filter<F> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if (self.0)(&item) {
            Verdict::Emit(item)
        } else {
            Verdict::Discard(item)
        }
    }
}

/// See [`filter_map`](super::TransformExt::filter_map).
#[derive(Debug)]
pub struct FilterMap<F>(pub(super) F);

impl<T, U, F: FnMut(T) -> Option<U>> Step<T> for FilterMap<F> {
    type Out = U;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, U> {
        (self.0)(item).map_or(Verdict::Consumed, Verdict::Emit)
    }
}

/// See [`scan`](super::TransformExt::scan).
#[derive(Debug)]
pub struct Scan<A, F> {
    pub(super) state: A,
    pub(super) f: F,
    pub(super) has_ended: bool,
}

impl<T, U, A, F: FnMut(&mut A, T) -> Option<U>> Step<T> for Scan<A, F> {
    type Out = U;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, U> {
        let Some(result) = (self.f)(&mut self.state, item) else {
            cold_path();
            self.has_ended = true;
            return Verdict::Consumed;
        };
        Verdict::Emit(result)
    }

    #[inline(always)]
    fn wants(&self) -> usize {
        if self.has_ended { 0 } else { usize::MAX }
    }
}

/// See [`inspect`](super::TransformExt::inspect).
#[derive(Debug)]
pub struct Inspect<F>(pub(super) F);

impl<T, F: FnMut(&T)> Step<T> for Inspect<F> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        (self.0)(&item);
        Verdict::Emit(item)
    }
}

/// See [`enumerate`](super::TransformExt::enumerate).
#[derive(Debug)]
pub struct Enumerate(pub(super) usize);

impl<T> Step<T> for Enumerate {
    type Out = (usize, T);

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, (usize, T)> {
        let position = self.0;
        self.0 += 1;
        Verdict::Emit((position, item))
    }
}
