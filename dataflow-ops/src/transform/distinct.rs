use std::hash::Hash;

use dataflow_core::{Capacity, Node, Step, Verdict};

use super::FifoMap;

/// See [`distinct_until_changed`](super::TransformExt::distinct_until_changed).
#[derive(Debug)]
pub struct Distinct<T>(pub(super) Option<T>);

impl<T: Clone + PartialEq> Step<T> for Distinct<T> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        match &mut self.0 {
            Some(last) if *last == item => return Verdict::Discard(item),
            Some(last) => last.clone_from(&item),
            None => self.0 = Some(item.clone()),
        }
        Verdict::Emit(item)
    }

    fn describe(&self, node: Node) -> Node {
        node.holding::<T>(1)
    }
}

/// See [`distinct_until_changed_by`](super::TransformExt::distinct_until_changed_by).
#[derive(Debug)]
pub struct DistinctBy<K, V, F> {
    pub(super) last: FifoMap<K, V>,
    pub(super) keys: Capacity,
    pub(super) entry: F,
}

impl<T, K: Hash + Eq, V: PartialEq, F: FnMut(&T) -> (K, V)> Step<T> for DistinctBy<K, V, F> {
    type Out = T;

    #[inline]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        let (key, value) = (self.entry)(&item);
        match self.last.get_mut(&key) {
            Some(last) if *last == value => return Verdict::Discard(item),
            Some(last) => *last = value,
            None => {
                if self.last.len() == self.keys.get() {
                    self.last.pop_oldest();
                }
                self.last.push(key, value);
            }
        }
        Verdict::Emit(item)
    }

    fn describe(&self, node: Node) -> Node {
        // An entry, and its place in the index.
        node.holding::<((K, V), usize)>(self.keys.get())
    }
}
