/// An item's place among those of its key, for [`resequence`](super::KeyedExt::resequence).
///
/// Positions need only be ordered. Where a feed restarts its numbers and says so with a session
/// number, use the pair `(session, number)`: then late items of the old session are known as such.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence<N> {
    /// It takes the stream from one position to a later one. It is next once the stream has reached
    /// `after`, and a duplicate once that has reached `through`.
    Follows {
        /// The position of the item before it.
        after: N,
        /// Its own position, or its last if it covers several.
        through: N,
    },
    /// It stands for all up to this position, so it waits for nothing. It is a duplicate if the
    /// stream has reached there.
    Snapshot(N),
    /// The numbers start again, and this is its position. It is never a duplicate.
    ///
    /// No item from before it may come after it: that would be taken for one far ahead, and the
    /// items below it for duplicates. Where one can, as on redundant feeds, count sessions, and
    /// use `(session, number)` as the position instead.
    Reset(N),
}

impl Sequence<u64> {
    /// The place of an item in a feed whose numbers step by one.
    pub const fn nth(number: u64) -> Self {
        match number.checked_sub(1) {
            Some(after) => Self::Follows {
                after,
                through: number,
            },
            None => Self::Snapshot(0),
        }
    }
}

/// What [`resequence`](super::KeyedExt::resequence) emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequenced<K, N, T> {
    /// The next item of its key.
    Item(T),
    /// Some positions of a key were given up. What followed them comes next.
    Gap {
        /// The key.
        key: K,
        /// The position that the key had reached.
        after: N,
        /// The last position that is missing.
        through: N,
    },
}

impl<K, N, T> Sequenced<K, N, T> {
    /// The item, if it is one.
    pub fn into_item(self) -> Option<T> {
        match self {
            Self::Item(item) => Some(item),
            Self::Gap { .. } => None,
        }
    }
}
