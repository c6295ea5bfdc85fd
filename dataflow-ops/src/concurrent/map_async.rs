use std::hash::Hash;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Node, NodeId, Outcome, Plan, Progress, Publisher, Scope, Signals, Stage,
};

use super::calls::{Call, Calls, Intake};
use super::holdings::Holdings;
use super::limit::Limit;
use super::turns::{ByKey, Turns, Unkeyed};

type KeysOf<P, K, F> = ByKey<<P as Publisher>::Item, <P as Publisher>::Receipt, K, F>;

/// See [`map_async`](super::ConcurrentExt::map_async).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct MapAsync<P, C, K = Unkeyed>
where
    P: Publisher,
    C: Call<P::Item>,
    K: Turns<P::Item, P::Receipt>,
{
    /// Not an `Input`, which does not tell whether it has an item waiting.
    input: Result<P, Outcome>,
    calls: Calls<P::Item, P::Receipt, C, K>,
    signals: Signals,
}

impl<P: Publisher, C: Call<P::Item>> MapAsync<P, C> {
    pub(crate) fn new(name: &'static str, input: P, limit: Limit, call: C) -> Self {
        Self {
            input: Ok(input),
            calls: Calls::new(call, limit, Unkeyed, Holdings::new(name)),
            signals: Signals::default(),
        }
    }

    /// Emits each result as soon as it is ready, so that a slow call holds back no other.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # use tokio::time::{Duration, sleep};
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Error> {
    /// let waited = from_iter([30, 10, 20]).map_async(capacity!(3), async |ms| {
    ///     sleep(Duration::from_millis(ms)).await;
    ///     ms
    /// });
    /// assert_eq!(waited.unordered().fold(0, |_, last| last).await?, 30);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "buffer_unordered", alias = "mapAsyncUnordered")]
    pub fn unordered(mut self) -> Self {
        self.calls.results.ordered = false;
        self
    }

    /// Makes the calls of one key one after another, and those of different keys at once. So the
    /// effects of a key, and its results, keep the order of its items.
    ///
    /// - **Emits** each result as soon as it is ready.
    /// - **Holds** the items that wait for their key within the same limit, which therefore bounds
    ///   the keys too. Behind a conflating edge it takes nothing more while one item waits.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # async fn book(_account: &str, amount: i32) -> i32 { amount }
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let booked = from_iter([("ann", 50), ("bob", 5), ("ann", -20)])
    ///     .map_async(capacity!(16), |(account, amount)| book(account, amount))
    ///     .ordered_by_key(|&(account, _)| account);
    /// assert_eq!(booked.fold(0, |sum, n| sum + n).await?, 35);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "mapAsyncPartitionedUnordered", alias = "mapAsyncPartitioned")]
    pub fn ordered_by_key<K, F>(self, key: F) -> MapAsync<P, C, KeysOf<P, K, F>>
    where
        K: Hash + Eq,
        F: FnMut(&P::Item) -> K,
    {
        let old = self.calls;
        let mut calls = Calls::new(old.call, old.limit, ByKey::new(key), old.held);
        calls.results.ordered = false;
        MapAsync {
            input: self.input,
            calls,
            signals: self.signals,
        }
    }
}

impl<P, C, K> Publisher for MapAsync<P, C, K>
where
    P: Publisher,
    C: Call<P::Item>,
    K: Turns<P::Item, P::Receipt>,
{
    type Item = C::Output;
    type Receipt = P::Receipt;

    #[inline]
    fn poll_emit<S: Accept<C::Output, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let (calls, task) = (&mut self.calls, cx.waker());
        calls.resume_woken();
        loop {
            while let Some(permit) = out.permit()
                && let Some((output, receipt)) = calls.results.pop()
            {
                calls.held.items -= 1;
                permit.emit(output, receipt);
            }
            calls.start_due(task);
            while let Ok(input) = &mut self.input {
                match out.pull(input, cx, Intake { calls, task }) {
                    Progress::Full if calls.make_room(task) => {}
                    Progress::Full | Progress::Pending => break,
                    Progress::Done(outcome) => self.input = Err(outcome),
                }
            }
            if !calls.results.has_next() || out.permit().is_none() {
                break;
            }
        }
        calls.rest(task);

        match &self.input {
            Err(outcome) if calls.held.items == 0 => return Progress::Done(outcome.clone()),
            Err(Err(error)) => self.signals.fail(error),
            _ => {}
        }
        if calls.results.has_next() {
            Progress::Full
        } else {
            Progress::Pending
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let window = self.calls.limit.window;
        let mut node = Node::of(&self.calls.held.stage)
            .after(self.input.iter().map(|input| input.describe(plan)))
            .holding::<(C::Future, C::Output)>(window);
        if C::KEEPS_ITEM {
            node = node.holding::<P::Item>(window);
        }
        if !self.calls.results.ordered {
            node = node.reordering();
        }
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.iter_mut().for_each(|input| input.start(scope));
        self.calls.held.stage.start(scope);
        self.calls.is_conflated = scope.is_conflated();
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.calls.held.stage
    }
}
