use std::collections::VecDeque;

/// Finished work that waits to be emitted, in the order of starting or in that of finishing.
pub(super) struct Results<T> {
    pub(super) ordered: bool,
    /// `None` is the reserved place of work in flight.
    places: VecDeque<Option<T>>,
    /// The number of the first place. Numbers wrap.
    front: usize,
}

/// The number of a reserved place.
#[derive(Clone, Copy)]
pub(super) struct Place(usize);

impl<T> Results<T> {
    pub(super) fn new() -> Self {
        Self {
            ordered: true,
            places: VecDeque::new(),
            front: 0,
        }
    }

    /// The place that the next `push` or `reserve` takes.
    #[inline(always)]
    pub(super) fn next_place(&self) -> Place {
        Place(self.front.wrapping_add(self.places.len()))
    }

    /// Adds the result of work that finished as it started.
    #[inline(always)]
    pub(super) fn push(&mut self, result: T) {
        self.places.push_back(Some(result));
    }

    /// Keeps a place for work that has started, if order matters.
    #[inline(always)]
    pub(super) fn reserve(&mut self) {
        if self.ordered {
            self.places.push_back(None);
        }
    }

    /// Adds the result of the work for which `place` was reserved.
    #[inline]
    pub(super) fn fill(&mut self, place: Place, result: T) {
        if self.ordered {
            self.places[place.0.wrapping_sub(self.front)] = Some(result);
        } else {
            self.push(result);
        }
    }

    #[inline(always)]
    pub(super) fn has_next(&self) -> bool {
        matches!(self.places.front(), Some(Some(_)))
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<T> {
        let result = self.places.pop_front_if(|next| next.is_some())?;
        self.front = self.front.wrapping_add(1);
        result
    }
}
