//! Sinks whose result is made of the items themselves, or of their number.

use dataflow_core::{Accept, Capacity, Consumer, Error, Outcome, Receipt, Step, Verdict};

/// The step that fails [`collect`](super::SinkExt::collect) past its bound.
#[derive(Debug)]
pub struct AtMost {
    bound: Capacity,
    passed: usize,
}

impl AtMost {
    pub(super) fn new(bound: Capacity) -> Self {
        Self { bound, passed: 0 }
    }
}

impl<T> Step<T> for AtMost {
    type Out = T;

    #[inline(always)]
    fn push(&mut self, item: T) -> Verdict<T, T> {
        if self.passed == self.bound.get() {
            return Verdict::Fail(
                format!("more items came than its bound of {}", self.bound).into(),
            );
        }
        self.passed += 1;
        Verdict::Emit(item)
    }
}

/// See [`collect`](super::SinkExt::collect).
#[derive(Debug)]
pub struct Collect<T, R> {
    bound: Capacity,
    items: Vec<T>,
    receipt: R,
}

impl<T, R: Receipt> Collect<T, R> {
    pub(super) fn new(bound: Capacity) -> Self {
        Self {
            bound,
            items: Vec::new(),
            receipt: R::default(),
        }
    }
}

impl<T, R: Receipt> Accept<T, R> for Collect<T, R> {
    /// One more than it can keep, to tell a stream that fits exactly from one that does not.
    #[inline(always)]
    fn room(&self) -> usize {
        self.bound.get() + 1 - self.items.len()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.items.push(item);
        self.receipt.join(receipt);
    }
}

impl<T, R: Receipt> Consumer<T, R> for Collect<T, R> {
    type Output = Vec<T>;

    fn holds(&self) -> usize {
        self.bound.get()
    }

    fn finish(self, outcome: Outcome) -> Result<Vec<T>, Error> {
        outcome?;
        self.receipt.settle();
        Ok(self.items)
    }
}

/// See [`last`](super::SinkExt::last).
#[derive(Debug)]
pub struct Last<T, R> {
    item: Option<T>,
    receipt: R,
}

impl<T, R: Receipt> Last<T, R> {
    pub(super) fn new() -> Self {
        Self {
            item: None,
            receipt: R::default(),
        }
    }
}

impl<T, R: Receipt> Accept<T, R> for Last<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.item = Some(item);
        std::mem::replace(&mut self.receipt, receipt).settle();
    }
}

impl<T, R: Receipt> Consumer<T, R> for Last<T, R> {
    type Output = Option<T>;

    fn holds(&self) -> usize {
        1
    }

    fn finish(self, outcome: Outcome) -> Result<Option<T>, Error> {
        outcome?;
        self.receipt.settle();
        Ok(self.item)
    }
}

/// See [`count`](super::SinkExt::count).
#[derive(Debug)]
pub struct Count(pub(super) u64);

impl<T, R: Receipt> Accept<T, R> for Count {
    #[inline(always)]
    fn room(&self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.0 += 1;
        drop(item);
        receipt.settle();
    }
}

impl<T, R: Receipt> Consumer<T, R> for Count {
    type Output = u64;

    fn holds(&self) -> usize {
        0
    }

    fn finish(self, outcome: Outcome) -> Result<u64, Error> {
        outcome.map(|()| self.0)
    }
}
