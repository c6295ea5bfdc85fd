use std::collections::VecDeque;

use crate::Receipt;

/// A run of items, each with its receipt.
pub(crate) type Burst<T, R> = VecDeque<(T, R)>;

pub(super) type Entry<S> = (<S as Store>::Item, <S as Store>::Receipt);

/// Where an edge keeps its items. Every method runs under the edge's lock, and leaves the store
/// sound if user code that it calls panics.
pub(super) trait Store: Send + 'static {
    type Item: Send + 'static;
    type Receipt: Receipt + Send + 'static;
    /// What the store needs to know about an item, worked out before the lock is taken.
    type Key: Send + 'static;
    /// What works it out.
    type Keyer: Send + Sync + 'static;

    /// Whether a newer item can take the place of an older one. If so, all producers share one
    /// lane; if not, each has its own.
    const CONFLATES: bool;

    /// The one method that runs outside the lock.
    fn key(keyer: &Self::Keyer, item: &Self::Item) -> Self::Key;

    /// Stores one item, if it can.
    fn put(
        &mut self,
        lane: usize,
        key: Self::Key,
        entry: Entry<Self>,
    ) -> Put<Self::Key, Entry<Self>>;

    /// Stores the whole burst and returns true, if that needs no look at single items.
    fn put_all(&mut self, lane: usize, burst: &mut VecDeque<Entry<Self>>) -> bool;

    /// Removes the oldest item of a full lane.
    fn evict(&mut self, lane: usize) -> Option<Entry<Self>>;

    /// Moves the next items into the empty `hand`, for a consumer that can use `wanted` at once.
    fn take(&mut self, wanted: usize, hand: &mut VecDeque<Entry<Self>>);

    /// Frees the places of items that have left the hand, and names their lane.
    fn reclaim(&mut self, in_hand: usize) -> usize;

    /// Removes everything and gives up its memory. The keys are returned to be dropped outside
    /// the lock.
    fn clear(&mut self, into: &mut VecDeque<Entry<Self>>) -> Vec<Self::Key>;

    /// Items in the consumer's hand that still keep their places.
    fn lent(&self) -> usize;

    /// Free places in `lane`.
    fn free(&self, lane: usize) -> usize;

    /// Items stored, over all lanes.
    fn len(&self) -> usize;
}

pub(super) enum Put<K, E> {
    Stored,
    /// It took the place of this one.
    Replaced(E),
    /// It was merged into a stored item.
    Merged,
    Full(K, E),
}

/// Moves all of `from` to the back of `to`, without copying if `to` is empty.
#[inline]
pub(crate) fn transfer<E>(from: &mut VecDeque<E>, to: &mut VecDeque<E>) {
    if to.is_empty() {
        std::mem::swap(from, to);
        // Makes the buffer fill from its start again.
        from.clear();
    } else {
        to.append(from);
    }
}
