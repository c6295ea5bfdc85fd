use std::collections::VecDeque;
use std::mem::{replace, take};

use crate::Receipt;

pub(super) type Entry<S> = (<S as Store>::Item, <S as Store>::Receipt);

/// Where an edge keeps its items. Its methods run under the edge's lock, and leave it sound if
/// user code that they call panics.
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

    /// Whether it then keeps the receipts of both.
    const MERGES: bool = false;

    /// The one method that runs outside the lock.
    fn key(keyer: &Self::Keyer, item: &Self::Item) -> Self::Key;

    /// Notes in the keys of a burst what saves `place` a search. Searches with no write between
    /// them overlap in the processor.
    #[inline(always)]
    fn look_ahead(&self, _keys: &mut [Self::Key]) {}

    /// Where an item with this key would go.
    fn place(&self, lane: usize, key: &Self::Key) -> Place;

    /// Stores an item in a free place.
    fn insert(&mut self, lane: usize, slot: Option<usize>, key: Self::Key, entry: Entry<Self>);

    /// Updates the pending item in `slot`, and gives back the older one unless they were merged.
    fn update(&mut self, _slot: usize, _entry: Entry<Self>) -> Option<Entry<Self>> {
        unreachable!("only a store that conflates names a pending item")
    }

    /// Stores the whole burst and returns true, if that needs no look at single items.
    #[inline]
    fn insert_all(&mut self, _lane: usize, _burst: &mut Vec<Entry<Self>>) -> bool {
        false
    }

    /// Removes the oldest item of a lane.
    fn evict(&mut self, lane: usize) -> Option<Entry<Self>>;

    /// Moves the next items into the empty `hand`, for a consumer that can use `wanted` at once.
    fn take(&mut self, wanted: usize, hand: &mut Vec<Entry<Self>>);

    /// Frees the places of items that have left the hand, and names their lane.
    fn reclaim(&mut self, in_hand: usize) -> usize;

    /// Removes everything and gives up its memory. What it returns holds the keys and closures, to be
    /// dropped outside the lock.
    fn clear(&mut self, into: &mut Vec<Entry<Self>>) -> Box<dyn Send>;

    /// Items in the consumer's hand that still keep their places.
    #[inline]
    fn lent(&self) -> usize {
        0
    }

    /// Free places in `lane`.
    fn free(&self, lane: usize) -> usize;

    /// Items stored, over all lanes.
    fn len(&self) -> usize;

    /// The weight of what is stored, if it weighs its items.
    fn bytes(&self) -> Option<usize> {
        None
    }

    /// The most memory that it and the consumer's hand can take, heap payloads aside.
    fn footprint(&self, lane_capacity: u64) -> u64;
}

/// Where an item would go. A slot is where the store already knows the item's key.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Pending(usize),
    Free(Option<usize>),
    Full(Option<usize>),
    /// It would not fit even if the lane were empty.
    TooLarge,
}

/// Grows a queue by doubling, but never past `capacity`.
#[inline(always)]
pub(super) fn make_room<E>(queue: &mut VecDeque<E>, more: usize, capacity: usize) {
    if queue.len() + more > queue.capacity() {
        let doubled = (2 * queue.capacity()).min(capacity);
        queue.reserve_exact(more.max(doubled - queue.len()));
    }
}

/// Moves all of `from` to the back of `to`. If `to` is empty, they only trade buffers.
#[inline(always)]
pub(crate) fn transfer<E>(from: &mut Vec<E>, to: &mut VecDeque<E>) {
    let mut burst = VecDeque::from(take(from));
    if to.is_empty() {
        burst = replace(to, burst);
    } else {
        to.append(&mut burst);
    }
    *from = burst.into();
}
