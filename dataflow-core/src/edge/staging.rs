use crate::Accept;

/// A producer's private buffer, which takes as many items as it has been granted.
///
/// It grows between bursts and never within one. That leaves the loop that fills it free of calls,
/// so the optimiser can keep the whole fused run in registers.
pub(crate) struct Staging<T, R> {
    pub(crate) items: Vec<(T, R)>,
    /// The length at which it has no more room.
    limit: usize,
    /// The burst to allocate for, which doubles whenever a burst has reached it.
    expected: usize,
}

impl<T, R> Staging<T, R> {
    pub(crate) fn new() -> Self {
        Self {
            items: Vec::new(),
            limit: 0,
            expected: 16,
        }
    }

    /// The staged items, for publishing.
    #[inline]
    pub(crate) fn burst(&mut self) -> &mut Vec<(T, R)> {
        self.expect(self.items.len());
        &mut self.items
    }

    /// Follows a burst of so many `items`. Where each item goes to one of several buffers, an idle
    /// one is told of the others' bursts, or its room would keep the demand low.
    #[inline]
    pub(crate) fn expect(&mut self, items: usize) {
        if items >= self.expected {
            self.expected *= 2;
        }
    }

    /// Makes room for up to `grant` more items.
    #[inline]
    pub(crate) fn allow(&mut self, grant: usize) {
        let room = grant.min(self.expected);
        self.items.reserve_exact(room);
        self.limit = self.items.len() + room;
    }
}

impl<T, R> Accept<T, R> for Staging<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        // The capacity shows the optimiser that `push` cannot allocate.
        let limit = self.limit.min(self.items.capacity());
        limit.saturating_sub(self.items.len())
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.items.push((item, receipt));
    }
}
