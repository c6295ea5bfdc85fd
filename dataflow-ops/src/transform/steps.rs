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

/// See [`take`](super::TransformExt::take).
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
