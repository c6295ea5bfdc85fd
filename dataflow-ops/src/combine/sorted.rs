//! A k-way merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage,
};

use super::inbox::Inbox;

/// Merges `inputs` that are each sorted by `key`, such as a timestamp, into one sorted stream.
///
/// - **Emits** the least of the inputs' next items, and on a tie that of the earlier input. It has
///   to see every input's next item first, so one quiet input holds back them all.
/// - **Completes** when every input has. An error follows what can still be put in order.
/// - **Holds** at most 32 items of each input, or one behind a conflating edge, and takes them only
///   against demand.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::combine::merge_sorted_by_key;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let days = [from_iter([(1, "a"), (4, "d")]), from_iter([(2, "b"), (3, "c")])];
/// let replay = merge_sorted_by_key(days, |&(time, _)| time);
/// assert_eq!(replay.fold(String::new(), |all, (_, s)| all + s).await?, "abcd");
/// # Ok(()) }
/// ```
#[doc(alias = "mergeSorted", alias = "mergeComparing", alias = "kmerge")]
pub fn merge_sorted_by_key<P: Publisher, K: Ord, F: FnMut(&P::Item) -> K>(
    inputs: impl IntoIterator<Item = P>,
    key: F,
) -> MergeSorted<P, K, F> {
    let inputs: Vec<_> = inputs.into_iter().map(Inbox::new).collect();
    MergeSorted {
        awaited: (0..inputs.len()).collect(),
        inputs,
        heads: BinaryHeap::new(),
        key,
        stage: Stage::new("merge_sorted_by_key"),
    }
}

/// See [`merge_sorted_by_key`].
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct MergeSorted<P: Publisher, K, F> {
    inputs: Vec<Inbox<P>>,
    /// The key of each input's next item, with the input's position.
    heads: BinaryHeap<Reverse<(K, usize)>>,
    /// The inputs that have not completed, and have no entry in `heads`.
    awaited: Vec<usize>,
    key: F,
    stage: Stage,
}

impl<P: Publisher, K: Ord, F: FnMut(&P::Item) -> K> MergeSorted<P, K, F> {
    /// Looks for the next item of each awaited input, and says whether all are now known.
    #[inline]
    fn find_heads<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> bool {
        self.awaited.retain(|&position| {
            let input = &mut self.inputs[position];
            if input.is_empty() {
                input.fill(cx, out);
            }
            let Some(head) = input.peek() else {
                return input.outcome() != Some(&Ok(()));
            };
            let key = self.stage.guard(|| (self.key)(head));
            self.heads.push(Reverse((key, position)));
            false
        });
        self.awaited.is_empty()
    }
}

impl<P: Publisher, K: Ord, F: FnMut(&P::Item) -> K> Publisher for MergeSorted<P, K, F> {
    type Item = P::Item;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<P::Item, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        while self.find_heads(cx, out)
            && let Some(permit) = out.permit()
            && let Some(Reverse((_, position))) = self.heads.pop()
        {
            let (item, receipt) = self.inputs[position].pop().expect("a head is an item");
            self.awaited.push(position);
            permit.emit(item, receipt);
        }
        for input in self.inputs.iter_mut().filter(|input| !input.is_empty()) {
            input.fill(cx, out);
        }
        if self.awaited.is_empty() && self.heads.is_empty() {
            return Progress::Done(Ok(()));
        }
        match self.inputs.iter().find_map(Inbox::failure) {
            Some(error) if !self.awaited.is_empty() => Progress::Done(Err(error.clone())),
            _ => out.paused(),
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let add = |node, input: &Inbox<P>| input.describe(plan, node);
        let node = self.inputs.iter().fold(Node::of(&self.stage), add);
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.inputs.iter_mut().for_each(|input| input.start(scope));
        self.stage.start(scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, K, F> Drop for MergeSorted<P, K, F> {
    fn drop(&mut self) {
        let held = self.inputs.iter().map(Inbox::held).sum();
        self.stage.count(Reason::Cancelled, held);
    }
}
