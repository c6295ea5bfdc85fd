use std::collections::VecDeque;

/// Finished work that waits to be emitted, in the order of starting or in that of finishing.
pub(super) struct Results<T> {
    pub(super) ordered: bool,
    places: VecDeque<Entry<T>>,
    /// Places that were given up, and stay until those before them have gone.
    pub(super) skipped: usize,
    /// The number of the first place. Numbers wrap.
    front: usize,
}

enum Entry<T> {
    Reserved,
    Finished(T),
    Skipped,
}

/// The number of a reserved place.
#[derive(Clone, Copy)]
pub(super) struct Place(usize);

impl<T> Results<T> {
    pub(super) fn new() -> Self {
        Self {
            ordered: true,
            places: VecDeque::new(),
            skipped: 0,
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
        self.places.push_back(Entry::Finished(result));
    }

    /// Keeps a place for work that has started, if order matters.
    #[inline(always)]
    pub(super) fn reserve(&mut self) {
        if self.ordered {
            self.places.push_back(Entry::Reserved);
        }
    }

    /// Adds the result of the work for which `place` was reserved.
    #[inline]
    pub(super) fn fill(&mut self, place: Place, result: T) {
        if self.ordered {
            self.places[place.0.wrapping_sub(self.front)] = Entry::Finished(result);
        } else {
            self.push(result);
        }
    }

    #[inline(always)]
    pub(super) fn has_next(&self) -> bool {
        matches!(self.places.front(), Some(Entry::Finished(_)))
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<T> {
        let is_finished = |entry: &mut Entry<T>| matches!(entry, Entry::Finished(_));
        let Entry::Finished(result) = self.places.pop_front_if(is_finished)? else {
            unreachable!("it is finished");
        };
        self.front = self.front.wrapping_add(1);
        if self.skipped > 0 {
            self.pass_skipped();
        }
        Some(result)
    }

    /// Gives up the work for which `place` was reserved.
    #[cold]
    pub(super) fn skip(&mut self, place: Place) {
        if self.ordered {
            self.places[place.0.wrapping_sub(self.front)] = Entry::Skipped;
            self.skipped += 1;
            self.pass_skipped();
        }
    }

    #[cold]
    fn pass_skipped(&mut self) {
        while let Some(Entry::Skipped) = self.places.front() {
            self.places.pop_front();
            self.front = self.front.wrapping_add(1);
            self.skipped -= 1;
        }
    }
}
