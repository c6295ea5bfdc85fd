use std::mem::{replace, take};
use std::task::Context;
use std::time::Duration;

use dataflow_core::{Capacity, Gathers, Node, Outcome, Receipt, Stage};

use super::alarm::Alarm;
use crate::transform::{Burst, Holder, Put};

/// See [`chunks`](super::TimeExt::chunks), [`chunks_timeout`](super::TimeExt::chunks_timeout) and
/// [`ready_chunks`](super::TimeExt::ready_chunks).
#[derive(Debug)]
pub struct Chunks<T, R> {
    items: Vec<T>,
    receipt: R,
    size: Capacity,
    cut: Cut,
    is_due: bool,
    fills_without_demand: bool,
}

/// When a chunk is due while its input goes on.
#[derive(Debug)]
pub(super) enum Cut {
    WhenFull,
    WhenDry,
    After(Duration, Alarm),
}

impl Cut {
    pub(super) fn after(patience: Duration) -> Self {
        Self::After(patience, Alarm::new())
    }
}

impl<T, R: Receipt> Chunks<T, R> {
    pub(super) fn new(size: Capacity, cut: Cut) -> Self {
        Self {
            items: Vec::new(),
            receipt: R::default(),
            size,
            cut,
            is_due: false,
            fills_without_demand: false,
        }
    }
}

impl<T, R: Receipt> Holder<T, R> for Chunks<T, R> {
    type Out = Vec<T>;

    #[inline(always)]
    fn room(&self, has_demand: bool) -> usize {
        if has_demand || self.fills_without_demand {
            self.size.get() - self.items.len()
        } else {
            0
        }
    }

    #[inline(always)]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Put<T, R> {
        self.items.push(item);
        self.receipt.join(receipt);
        Put::Kept
    }

    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>, burst: Burst, _: &Stage) -> Outcome {
        if self.items.is_empty() {
            return Ok(());
        }
        let is_whole = burst.is_last || self.items.len() == self.size.get();
        self.is_due = match &mut self.cut {
            Cut::WhenFull => is_whole,
            // A busy input whose items are all filtered out is as dry as one that waits.
            Cut::WhenDry => is_whole || !(burst.was_cut_short && burst.had_items),
            Cut::After(_, alarm) if is_whole || self.is_due => {
                alarm.clear();
                true
            }
            Cut::After(patience, alarm) => {
                if !alarm.is_set() {
                    alarm.set(*patience);
                }
                alarm.poll_rung(cx)
            }
        };
        Ok(())
    }

    #[inline]
    fn is_ready(&self) -> bool {
        self.is_due
    }

    #[inline]
    fn take(&mut self) -> (Vec<T>, R) {
        self.is_due = false;
        // Sized like this one, so that a generous bound costs nothing until chunks fill it.
        let next = Vec::with_capacity(self.items.len());
        (replace(&mut self.items, next), take(&mut self.receipt))
    }

    fn held(&self) -> usize {
        self.items.len()
    }

    fn describe(&self, node: Node) -> Node {
        let size = self.size.get();
        node.holding::<T>(size).gathering(match self.cut {
            Cut::WhenFull => Gathers::UntilFull(size),
            Cut::WhenDry => Gathers::WhatIsReady(size),
            Cut::After(..) => Gathers::UntilFullOrTimer(size),
        })
    }

    fn start(&mut self, is_conflated: bool) {
        self.fills_without_demand = matches!(self.cut, Cut::After(..)) && !is_conflated;
    }

    fn abandon(&mut self) -> impl Iterator<Item = T> {
        self.items.drain(..)
    }
}
