//! Blocking calls, on threads that come and go.

mod pool;

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;
use std::task::Context;

use futures::future::Either;
use pool::{Finished, Pool, Settings};

use crate::{
    Accept, Capacity, Demand, Input, Name, Node, NodeId, Plan, Progress, Publisher, Reason, Role,
    Scope, Stage,
};

type PoolOf<P, U, F> = Pool<<P as Publisher>::Item, U, <P as Publisher>::Receipt, F>;

/// A blocking call for each item, on a bounded number of threads.
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Bridge<P: Publisher, U, F> {
    input: Input<P>,
    /// Until it starts.
    settings: Option<Settings<P::Item, F>>,
    /// Once it has started.
    pool: Option<Arc<PoolOf<P, U, F>>>,
    unsent: Vec<(P::Item, P::Receipt)>,
    hand: VecDeque<Finished<U, P::Receipt>>,
    /// Items taken from upstream and not yet emitted.
    in_flight: usize,
    stage: Stage,
}

impl<P: Publisher, U, F> Bridge<P, U, F> {
    /// Runs `call` on at most `threads` threads, with at most `window` items taken from `input`
    /// and not yet emitted. Results keep the order of their items.
    pub fn new(
        input: P,
        name: impl Into<Name>,
        threads: Capacity,
        window: Capacity,
        call: F,
    ) -> Self {
        let stage = Stage::new(name);
        let settings = Settings {
            call,
            stage: stage.clone(),
            threads: threads.get(),
            window: window.get(),
            ordered: true,
            skips_panics: false,
            hook: None,
        };
        Self {
            input: Input::new(input),
            settings: Some(settings),
            pool: None,
            unsent: Vec::new(),
            hand: VecDeque::new(),
            in_flight: 0,
            stage,
        }
    }

    /// Emits each result as soon as it is ready, so that a slow call holds back no other.
    pub fn unordered(mut self) -> Self {
        self.settings().ordered = false;
        self
    }

    /// Counts an item whose call panics as failed, settles its receipt, and goes on.
    pub fn skip_panics(mut self) -> Self {
        self.settings().skips_panics = true;
        self
    }

    /// Gives `hook` each item that is cancelled before its call has begun.
    pub fn on_discard(mut self, hook: impl Fn(P::Item, Reason) + Send + Sync + 'static) -> Self {
        self.settings().hook = Some(Box::new(hook));
        self
    }

    fn settings(&mut self) -> &mut Settings<P::Item, F> {
        self.settings.as_mut().expect("the bridge has not started")
    }
}

impl<P, U, F> Publisher for Bridge<P, U, F>
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static>,
    U: Send + 'static,
    F: Fn(P::Item) -> U + Send + Sync + 'static,
{
    type Item = U;
    type Receipt = P::Receipt;

    fn poll_emit<S: Accept<U, P::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let pool = self.pool.as_ref().expect("the bridge has started");
        loop {
            while let Some(permit) = out.permit()
                && let Some(Ok((result, receipt))) = self.hand.pop_front_if(|next| next.is_ok())
            {
                self.in_flight -= 1;
                permit.emit(result, receipt);
            }
            if let Some(Err(panic)) = self.hand.front() {
                return Progress::Done(Err(panic.clone()));
            }
            let window = Window {
                size: pool.settings.window - self.in_flight,
                items: &mut self.unsent,
            };
            let _ = self.input.pull(cx, out, window);
            self.in_flight += self.unsent.len();
            let known = self.hand.len();
            let skipped = pool.exchange(&mut self.unsent, &mut self.hand, cx.waker());
            self.in_flight -= skipped;

            if let done @ Progress::Done(_) =
                self.input.conclude(self.in_flight > 0, Progress::Full)
            {
                return done;
            }
            match self.hand.len() {
                _ if skipped > 0 => {}
                0 => return Progress::Pending,
                _ if known == 0 => {}
                _ => return Progress::Full,
            }
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let input = self.input.describe(plan);
        let running = self.pool.as_ref().map(|pool| &pool.settings);
        let settings = self
            .settings
            .as_ref()
            .or(running)
            .expect("it has one or the other");
        let conflated = input.is_some_and(|input| plan.is_conflated(input));
        let (threads, window) = (settings.threads, settings.window_if(conflated));
        let mut node = Node::of(&self.stage).with_role(Role::Bridge { threads, window });
        node = node.after(input).holding::<Either<P::Item, U>>(window);
        // Items and results each cross between two buffers, which double.
        let entries = size_of::<(P::Item, P::Receipt)>() + size_of::<Finished<U, P::Receipt>>();
        node.bytes = 4 * window.max(2) as u64 * entries as u64;
        node.reorders = !settings.ordered;
        node.loses
            .extend(settings.skips_panics.then_some(Reason::Failed));
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.input.start(scope);
        self.stage.start_unlisted(scope);
        let mut settings = self.settings.take().expect("the bridge starts once");
        settings.stage = self.stage.clone();
        settings.window = settings.window_if(scope.is_conflated());
        let pool = self
            .pool
            .insert(Arc::new(Pool::new(settings, scope.signals())));
        scope.add_edge(pool.gauge(), false);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, U, F> Drop for Bridge<P, U, F> {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.cancel(take(&mut self.unsent), take(&mut self.hand));
        }
    }
}

struct Window<'a, T, R> {
    size: usize,
    items: &'a mut Vec<(T, R)>,
}

impl<T, R> Accept<T, R> for Window<'_, T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.size - self.items.len()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.items.push((item, receipt));
    }
}
