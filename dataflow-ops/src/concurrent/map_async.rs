use std::hash::Hash;
use std::task::Context;

use dataflow_core::{
    Accept, Demand, Input, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Stage,
};

use super::calls::{Call, Calls, Intake};
use super::limit::Limit;
use super::turns::{ByKey, Turns, Unkeyed};
use crate::transform::Books;

type KeysOf<P, K, F> = ByKey<<P as Publisher>::Item, <P as Publisher>::Receipt, K, F>;

/// See [`map_async`](super::ConcurrentExt::map_async).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct MapAsync<P, C, K = Unkeyed>
where
    P: Publisher,
    C: Call<P::Item>,
    K: Turns<P::Item, P::Receipt>,
{
    input: Input<P>,
    calls: Calls<P::Item, P::Receipt, C, K>,
}

impl<P: Publisher, C: Call<P::Item>> MapAsync<P, C> {
    pub(crate) fn new(name: &'static str, input: P, limit: Limit, call: C) -> Self {
        Self {
            input: Input::new(input),
            calls: Calls::new(call, limit, Unkeyed, Books::new(name)),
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
        let mut calls = Calls::new(old.call, old.limit, ByKey::new(key), old.books);
        calls.skips_panics = old.skips_panics;
        calls.results.ordered = false;
        MapAsync {
            input: self.input,
            calls,
        }
    }
}

impl<P: Publisher, C: Call<P::Item>, K: Turns<P::Item, P::Receipt>> MapAsync<P, C, K> {
    /// Counts an item whose call or future panics as failed, settles its receipt, and goes on. The
    /// closure must be fit to call again afterwards.
    ///
    /// ```
    /// # use dataflow_ops::prelude::*;
    /// # #[tokio::main] async fn main() -> Result<(), Error> {
    /// let shares = from_iter([1, 0, 4]).map_async(capacity!(8), async |n| 8 / n);
    /// assert_eq!(shares.skip_panics().collect(capacity!(3)).await?, [8, 2]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "resume", alias = "onErrorContinue")]
    pub fn skip_panics(mut self) -> Self {
        self.calls.skips_panics = true;
        self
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
                calls.books.held -= 1;
                permit.emit(output, receipt);
            }
            calls.start_due(task);
            while let Progress::Full = self.input.pull(cx, out, Intake { calls, task })
                && calls.make_room(task)
            {}
            if !calls.results.has_next() || out.permit().is_none() {
                break;
            }
        }
        calls.rest(task, out.is_spent());

        let paused = if calls.results.has_next() {
            Progress::Full
        } else {
            Progress::Pending
        };
        self.input.conclude(calls.books.held > 0, paused)
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let window = self.calls.limit.window;
        let mut node = Node::of(&self.calls.books.stage)
            .after(self.input.describe(plan))
            .holding::<(C::Future, C::Output)>(window);
        if C::KEEPS_ITEM {
            node = node.holding::<P::Item>(window);
        }
        if self.calls.skips_panics {
            node = node.losing(Reason::Failed);
        }
        if self.calls.limit.limiter().is_some() {
            node = node.sharing_dependency();
        }
        if !self.calls.results.ordered {
            node = node.reordering();
        }
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.calls.books.stage.start(scope);
        self.calls.is_conflated = self.input.is_conflated();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.calls.books.stage
    }
}
