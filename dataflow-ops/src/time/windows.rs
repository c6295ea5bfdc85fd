//! Keyed tumbling windows in event time.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;
use std::task::Context;
use std::time::Duration;

use dataflow_core::policy::Overflow;
use dataflow_core::{Capacity, Error, ErrorKind, Gathers, Node, Outcome, Reason, Receipt, Stage};

use super::since_multiple;
use crate::transform::{Burst, FifoMap, Holder, Put};

/// The shape of [`tumbling_windows`](super::TimeExt::tumbling_windows).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tumbling {
    width: Duration,
    lateness: Duration,
    item_limit: usize,
}

impl Tumbling {
    /// Windows that start at each multiple of `width`, and allow no lateness.
    ///
    /// # Panics
    ///
    /// If `width` is zero.
    pub const fn new(width: Duration) -> Self {
        assert!(!width.is_zero(), "a window's width must be above zero");
        Self {
            width,
            lateness: Duration::ZERO,
            item_limit: usize::MAX,
        }
    }

    /// Keeps each window open for `lateness` past its end, for items that come out of order.
    pub const fn with_lateness(self, lateness: Duration) -> Self {
        Self { lateness, ..self }
    }

    /// Fails the stream if the open windows together take in more than `items`.
    ///
    /// A window keeps its records unsettled until a later record closes it. Behind a broker's
    /// source it therefore needs this limit, below that source's bound on unsettled records.
    pub const fn with_item_limit(self, items: Capacity) -> Self {
        Self {
            item_limit: items.get(),
            ..self
        }
    }

    fn starting_at(self, start: Duration) -> Range<Duration> {
        start..start.saturating_add(self.width)
    }
}

/// What one key's items in one span of event time were folded into.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window<K, A> {
    /// The key of its items.
    pub key: K,
    /// The event times that it covers.
    pub span: Range<Duration>,
    /// The fold of its items.
    pub value: A,
    /// Whether the stream ended while it was open, so that it may lack items.
    pub is_partial: bool,
}

/// See [`tumbling_windows`](super::TimeExt::tumbling_windows).
pub struct Windows<K, A, R, S, F, G> {
    open: OpenWindows<K, A, R>,
    bound: Capacity,
    policy: Overflow,
    shape: Tumbling,
    /// The latest stamp less the lateness. A window that ends by then is closed.
    watermark: Duration,
    /// The span of the last item, which saves most items a division.
    span: Range<Duration>,
    has_ended: bool,
    stamp: S,
    first: F,
    add: G,
}

impl<K: Hash + Eq, A, R: Receipt, S, F, G> Windows<K, A, R, S, F, G> {
    pub(super) fn new(
        bound: Capacity,
        policy: Overflow,
        shape: Tumbling,
        stamp: S,
        first: F,
        add: G,
    ) -> Self {
        Self {
            open: OpenWindows {
                by_start: BTreeMap::new(),
                len: 0,
                items: 0,
            },
            bound,
            policy,
            shape,
            watermark: Duration::ZERO,
            span: shape.starting_at(Duration::ZERO),
            has_ended: false,
            stamp,
            first,
            add,
        }
    }

    #[inline]
    fn advance_to(&mut self, time: Duration) {
        self.watermark = self.watermark.max(time.saturating_sub(self.shape.lateness));
        if !self.span.contains(&time) {
            self.span = self
                .shape
                .starting_at(time - since_multiple(time, self.shape.width));
        }
    }

    #[inline]
    fn has_closed_window(&self) -> bool {
        let earliest = self.open.by_start.first_key_value();
        earliest.is_some_and(|(&start, _)| self.shape.starting_at(start).end <= self.watermark)
    }

    /// Whether another window may open, once the policy has had its say.
    fn make_room(&mut self, stage: &Stage) -> Result<bool, Error> {
        // A closed window is emitted before the next item is taken, which frees its place.
        if self.open.len < self.bound.get() || self.has_closed_window() {
            return Ok(true);
        }
        match self.policy {
            Overflow::DropNewest => Ok(false),
            Overflow::DropOldest => {
                let (_, _, dropped) = self.open.pop_earliest().expect("it is full");
                stage.count(Reason::Overflow, dropped.items as u64);
                drop(dropped.value);
                dropped.receipt.settle();
                Ok(true)
            }
            _ => {
                let cause = format!("an item needs more than its {} open windows", self.bound);
                Err(Error::new(stage.name(), ErrorKind::Overflow, cause))
            }
        }
    }
}

