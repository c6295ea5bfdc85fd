use std::future::pending;
use std::hash::Hash;
use std::mem::replace;
use std::task::{Context, Poll};

use dataflow_core::{
    Accept, Capacity, Demand, Error, ErrorKind, Node, NodeId, Outcome, Plan, Progress, Publisher,
    Reason, Scope, SendError, Stage,
};
use foldhash::HashMap;
use tokio_util::sync::ReusableBoxFuture;

use super::group::{Group, Queue};
use crate::combine::inbox::Inbox;
use crate::concurrent::{Inners, Streams};

/// Why [`group_by`](super::RouteExt::group_by) ended its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GroupError {
    /// A new key arrived while this many groups were open.
    #[error("a new key arrived with all {0} groups open: raise the bound, or let groups finish")]
    TooManyGroups(Capacity),
    /// A group's pipeline completed without taking any item, although there was demand, so
    /// its key could never be served.
    #[error("a group's pipeline completed without taking an item")]
    TookNothing,
}

type Sent<P> = Result<(), SendError<(<P as Publisher>::Item, <P as Publisher>::Receipt)>>;
type GroupOf<P> = Group<<P as Publisher>::Item, <P as Publisher>::Receipt>;
type Keyed<K, P> = (K, Queue<<P as Publisher>::Item, <P as Publisher>::Receipt>);

/// See [`group_by`](super::RouteExt::group_by).
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct GroupBy<P: Publisher, K, Q, F, B> {
    inbox: Inbox<P>,
    /// An item on its way into a queue, while `is_sending`.
    send: ReusableBoxFuture<'static, Sent<P>>,
    is_sending: bool,
    /// The place of each open group, among the `queues`.
    places: HashMap<K, usize>,
    vacant: Vec<usize>,
    queues: Vec<Option<Keyed<K, P>>>,
    /// Each with the place of its group.
    pipelines: Streams<Q, usize>,
    /// What finished pipelines left queued. Each gets another once there is demand.
    unserved: Vec<(usize, GroupOf<P>)>,
    is_closed: bool,
    groups: Capacity,
    capacity: Capacity,
    key: F,
    build: B,
    stage: Stage,
    scope: Scope,
}

/// Why no more items can be routed for now.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    NoItem,
    FullQueue,
    NoPlace,
}

