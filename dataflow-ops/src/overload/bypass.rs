//! Graceful degradation: optional work that is skipped under pressure.

use std::future::{Ready, ready};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use dataflow_core::sync::AtomicU64;
use dataflow_core::{Step, Verdict};
use futures::future::Either;

use super::Pressure;

/// Decides when optional work is skipped, and counts it. Its clones share the count.
///
/// A bypassed item is still delivered, so it is counted here and not among the ledger's discards.
#[derive(Clone, Debug)]
pub struct Bypass<G> {
    pressure: G,
    from: f64,
    bypassed: Arc<AtomicU64>,
}

impl<G: Pressure> Bypass<G> {
    /// Skips work while the fullness of `pressure` is at least `from`, such as 0.5.
    ///
    /// # Panics
    ///
    /// Unless `0 <= from <= 1`.
    #[track_caller]
    pub fn new(pressure: G, from: f64) -> Self {
        assert!(
            (0.0..=1.0).contains(&from),
            "a bypass needs a fullness from 0 to 1: write 50% as 0.5"
        );
        Self {
            pressure,
            from,
            bypassed: Arc::default(),
        }
    }

    /// Whether to skip one piece of work now. If so, it is counted.
    pub fn skips(&self) -> bool {
        let skips = self.is_under_pressure();
        self.count(u64::from(skips));
        skips
    }

    /// How many pieces of work have been skipped.
    pub fn bypassed(&self) -> u64 {
        self.bypassed.load(Relaxed)
    }

    /// Makes an async `lookup` optional: under pressure its item is ready at once, unchanged.
    /// Give the result to any async map, which keeps its own limit and order.
    ///
    /// ```
    /// use dataflow_ops::capacity;
    /// use dataflow_ops::overload::{Bypass, InFlight};
    ///
    /// # #[tokio::main] async fn main() {
    /// let requests = InFlight::new(capacity!(2));
    /// let bypass = Bypass::new(requests.clone(), 0.5);
    /// let mut enrich = bypass.clone().around(async |(id, _)| (id, Some("gold")));
    /// assert_eq!(enrich((1, None)).await, (1, Some("gold")));
    ///
    /// let _busy = requests.enter();
    /// assert_eq!(enrich((2, None)).await, (2, None));
    /// assert_eq!(bypass.bypassed(), 1);
    /// # }
    /// ```
    pub fn around<T, Fut: Future<Output = T>>(
        self,
        mut lookup: impl FnMut(T) -> Fut,
    ) -> impl FnMut(T) -> Either<Ready<T>, Fut> {
        move |item| match self.skips() {
            true => Either::Left(ready(item)),
            false => Either::Right(lookup(item)),
        }
    }

    fn is_under_pressure(&self) -> bool {
        self.pressure.load().fullness() >= self.from
    }

    fn count(&self, bypassed: u64) {
        if bypassed > 0 {
            self.bypassed.fetch_add(bypassed, Relaxed);
        }
    }
}

/// The most items that go by one reading of the pressure, which may take an edge's lock.
const ITEMS_PER_READING: u64 = 32;

/// See [`map_optional`](super::OverloadExt::map_optional).
#[derive(Debug)]
pub struct MapOptional<G, F> {
    bypass: Bypass<G>,
    enrich: F,
    skips: bool,
    /// The items that have gone by the last reading.
    items: u64,
}

impl<G, F> MapOptional<G, F> {
    pub(super) fn new(bypass: Bypass<G>, enrich: F) -> Self {
        Self {
            bypass,
            enrich,
            skips: false,
            items: 0,
        }
    }
}

impl<T, G: Pressure, F: FnMut(T) -> T> Step<T> for MapOptional<G, F> {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if self.items == ITEMS_PER_READING {
            self.end_burst();
        }
        if self.items == 0 {
            self.skips = self.bypass.is_under_pressure();
        }
        self.items += 1;
        Verdict::Emit(if self.skips {
            item
        } else {
            (self.enrich)(item)
        })
    }

    #[inline]
    fn end_burst(&mut self) {
        let items = std::mem::take(&mut self.items);
        self.bypass.count(if self.skips { items } else { 0 });
    }
}
