use std::mem::take;
use std::ops::ControlFlow::{Break, Continue};
use std::vec::IntoIter;

use crate::{Accept, Demand};

/// Items that a consumer has taken out from under a lock, and has yet to emit.
pub(crate) struct Hand<E>(IntoIter<E>);

impl<E> Default for Hand<E> {
    fn default() -> Self {
        Self(IntoIter::default())
    }
}

impl<E> Hand<E> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Lets `fill` put items into the buffer of an empty hand, or trade it for a full one.
    #[inline(always)]
    pub(crate) fn refill(&mut self, fill: impl FnOnce(&mut Vec<E>)) {
        debug_assert!(self.is_empty());
        // Collecting through an adapter keeps the allocation.
        let mut buffer = take(&mut self.0).filter(|_| false).collect();
        fill(&mut buffer);
        self.0 = buffer.into_iter();
    }

    pub(crate) fn take_all(&mut self) -> Vec<E> {
        take(&mut self.0).collect()
    }
}

impl<T, R> Hand<(T, R)> {
    /// Emits for as long as there are items and permits.
    #[inline(always)]
    pub(crate) fn emit<S: Accept<T, R>>(&mut self, out: &mut Demand<S>) {
        let _ = out.emit_each(|| self.0.next().map_or(Break(()), Continue));
    }
}
