//! What may come out of a stream, worked out from how it was built.

use std::collections::{BTreeMap, BTreeSet};

use crate::item::{Id, Key};

/// Which items must arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeps {
    Any,
    LastOfKey,
    All,
}

/// Which of the items of one path from one source must keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Any,
    ByKey,
    Total,
}

#[derive(Clone)]
pub struct Model {
    pub ids: BTreeSet<Id>,
    pub keeps: Keeps,
    pub order: Order,
}

impl Model {
    pub fn of(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            ids: ids.into_iter().collect(),
            keeps: Keeps::All,
            order: Order::Total,
        }
    }

    /// After a stage that promises no more than `keeps` and `order`.
    pub fn through(mut self, keeps: Keeps, order: Order) -> Self {
        let keeps = match (keeps, self.order) {
            // The latest to arrive need not be the last.
            (Keeps::LastOfKey, Order::Any) => Keeps::Any,
            _ => keeps,
        };
        (self.keeps, self.order) = (self.keeps.min(keeps), self.order.min(order));
        self
    }

    pub fn lossy(self) -> Self {
        self.through(Keeps::Any, Order::Total)
    }

    pub fn reordered(self, order: Order) -> Self {
        self.through(Keeps::All, order)
    }

    /// The even items, and the odd.
    pub fn halves(&self) -> [Self; 2] {
        [true, false].map(|even| {
            let mut half = self.clone();
            half.ids.retain(|id| id.is_even() == even);
            half
        })
    }

    pub fn without(mut self, number: u64) -> Self {
        self.ids.retain(|id| id.number != number);
        // It may have been the only one of its key that was left.
        if self.keeps == Keeps::LastOfKey {
            self.lossy()
        } else {
            self
        }
    }

    /// The items that must keep their order with `id`.
    fn lane(&self, id: &Id) -> Option<Key> {
        match self.order {
            Order::Any => None,
            Order::ByKey => Some(id.key()),
            Order::Total => Some((id.source, id.path, 0)),
        }
    }

    /// Checks what a sink `got`. If the run was whole, `taken` has the items of each source that
    /// went into it.
    pub fn check(&self, got: &[Id], taken: Option<&[u64]>) {
        let distinct = BTreeSet::from_iter(got.iter().copied());
        assert_eq!(distinct.len(), got.len(), "an item came twice");
        assert!(distinct.is_subset(&self.ids), "an item went astray");

        let mut last = BTreeMap::new();
        for (id, lane) in got.iter().filter_map(|id| Some((id, self.lane(id)?))) {
            let before = last.insert(lane, id.number);
            assert!(before < Some(id.number), "{id:?} came after {before:?}");
        }

        let was_taken = |id: &&Id| taken.is_some_and(|taken| id.number < taken[id.source]);
        // A run that is cut short may lose the end of a lossless path, but never the middle.
        let was_passed =
            |id: &&Id| self.lane(id).and_then(|lane| last.get(&lane)) > Some(&id.number);
        let ids = self.ids.iter();
        let due: Vec<&Id> = match self.keeps {
            Keeps::Any => Vec::new(),
            Keeps::LastOfKey => {
                let finals = BTreeMap::from_iter(ids.filter(was_taken).map(|id| (id.key(), id)));
                finals.into_values().collect()
            }
            Keeps::All => ids.filter(|id| was_taken(id) || was_passed(id)).collect(),
        };
        let lost = due.into_iter().find(|id| !distinct.contains(id));
        assert_eq!(lost, None, "lost on a path that keeps {:?}", self.keeps);
    }
}
