use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::hash::Hash;
use std::time::Duration;

use dataflow_core::{Capacity, Gathers, Node, Reason, Receipt};
use tokio::time::Instant;

use super::sequence::{Sequence, Sequenced};
use super::table::{Table, TooManyKeys};
use super::timed::{Machine, Results};

/// See [`resequence`](super::KeyedExt::resequence).
pub struct Resequence<K, N, T, R, F> {
    lanes: Table<K, Lane<N, T, R>>,
    waits: Waits<K>,
    arrivals: u64,
    window: Capacity,
    locate: F,
}

/// When each early item came and its key, by its number of arrival.
type Waits<K> = BTreeMap<u64, (Instant, K)>;

type Out<K, N, T, R> = Results<Sequenced<K, N, T>, R>;

/// One key's sequence.
pub(super) struct Lane<N, T, R> {
    reached: N,
    last_gap: Option<(N, N)>,
    /// By the position that each follows and its own, and with its number of arrival.
    early: BTreeMap<(N, N), (u64, (T, R))>,
}

impl<N: Clone + Ord, T, R: Receipt> Lane<N, T, R> {
    fn at(reached: N) -> Self {
        Self {
            reached,
            last_gap: None,
            early: BTreeMap::new(),
        }
    }

    /// Emits an item that waits for nothing, unless the sequence has passed it.
    #[inline]
    fn advance<K>(&mut self, through: N, (item, receipt): (T, R), out: &mut Out<K, N, T, R>) {
        if through > self.reached {
            self.reached = through;
            return out.push(Sequenced::Item(item), receipt);
        }
        let reason = match &self.last_gap {
            Some((after, last)) if *after < through && through <= *last => Reason::Expired,
            _ => Reason::Filtered,
        };
        out.books.give_up(item, receipt, reason, &mut None);
    }

    /// Lets go of the items that are early no longer.
    #[inline]
    fn release<K>(&mut self, waits: &mut Waits<K>, out: &mut Out<K, N, T, R>) {
        while let Some(first) = self.early.first_entry()
            && first.key().0 <= self.reached
        {
            let ((_, through), (arrival, item)) = first.remove_entry();
            waits.remove(&arrival);
            self.advance(through, item, out);
            if self.early.is_empty() {
                // An empty map keeps its last node, and most keys need none.
                self.early = BTreeMap::new();
            }
        }
    }

    /// Gives up its first gap, and says whether it had one.
    fn skip_gap<K: Clone>(
        &mut self,
        key: &K,
        waits: &mut Waits<K>,
        out: &mut Out<K, N, T, R>,
    ) -> bool {
        let Some(((through, _), _)) = self.early.first_key_value() else {
            return false;
        };
        let (key, through) = (key.clone(), through.clone());
        let after = std::mem::replace(&mut self.reached, through.clone());
        self.last_gap = Some((after.clone(), through.clone()));
        out.push(
            Sequenced::Gap {
                key,
                after,
                through,
            },
            R::default(),
        );
        self.release(waits, out);
        true
    }

    fn flush<K: Clone>(&mut self, key: &K, waits: &mut Waits<K>, out: &mut Out<K, N, T, R>) {
        while self.skip_gap(key, waits, out) {}
    }
}

impl<K, N, T, R, F> Resequence<K, N, T, R, F> {
    pub(super) fn new(lanes: Table<K, Lane<N, T, R>>, window: Capacity, locate: F) -> Self {
        Self {
            lanes,
            waits: Waits::new(),
            arrivals: 0,
            window,
            locate,
        }
    }
}

impl<K, N, T, R, F> Machine<T, R> for Resequence<K, N, T, R, F>
where
    K: Clone + Hash + Eq,
    N: Clone + Ord,
    R: Receipt,
    F: FnMut(&T) -> (K, Sequence<N>),
{
    type Out = Sequenced<K, N, T>;

    #[inline]
    fn push(
        &mut self,
        item: (T, R),
        now: Instant,
        out: &mut Out<K, N, T, R>,
    ) -> Result<(), TooManyKeys> {
        use Sequence::{Follows, Reset, Snapshot};

        let (key, place) = (self.locate)(&item.0);
        let Some(lane) = self.lanes.touch(&key) else {
            if let Some((displaced, mut lane)) = self.lanes.make_room()? {
                lane.flush(&displaced, &mut self.waits, out);
            }
            let (Follows { through, .. } | Snapshot(through) | Reset(through)) = place;
            self.lanes.insert(key, Lane::at(through));
            out.push(Sequenced::Item(item.0), item.1);
            return Ok(());
        };
        match place {
            Follows { after, through } if after > lane.reached => {
                let Entry::Vacant(place) = lane.early.entry((after, through)) else {
                    (out.books).give_up(item.0, item.1, Reason::Filtered, &mut None);
                    return Ok(());
                };
                self.arrivals += 1;
                place.insert((self.arrivals, item));
                self.waits.insert(self.arrivals, (now, key));
                if self.waits.len() > self.window.get() {
                    self.give_up(false, out);
                }
            }
            Follows { through, .. } | Snapshot(through) => {
                lane.advance(through, item, out);
                lane.release(&mut self.waits, out);
            }
            Reset(position) => {
                lane.flush(&key, &mut self.waits, out);
                *lane = Lane::at(position);
                out.push(Sequenced::Item(item.0), item.1);
            }
        }
        Ok(())
    }

    #[inline]
    fn oldest(&self) -> Option<Instant> {
        Some(self.waits.first_key_value()?.1.0)
    }

    fn give_up(&mut self, _: bool, out: &mut Out<K, N, T, R>) {
        let (_, (_, key)) = self.waits.first_key_value().expect("an item is waiting");
        let key = key.clone();
        let lane = self
            .lanes
            .get_mut(&key)
            .expect("a key's hash never changes");
        lane.skip_gap(&key, &mut self.waits, out);
    }

    fn held(&self) -> usize {
        self.waits.len()
    }

    fn is_item(result: &Self::Out) -> bool {
        matches!(result, Sequenced::Item(_))
    }

    fn describe(&self, node: Node, patience: Duration) -> Node {
        let items = self.window.get() + 1;
        // An item can be alone in a node of eleven. As a result it can have a gap before it, in a
        // queue that is half empty.
        type Each<K, N, T, R> = (
            [(N, N, u64, T, R); 12],
            [(u64, Instant, K); 3],
            [(Sequenced<K, N, T>, R); 4],
        );
        let mut node = self.lanes.describe(node).holding::<T>(items);
        let bytes = (items as u64).saturating_mul(size_of::<Each<K, N, T, R>>() as u64);
        node.bytes = node.bytes.saturating_add(bytes);
        let node = node.losing(Reason::Expired);
        if patience == Duration::MAX {
            node.gathering(Gathers::UntilFull(items))
        } else {
            node
        }
    }
}
