//! Sinks whose result is made of the items themselves, or of their number.

use std::ops::ControlFlow;
use std::task::Context;

use dataflow_core::{
    Accept, Capacity, Consumer, Error, ErrorKind, Gathers, Outcome, Reason, Receipt, Scope, Stage,
};

/// See [`collect`](super::SinkExt::collect).
#[derive(Debug)]
pub struct Collect<T, R> {
    bound: Capacity,
    items: Vec<T>,
    receipt: R,
    has_overflowed: bool,
    stage: Stage,
}

impl<T, R: Receipt> Collect<T, R> {
    pub(super) fn new(bound: Capacity) -> Self {
        Self {
            bound,
            items: Vec::new(),
            receipt: R::default(),
            has_overflowed: false,
            stage: Stage::new("collect"),
        }
    }
}

impl<T, R: Receipt> Accept<T, R> for Collect<T, R> {
    /// One more than it can keep, to tell a stream that fits exactly from one that does not.
    #[inline(always)]
    fn room(&self) -> usize {
        self.bound.get() - self.items.len() + usize::from(!self.has_overflowed)
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        if self.items.len() == self.bound.get() {
            self.has_overflowed = true;
        } else {
            self.items.push(item);
            self.receipt.join(receipt);
        }
    }
}

impl<T, R: Receipt> Consumer<T, R> for Collect<T, R> {
    type Output = Vec<T>;

    fn holds(&self) -> usize {
        self.bound.get()
    }

    fn gathers(&self) -> Option<Gathers> {
        Some(Gathers::UntilFull(self.bound.get() + 1))
    }

    fn start(&mut self, stage: &Stage, _: &mut Scope) {
        self.stage = stage.clone();
    }

    fn refresh(&mut self, _: &mut Context<'_>) -> ControlFlow<Outcome> {
        match self.has_overflowed {
            true => ControlFlow::Break(Ok(())),
            false => ControlFlow::Continue(()),
        }
    }

    fn finish(self, mut outcome: Outcome) -> Result<Vec<T>, Error> {
        if self.has_overflowed {
            self.stage.count(Reason::Failed, 1);
            let cause = format!("more items came than its bound of {}", self.bound);
            outcome = Err(Error::new(self.stage.name(), ErrorKind::Overflow, cause));
        }
        outcome.inspect_err(|_| self.stage.count(Reason::Cancelled, self.items.len() as u64))?;
        self.receipt.settle();
        Ok(self.items)
    }
}

/// See [`last`](super::SinkExt::last).
#[derive(Debug)]
pub struct Last<T, R> {
    item: Option<T>,
    receipt: R,
    /// Whether it lets go of an item only when the next has come.
    waits_for_next: bool,
    stage: Stage,
}

impl<T, R: Receipt> Last<T, R> {
    pub(super) fn new(waits_for_next: bool) -> Self {
        Self {
            item: None,
            waits_for_next,
            stage: Stage::new("last"),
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

    fn gathers(&self) -> Option<Gathers> {
        self.waits_for_next.then_some(Gathers::UntilFull(2))
    }

    fn start(&mut self, stage: &Stage, _: &mut Scope) {
        self.stage = stage.clone();
    }

    fn finish(self, outcome: Outcome) -> Result<Option<T>, Error> {
        let held = u64::from(self.item.is_some());
        outcome.inspect_err(|_| self.stage.count(Reason::Cancelled, held))?;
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

    #[inline(always)]
    fn reduces(&self) -> bool {
        true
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