impl<P, K, Q, F, B> GroupBy<P, K, Q, F, B>
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static>,
    K: Hash + Eq + Clone,
    Q: Publisher,
    F: FnMut(&P::Item) -> K,
    B: FnMut(&K, Group<P::Item, P::Receipt>) -> Q,
{
    pub(super) fn new(input: P, groups: Capacity, capacity: Capacity, key: F, build: B) -> Self {
        Self {
            inbox: Inbox::new(input),
            send: ReusableBoxFuture::new(pending()),
            is_sending: false,
            places: HashMap::default(),
            vacant: Vec::new(),
            queues: Vec::new(),
            pipelines: Streams::default(),
            unserved: Vec::new(),
            is_closed: false,
            groups,
            capacity,
            key,
            build,
            stage: Stage::new("group_by"),
            scope: Scope::default(),
        }
    }

    /// Moves the items of the inbox into the queues of their keys.
    fn route(&mut self, cx: &mut Context<'_>) -> Obstacle {
        loop {
            if self.is_sending {
                let Poll::Ready(sent) = self.send.poll(cx) else {
                    return Obstacle::FullQueue;
                };
                self.is_sending = false;
                if let Err(SendError::Closed(entry)) = sent {
                    // Its group has finished, so it opens the next one.
                    self.inbox.put_back(entry);
                }
            }
            let Some(item) = self.inbox.peek() else {
                return Obstacle::NoItem;
            };
            let key = self.stage.guard(|| (self.key)(item));
            let place = match self.places.get(&key) {
                Some(&place) => place,
                None if self.places.len() == self.groups.get() => return Obstacle::NoPlace,
                None => self.open(key),
            };
            let (_, queue) = self.queues[place].as_ref().expect("a group has a queue");
            let inlet = queue.inlet();
            let (item, receipt) = self.inbox.pop().expect("it has just been seen");
            self.is_sending = true;
            self.send
                .set(async move { inlet.send_with_receipt(item, receipt).await });
        }
    }

    fn open(&mut self, key: K) -> usize {
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.queues.push(None);
            self.queues.len() - 1
        });
        let (queue, group) = Queue::open(self.capacity, &self.stage, &self.scope);
        self.places.insert(key.clone(), place);
        self.queues[place] = Some((key, queue));
        self.launch(place, group);
        place
    }

    fn launch(&mut self, place: usize, group: GroupOf<P>) {
        let (key, _) = self.queues[place].as_ref().expect("a group has a queue");
        let mut pipeline = self.stage.guard(|| (self.build)(key, group));
        self.scope.start_afresh(&mut pipeline);
        self.pipelines.insert(pipeline, place);
    }

    fn retire(&mut self, place: usize, has_demand: bool) -> Outcome {
        let (key, queue) = self.queues[place].as_mut().expect("a group has a queue");
        match queue.remainder() {
            // Without demand it had no chance: a deadline of its own may have passed meanwhile.
            Some(rest) if rest.is_untouched && has_demand => {
                return Err(self.stage.error(GroupError::TookNothing));
            }
            Some(rest) => self.unserved.push((place, rest.group)),
            None => {
                self.places.remove(key);
                self.queues[place] = None;
                self.vacant.push(place);
            }
        }
        Ok(())
    }

    /// Gives the groups a round, and says whether any of them finished.
    fn serve<S: Accept<Q::Item, Q::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Result<bool, Error> {
        while out.room() > 0
            && let Some((place, group)) = self.unserved.pop()
        {
            self.launch(place, group);
        }
        let mut any_finished = false;
        self.pipelines.begin_round();
        while let Some((place, outcome)) = self.pipelines.serve(cx, out, |receipt, _| receipt) {
            // Once the input's error has been passed to the groups, it is the one that stands.
            if !self.is_closed || self.inbox.failure().is_none() {
                outcome?;
            }
            any_finished = true;
            self.retire(place, out.room() > 0)?;
        }
        Ok(any_finished)
    }

    /// Routes and serves until nothing moves, and says what stopped the routing.
    fn flow<S: Accept<Q::Item, Q::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Result<Obstacle, Error> {
        loop {
            let is_clear = !self.is_sending || self.route(cx) == Obstacle::NoItem;
            let had_items = self.inbox.fill_if(is_clear, cx, out);
            let obstacle = self.route(cx);
            self.close_if_ended();
            let any_finished = self.serve(cx, out)?;
            let may_move = any_finished || (had_items && obstacle == Obstacle::NoItem);
            if !may_move {
                return Ok(obstacle);
            }
        }
    }

    /// Passes the input's end on to the groups, once its last item is in a queue.
    fn close_if_ended(&mut self) {
        if let Some(outcome) = self.inbox.outcome()
            && !self.is_sending
            && !replace(&mut self.is_closed, true)
        {
            for (_, queue) in self.queues.iter_mut().flatten() {
                queue.close(outcome);
            }
        }
    }

    fn outcome(&self, obstacle: Obstacle) -> Option<Outcome> {
        if self.is_closed && self.places.is_empty() {
            return self.inbox.outcome().cloned();
        }
        self.inbox.report_failure();
        // Waiting for an idle group to finish could be a hang: its next item is behind this one.
        let is_stuck = obstacle == Obstacle::NoPlace
            && self.unserved.is_empty()
            && self.pipelines.are_at_rest();
        is_stuck.then(|| {
            let cause = GroupError::TooManyGroups(self.groups);
            Err(Error::new(self.stage.name(), ErrorKind::Overflow, cause))
        })
    }
}

impl<P, K, Q, F, B> Publisher for GroupBy<P, K, Q, F, B>
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static>,
    K: Hash + Eq + Clone,
    Q: Publisher,
    F: FnMut(&P::Item) -> K,
    B: FnMut(&K, Group<P::Item, P::Receipt>) -> Q,
{
    type Item = Q::Item;
    type Receipt = Q::Receipt;

    fn poll_emit<S: Accept<Q::Item, Q::Receipt>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let outcome = match self.flow(cx, out) {
            Ok(obstacle) => self.outcome(obstacle),
            Err(error) => Some(Err(error)),
        };
        if let Some(outcome) = outcome {
            return Progress::Done(outcome);
        }
        self.pipelines.listen(cx.waker(), out.is_spent());
        out.paused()
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let node = self.inbox.describe(plan, Node::of(&self.stage));
        let queued = self.groups.get().saturating_mul(self.capacity.get());
        let node = node.holding::<P::Item>(queued.saturating_add(1));
        plan.add(node.reordering().with_inner_streams())
    }

    fn start(&mut self, scope: &mut Scope) {
        self.inbox.start(scope);
        if self.inbox.is_conflated() {
            self.capacity = Capacity::ONE;
        }
        self.stage.start(scope);
        self.scope = scope.for_inner_streams();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<P: Publisher, K, Q, F, B> Drop for GroupBy<P, K, Q, F, B> {
    fn drop(&mut self) {
        let unrouted = self.inbox.held() + u64::from(self.is_sending);
        self.stage.count(Reason::Cancelled, unrouted);
    }
}
