//! Inputs that take turns at one demand.

use std::collections::VecDeque;
use std::mem::take;
use std::task::Context;

use dataflow_core::{
    Accept, Capacity, Demand, Input, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Stage,
};

use super::inbox::BURST;

/// While items flow fast, all inputs are visited once for so many items for each of them. So a
/// quiet one waits about as long as it would if the others were busy.
const ITEMS_FOR_A_VISIT: usize = BURST / 2;

/// The items of all `inputs`, which take equal turns of up to 32 items. One that has nothing ready
/// passes. Each input's order is kept.
///
/// It **holds** nothing, **completes** when every input has, and fails as soon as one does. Inputs
/// of different types need `boxed()`. They share one task, which visits them all before it sleeps:
/// to merge many, or on several cores, use [`fan_in`](crate::fan_in).
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::combine::merge;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let all = merge([from_iter(1..3), from_iter(10..12)]);
/// assert_eq!(all.fold(0, |sum, n| sum + n).await?, 24);
/// # Ok(()) }
/// ```
#[doc(alias = "select", alias = "select_all")]
pub fn merge<P: Publisher>(inputs: impl IntoIterator<Item = P>) -> Merge<P> {
    Merge::new("merge", inputs.into_iter().map(|input| (BURST, input)))
}

/// Like [`merge`], but an input's turn is as many items as its weight, so busy inputs share the
/// demand in that ratio.
///
/// An item that a filter inside the input leaves out counts towards its turn. Longer turns cost
/// less: behind edges, prefer 96 and 32 to 3 and 1.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::combine::merge_weighted;
/// use std::iter::repeat;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let (live, replay) = (from_iter(repeat("L")), from_iter(repeat("r")));
/// let both = merge_weighted([(capacity!(3), live), (capacity!(1), replay)]);
/// assert_eq!(both.take(8).fold(String::new(), |all, s| all + s).await?, "LLLrLLLr");
/// # Ok(()) }
/// ```
#[doc(alias = "mergePrioritized")]
pub fn merge_weighted<P: Publisher>(inputs: impl IntoIterator<Item = (Capacity, P)>) -> Merge<P> {
    let inputs = inputs.into_iter();
    Merge::new("merge_weighted", inputs.map(|(turn, p)| (turn.get(), p)))
}

/// Like [`merge`], but an input is served only when those before it have nothing ready.
///
/// An input that is always busy starves those after it, which [`merge_weighted`] never does.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::combine::merge_by_priority;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let (cancels, orders) = (from_iter(["c", "c"]), from_iter(["o", "o"]));
/// let both = merge_by_priority([cancels, orders]);
/// assert_eq!(both.fold(String::new(), |all, s| all + s).await?, "ccoo");
/// # Ok(()) }
/// ```
#[doc(alias = "mergePreferred", alias = "select_with_strategy")]
pub fn merge_by_priority<P: Publisher>(inputs: impl IntoIterator<Item = P>) -> Merge<P> {
    let inputs = inputs.into_iter().map(|input| (usize::MAX, input));
    Merge {
        is_ranked: true,
        ..Merge::new("merge_by_priority", inputs)
    }
}

/// See [`merge`], [`merge_weighted`] and [`merge_by_priority`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Merge<P> {
    inputs: Vec<Input<P>>,
    /// The inputs that may have items. It is the first one's turn.
    line: VecDeque<Turn>,
    /// The inputs that had nothing ready, so that a quiet one is not asked at each turn.
    aside: Vec<Turn>,
    /// The budget that has been spent since all inputs were last visited.
    since_visit: usize,
    /// Whether every poll begins with the first input.
    is_ranked: bool,
    stage: Stage,
}

#[derive(Clone, Copy, Debug)]
struct Turn {
    input: usize,
    length: usize,
    used: usize,
}

impl<P: Publisher> Merge<P> {
    fn new(name: &'static str, inputs: impl Iterator<Item = (usize, P)>) -> Self {
        let enrol = |(input, (length, publisher))| {
            let turn = Turn {
                input,
                length,
                used: 0,
            };
            (Input::new(publisher), turn)
        };
        let (inputs, line) = inputs.enumerate().map(enrol).unzip();
        Self {
            inputs,
            line,
            aside: Vec::new(),
            since_visit: 0,
            is_ranked: false,
            stage: Stage::new(name),
        }
    }

    #[inline]
    fn take_turns<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Outcome {
        let may_go_on = |out: &Demand<S>| out.room() > 0 && !out.is_spent();
        while may_go_on(out)
            && let Some(turn) = self.line.pop_front()
        {
            let input = &mut self.inputs[turn.input];
            let left = turn.length - turn.used;
            let (progress, spent) = out.at_most(left, |out| input.poll_emit(cx, out));
            let next_turn = Turn { used: 0, ..turn };
            match progress {
                Progress::Done(outcome) => outcome?,
                _ if spent == left => self.line.push_back(next_turn),
                _ if may_go_on(out) => self.aside.push(next_turn),
                // It spent the budget on its own intake, which it might do for ever.
                _ if spent == 0 => self.line.push_back(next_turn),
                _ => self.line.push_front(Turn {
                    used: turn.used + spent,
                    ..turn
                }),
            }
        }
        Ok(())
    }

    /// Whether the visit to all inputs can wait, because a fast task will be straight back.
    #[inline]
    fn puts_off_visit(&mut self, budget: usize) -> bool {
        self.since_visit = self.since_visit.saturating_add(budget);
        !self.is_ranked
            && !self.line.is_empty()
            && budget >= ITEMS_FOR_A_VISIT
            && self.since_visit < ITEMS_FOR_A_VISIT * self.inputs.len()
    }

    /// Polls the inputs that are still in line, at zero demand.
    #[inline(always)]
    fn attend_to_line<S>(&mut self, cx: &mut Context<'_>, out: &mut Demand<S>) -> Outcome {
        for _ in 0..self.line.len() {
            let turn = self.line.pop_front().expect("it is counted");
            match self.inputs[turn.input].attend(cx, out) {
                Progress::Done(outcome) => outcome?,
                Progress::Full | Progress::Pending => self.line.push_back(turn),
            }
        }
        Ok(())
    }
}

impl<P: Publisher> Publisher for Merge<P> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let budget = out.budget();
        // Those that an earlier poll set aside may have been woken since.
        let mut has_stale = !self.aside.is_empty();
        let served = loop {
            let served = self.take_turns(cx, out);
            if served.is_ok() && out.is_spent() && self.puts_off_visit(budget) {
                return Progress::Full;
            }
            if served.is_err() || !take(&mut has_stale) {
                break served;
            }
            self.line.extend(self.aside.drain(..));
        };
        self.since_visit = 0;
        let outcome = served.and_then(|()| self.attend_to_line(cx, out));
        self.line.extend(self.aside.drain(..));
        if outcome.is_err() || self.line.is_empty() {
            return Progress::Done(outcome);
        }
        if self.is_ranked {
            let line = self.line.make_contiguous();
            line.sort_unstable_by_key(|turn| turn.input);
        }
        out.paused()
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let inputs = self.inputs.iter();
        let node = Node::of(&self.stage).after(inputs.filter_map(|input| input.describe(plan)));
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        for input in &mut self.inputs {
            input.start(scope);
        }
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
