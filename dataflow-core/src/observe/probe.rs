//! Times the wait of a few items, without stamping any.
//!
//! Items are numbered in the order in which they are stored. The sampler arms the probe, the next
//! write notes its last item's number and the time, and the wait is over once that many items have
//! left. All of it lies under the queue's own lock, and costs a burst a comparison.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::Waits;

/// The most items that are timed at once. With fewer, long waits would be sampled less often than
/// short ones; with so many, that starts at about five seconds.
const MOST_MARKS: usize = 512;

#[derive(Default)]
pub(crate) struct Probe {
    is_armed: bool,
    /// The number of the next marked item to leave, or zero.
    due: u64,
    marks: Option<Box<Marks>>,
}

#[derive(Default)]
struct Marks {
    waiting: VecDeque<(u64, Instant)>,
    ended: Vec<Duration>,
}

impl Probe {
    /// Follows a write that has stored the item whose `number`, counting from one, it is given.
    #[inline(always)]
    pub(crate) fn arrived(&mut self, number: impl FnOnce() -> u64) {
        if self.is_armed {
            self.mark(number());
        }
    }

    /// Follows a removal, given how many items have left in all.
    #[inline(always)]
    pub(crate) fn left(&mut self, items: impl FnOnce() -> u64) {
        if self.due > 0 {
            let items = items();
            if items >= self.due {
                self.end_waits(items);
            }
        }
    }

    #[cold]
    fn mark(&mut self, number: u64) {
        self.is_armed = false;
        let waiting = &mut self.marks.get_or_insert_default().waiting;
        waiting.push_back((number, Instant::now()));
        self.due = waiting[0].0;
    }

    #[cold]
    fn end_waits(&mut self, items: u64) {
        let (marks, now) = (self.marks.get_or_insert_default(), Instant::now());
        while let Some((_, since)) = marks.waiting.pop_front_if(|mark| mark.0 <= items) {
            marks.ended.push(now - since);
        }
        self.due = marks.waiting.front().map_or(0, |mark| mark.0);
    }

    /// Moves the waits that have ended into `waits`, arms the probe again, and gives the longest
    /// wait that goes on.
    pub(crate) fn tend(&mut self, is_empty: bool, now: Instant, waits: &mut Waits) -> Duration {
        let marks = self.marks.get_or_insert_default();
        marks.ended.drain(..).for_each(|wait| waits.add(wait));
        if is_empty {
            // What is still marked was cancelled.
            marks.waiting.clear();
            self.due = 0;
        }
        self.is_armed = marks.waiting.len() < MOST_MARKS;
        let oldest = marks.waiting.front();
        oldest.map_or(Duration::ZERO, |&(_, since)| now - since)
    }
}
