use std::task::Context;
use std::time::Duration;

use dataflow_core::{Node, Outcome, Reason, Stage};
use tokio::time::Instant;

use super::alarm::Alarm;
use super::since_multiple;
use crate::transform::{Burst, Holder, Put};

/// See [`sample`](super::TimeExt::sample) and [`debounce`](super::TimeExt::debounce).
#[derive(Debug)]
pub struct Newest<T, R> {
    held: Option<(T, R)>,
    rhythm: Rhythm,
    /// When it was first polled, from which periods are counted.
    origin: Option<Instant>,
    alarm: Alarm,
    is_due: bool,
}

/// When the held item is due.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rhythm {
    Every(Duration),
    AfterQuiet(Duration),
}

impl<T, R> Newest<T, R> {
    pub(super) fn new(rhythm: Rhythm) -> Self {
        Self {
            held: None,
            rhythm,
            origin: None,
            alarm: Alarm::new(),
            is_due: false,
        }
    }
}

impl<T, R> Holder<T, R> for Newest<T, R> {
    type Out = T;

    #[inline(always)]
    fn room(&self, _: bool) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Put<T, R> {
        match self.held.replace((item, receipt)) {
            Some((older, receipt)) => Put::Discard(older, receipt, Reason::Superseded),
            None => Put::Kept,
        }
    }

    fn refresh(&mut self, cx: &mut Context<'_>, burst: Burst, _: &Stage) -> Outcome {
        let origin = *self.origin.get_or_insert_with(Instant::now);
        match self.rhythm {
            _ if burst.is_last => {
                self.alarm.clear();
                self.is_due = self.held.is_some();
            }
            Rhythm::Every(period) if burst.had_items && !self.is_due && !self.alarm.is_set() => {
                self.alarm
                    .set(period - since_multiple(origin.elapsed(), period));
            }
            Rhythm::AfterQuiet(quiet) if burst.had_items => {
                self.alarm.set(quiet);
                self.is_due = false;
            }
            _ => {}
        }
        self.is_due |= self.alarm.poll_rung(cx);
        Ok(())
    }

    fn is_ready(&self) -> bool {
        self.is_due
    }

    fn take(&mut self) -> (T, R) {
        self.is_due = false;
        self.held.take().expect("only an item can be due")
    }

    fn held(&self) -> usize {
        usize::from(self.held.is_some())
    }

    fn describe(&self, node: Node) -> Node {
        node.holding::<T>(1).losing(Reason::Superseded)
    }

    fn abandon(&mut self) -> impl Iterator<Item = T> {
        self.held.take().into_iter().map(|(item, _)| item)
    }
}
