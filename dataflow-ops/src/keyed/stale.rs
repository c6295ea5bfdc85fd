use std::hash::Hash;

use dataflow_core::{Node, Step, Verdict};

use super::table::Table;

/// See [`drop_stale`](super::KeyedExt::drop_stale).
pub struct DropStale<K, V, F> {
    pub(super) versions: Table<K, V>,
    pub(super) entry: F,
}

impl<T, K: Hash + Eq, V: Ord, F: FnMut(&T) -> (K, V)> Step<T> for DropStale<K, V, F> {
    type Out = T;

    #[inline]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        let (key, version) = (self.entry)(&item);
        match self.versions.touch(&key) {
            Some(last) if version <= *last => return Verdict::Discard(item),
            Some(last) => *last = version,
            None => match self.versions.make_room() {
                Ok(_) => self.versions.insert(key, version),
                Err(full) => return Verdict::Fail(full.into()),
            },
        }
        Verdict::Emit(item)
    }

    fn describe(&self, node: Node) -> Node {
        self.versions.describe(node)
    }
}