impl<T, K, A, R, S, F, G> Holder<T, R> for Windows<K, A, R, S, F, G>
where
    K: Hash + Eq,
    R: Receipt,
    S: FnMut(&T) -> (K, Duration),
    F: FnMut(T) -> A,
    G: FnMut(&mut A, T),
{
    type Out = Window<K, A>;

    #[inline]
    fn room(&self, has_demand: bool) -> usize {
        if has_demand && !self.has_closed_window() {
            usize::MAX
        } else {
            0
        }
    }

    #[inline]
    fn put(&mut self, item: T, receipt: R, stage: &Stage) -> Put<T, R> {
        let (key, time) = (self.stamp)(&item);
        self.advance_to(time);
        if self.span.end <= self.watermark {
            return Put::Discard(item, receipt, Reason::Expired);
        }
        if self.open.items >= self.shape.item_limit && !self.has_closed_window() {
            let cause = format!(
                "its open windows took in more than {} items",
                self.open.items
            );
            return Put::Fail(Error::new(stage.name(), ErrorKind::Overflow, cause));
        }
        if let Some(window) = self.open.get_mut(self.span.start, &key) {
            (self.add)(&mut window.value, item);
            window.receipt.join(receipt);
            window.items += 1;
            self.open.items += 1;
            return Put::Kept;
        }
        match self.make_room(stage) {
            Ok(true) => {
                let window = Folded {
                    value: (self.first)(item),
                    receipt,
                    items: 1,
                };
                self.open.insert(self.span.start, key, window);
                Put::Kept
            }
            Ok(false) => Put::Discard(item, receipt, Reason::Overflow),
            Err(error) => Put::Fail(error),
        }
    }

    fn refresh(&mut self, _: &mut Context<'_>, burst: Burst, _: &Stage) -> Outcome {
        self.has_ended = burst.is_last;
        Ok(())
    }

    fn is_ready(&self) -> bool {
        self.has_closed_window() || (self.has_ended && self.open.len > 0)
    }

    fn take(&mut self) -> (Window<K, A>, R) {
        let is_partial = !self.has_closed_window();
        let (start, key, folded) = self.open.pop_earliest().expect("it is ready");
        let window = Window {
            key,
            span: self.shape.starting_at(start),
            value: folded.value,
            is_partial,
        };
        (window, folded.receipt)
    }

    fn held(&self) -> usize {
        self.open.items
    }

    fn describe(&self, node: Node) -> Node {
        let node = node.holding::<(K, A)>(self.bound.get() + 1);
        let node = node.gathering(Gathers::UntilFull(self.shape.item_limit.saturating_add(1)));
        let node = node.reordering().losing(Reason::Expired);
        match self.policy {
            Overflow::Fail => node,
            _ => node.losing(Reason::Overflow),
        }
    }
}

struct Folded<A, R> {
    value: A,
    receipt: R,
    items: usize,
}

/// Windows by their start, and then by key. No inner map is empty.
struct OpenWindows<K, A, R> {
    by_start: BTreeMap<Duration, FifoMap<K, Folded<A, R>>>,
    len: usize,
    /// The items folded into all of them.
    items: usize,
}

impl<K: Hash + Eq, A, R> OpenWindows<K, A, R> {
    #[inline]
    fn get_mut(&mut self, start: Duration, key: &K) -> Option<&mut Folded<A, R>> {
        self.by_start.get_mut(&start)?.get_mut(key)
    }

    fn insert(&mut self, start: Duration, key: K, window: Folded<A, R>) {
        self.items += window.items;
        self.by_start.entry(start).or_default().push(key, window);
        self.len += 1;
    }

    fn pop_earliest(&mut self) -> Option<(Duration, K, Folded<A, R>)> {
        let mut earliest = self.by_start.first_entry()?;
        let start = *earliest.key();
        let (key, window) = earliest.get_mut().pop_oldest()?;
        if earliest.get().len() == 0 {
            earliest.remove();
        }
        self.len -= 1;
        self.items -= window.items;
        Some((start, key, window))
    }
}
