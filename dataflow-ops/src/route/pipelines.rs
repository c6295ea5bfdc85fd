//! Publishers that come and go, merged into one demand.

use std::collections::VecDeque;
use std::task::{Context, Waker};

use dataflow_core::{Accept, Demand, Outcome, Progress, Publisher};

use super::alarm::Alarms;
use crate::combine::inbox::BURST;

pub(super) struct Pipelines<Q> {
    places: Vec<Place<Q>>,
    pub(super) alarms: Alarms,
    /// The places that stopped for lack of room, and go first when there is some.
    held_back: VecDeque<usize>,
    /// The places that were woken, or cut short by the budget, and are polled whatever the room.
    due: VecDeque<usize>,
}

struct Place<Q> {
    pipeline: Option<Q>,
    waker: Waker,
    is_held_back: bool,
    is_due: bool,
}

impl<Q: Publisher> Pipelines<Q> {
    pub(super) fn new() -> Self {
        Self {
            places: Vec::new(),
            alarms: Alarms::default(),
            held_back: VecDeque::new(),
            due: VecDeque::new(),
        }
    }

    /// Runs `pipeline` at `place`, which is vacant or one past the last.
    pub(super) fn put(&mut self, place: usize, pipeline: Q) {
        if place == self.places.len() {
            self.places.push(Place {
                pipeline: None,
                waker: self.alarms.add(),
                is_held_back: false,
                is_due: false,
            });
        }
        self.places[place].pipeline = Some(pipeline);
        self.places[place].waker.wake_by_ref();
    }

    /// Whether every pipeline is waiting for something other than demand.
    pub(super) fn are_at_rest(&self) -> bool {
        self.held_back.is_empty() && self.due.is_empty() && self.alarms.are_silent()
    }

    /// Lines up the pipelines that have been woken. One that wakes itself waits for the next round.
    pub(super) fn begin_round(&mut self) {
        self.alarms.answer(|index| {
            if !std::mem::replace(&mut self.places[index].is_due, true) {
                self.due.push_back(index);
            }
        });
    }

    /// Gives turns until the round is over, or a pipeline ends: then it gives that one's place.
    pub(super) fn serve<S: Accept<Q::Item, Q::Receipt>>(
        &mut self,
        out: &mut Demand<S>,
    ) -> Option<(usize, Outcome)> {
        while !out.is_spent() {
            let index = self.next(out.room() > 0)?;
            let place = &mut self.places[index];
            let Some(pipeline) = &mut place.pipeline else {
                continue;
            };
            let cx = &mut Context::from_waker(&place.waker);
            let (progress, spent) = out.at_most(BURST, |out| pipeline.poll_emit(cx, out));
            let (is_listed, list) = match progress {
                Progress::Done(outcome) => {
                    place.pipeline = None;
                    return Some((index, outcome));
                }
                _ if spent == BURST || out.is_spent() => (&mut place.is_due, &mut self.due),
                Progress::Full => (&mut place.is_held_back, &mut self.held_back),
                Progress::Pending => continue,
            };
            if !std::mem::replace(is_listed, true) {
                list.push_back(index);
            }
        }
        None
    }

    fn next(&mut self, has_room: bool) -> Option<usize> {
        if has_room && let Some(index) = self.held_back.pop_front() {
            self.places[index].is_held_back = false;
            return Some(index);
        }
        let index = self.due.pop_front()?;
        self.places[index].is_due = false;
        Some(index)
    }
}
