use std::hash::Hash;
use std::time::Duration;

use dataflow_core::{Node, Receipt};
use tokio::time::Instant;

use super::table::{Table, TooManyKeys};
use super::timed::{Machine, Results};

/// What [`scan_by_key`](super::KeyedExt::scan_by_key) emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scanned<K, S, U> {
    /// The result for one item.
    Item(U),
    /// A key has been forgotten. Its next item starts afresh.
    Left {
        /// The key.
        key: K,
        /// Its last state.
        state: S,
        /// Why it was forgotten.
        why: Departure,
    },
}

/// Why [`scan_by_key`](super::KeyedExt::scan_by_key) forgot a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Departure {
    /// It has had no item for the stated time.
    Idle,
    /// A new key needed its place.
    Displaced,
    /// The input has ended.
    Ended,
}

impl<K, S, U> Scanned<K, S, U> {
    /// The result for an item, if it is one.
    pub fn into_item(self) -> Option<U> {
        match self {
            Self::Item(result) => Some(result),
            Self::Left { .. } => None,
        }
    }

    fn left((key, (state, _)): (K, (S, Instant)), why: Departure) -> Self {
        Self::Left { key, state, why }
    }
}

/// See [`scan_by_key`](super::KeyedExt::scan_by_key).
pub struct ScanByKey<K, S, F, I, G> {
    /// Each with the time of its last item.
    pub(super) states: Table<K, (S, Instant)>,
    pub(super) key: F,
    pub(super) initial: I,
    pub(super) step: G,
}

impl<T, R, K, S, U, F, I, G> Machine<T, R> for ScanByKey<K, S, F, I, G>
where
    R: Receipt,
    K: Hash + Eq,
    F: FnMut(&T) -> K,
    I: FnMut(&K) -> S,
    G: FnMut(&mut S, T) -> U,
{
    type Out = Scanned<K, S, U>;

    #[inline]
    fn push(
        &mut self,
        (item, receipt): (T, R),
        now: Instant,
        results: &mut Results<Self::Out, R>,
    ) -> Result<(), TooManyKeys> {
        let key = (self.key)(&item);
        let result = if let Some((state, touched)) = self.states.touch(&key) {
            *touched = now;
            (self.step)(state, item)
        } else {
            if let Some(entry) = self.states.make_room()? {
                results.push(Scanned::left(entry, Departure::Displaced), R::default());
            }
            let mut state = (self.initial)(&key);
            let result = (self.step)(&mut state, item);
            self.states.insert(key, (state, now));
            result
        };
        results.push(Scanned::Item(result), receipt);
        Ok(())
    }

    #[inline]
    fn oldest(&self) -> Option<Instant> {
        Some(self.states.quietest()?.1)
    }

    fn give_up(&mut self, has_ended: bool, results: &mut Results<Self::Out, R>) {
        let entry = self.states.pop_quietest().expect("a key is waiting");
        let why = if has_ended {
            Departure::Ended
        } else {
            Departure::Idle
        };
        results.push(Scanned::left(entry, why), R::default());
    }

    fn held(&self) -> usize {
        0
    }

    fn is_item(result: &Self::Out) -> bool {
        matches!(result, Scanned::Item(_))
    }

    fn describe(&self, node: Node, _: Duration) -> Node {
        self.states.describe(node).holding::<Self::Out>(1)
    }
}
