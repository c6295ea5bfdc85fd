//! Following a backlog downstream, to the stages that cause it.

use std::collections::BTreeSet;
use std::fmt;

use dataflow_core::{Name, Node, NodeId, Plan, Role};
use foldhash::HashMap;
use serde::Serialize;

use super::edge::EdgeSeries;
use super::lever::{Advice, Scaling};

/// The stages that set the pace.
///
/// Stages between two edges are fused into one loop, and are not timed one by one. To tell them
/// apart, put an edge between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bottleneck {
    /// Their names, upstream first. None if they are made at run time.
    pub stages: Vec<Name>,
    /// Their places in the plan.
    pub nodes: Vec<NodeId>,
    /// The queue that they take their items from.
    pub behind: Name,
    /// The one of them whose pace more consumers would only share: a throttle, a stage with a
    /// [`Limiter`](crate::resilience::Limiter), or one that is
    /// [stated](crate::Graph::with_shared_dependency) to be so.
    pub shared: Option<Name>,
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stages.is_empty() {
            true => write!(f, "the consumer of `{}`", self.behind),
            false => write!(f, "`{}`", self.stages.join("` → `")),
        }
    }
}

/// A plan, with what is known of its edges now.
pub(super) struct Map<'a> {
    plan: &'a Plan,
    consumers: Vec<Vec<NodeId>>,
    queues: HashMap<&'a Name, NodeId>,
    edges: HashMap<&'a Name, &'a EdgeSeries<'a>>,
}

impl<'a> Map<'a> {
    pub(super) fn new(plan: &'a Plan, edges: &'a [EdgeSeries<'a>]) -> Self {
        let is_queue =
            |&id: &NodeId| plan[id].role.has_ledger() || plan[id].max_unsettled.is_some();
        let queues = plan.ids().filter(is_queue);
        Self {
            plan,
            consumers: plan.consumers(),
            queues: queues.map(|id| (&plan[id].name, id)).collect(),
            edges: edges.iter().map(|edge| (edge.name(), edge)).collect(),
        }
    }

    /// The first stages behind an edge that no full queue holds back.
    pub(super) fn behind_edge(&self, name: &Name) -> Bottleneck {
        let Some(&(mut queue)) = self.queues.get(name) else {
            return self.bottleneck(name, Vec::new());
        };
        loop {
            let edge = self.edge(queue);
            if edge.is_some_and(|bridge| bridge.is_bridge() && bridge.is_starving()) {
                return self.bottleneck(&self.plan[queue].name, vec![queue]);
            }
            let task = self.downstream(queue, |node| !node.role.has_ledger());
            let blocks = |&id: &NodeId| self.edge(id).is_some_and(EdgeSeries::is_blocking);
            match task.iter().copied().find(blocks) {
                Some(next) => queue = next,
                None => return self.task(queue, task),
            }
        }
    }

    /// A source stops at its bound on unsettled records, so a queue can hold it back without being
    /// full.
    pub(super) fn behind_source(&self, name: &Name) -> Bottleneck {
        let waits = |node: &Node| match node.role {
            Role::Edge { policy, .. } => policy.waits(),
            _ => true,
        };
        let reached = self.queues.get(name).map(|&id| self.downstream(id, waits));
        let holds_back = |&id: &NodeId| {
            waits(&self.plan[id]) && self.edge(id).is_some_and(EdgeSeries::is_saturated)
        };
        let last = reached.into_iter().flatten().rfind(holds_back);
        self.behind_edge(last.map_or(name, |id| &self.plan[id].name))
    }

    pub(super) fn advice(
        &self,
        queue: &Name,
        bottleneck: Option<&Bottleneck>,
        scaling: Scaling,
    ) -> Advice {
        // Loss has to go in front of the slow stage, and so would reach every sink behind that.
        let slow = bottleneck.and_then(|bottleneck| bottleneck.nodes.first());
        let is_lossless = slow.or(self.queues.get(queue)).is_some_and(|&from| {
            let mut reached = self.downstream(from, |_| true).into_iter().chain([from]);
            reached.any(|id| self.plan[id].role == Role::Sink { lossless: true })
        });
        let shared = bottleneck.and_then(|bottleneck| bottleneck.shared.clone());
        Advice {
            is_lossless,
            scaling: shared.map_or(scaling, Scaling::Dependency),
        }
    }

    fn edge(&self, id: NodeId) -> Option<&EdgeSeries<'a>> {
        let node = &self.plan[id];
        let edge = self.edges.get(&node.name).copied();
        edge.filter(|_| node.role.has_ledger())
    }

    /// What `from` feeds, in the plan's order, going on through the nodes that `pass`.
    fn downstream(&self, from: NodeId, passes: impl Fn(&Node) -> bool) -> Vec<NodeId> {
        let (mut reached, mut open) = (BTreeSet::new(), vec![from]);
        while let Some(id) = open.pop() {
            for &next in &self.consumers[id.index()] {
                if reached.insert(next) && passes(&self.plan[next]) {
                    open.push(next);
                }
            }
        }
        reached.into_iter().collect()
    }

    /// The stages among `reached`. A source that feeds an edge directly is itself the slow one.
    fn task(&self, queue: NodeId, mut reached: Vec<NodeId>) -> Bottleneck {
        reached.retain(|&id| !self.plan[id].role.has_ledger());
        if reached.is_empty() && !self.plan[queue].role.has_ledger() {
            reached.push(queue);
        }
        self.bottleneck(&self.plan[queue].name, reached)
    }

    fn bottleneck(&self, behind: &Name, nodes: Vec<NodeId>) -> Bottleneck {
        let stages = || nodes.iter().map(|&id| &self.plan[id]);
        let shared = stages().find(|node| node.paces || node.shares_dependency);
        Bottleneck {
            stages: stages().map(|node| node.name.clone()).collect(),
            shared: shared.map(|node| node.name.clone()),
            behind: behind.clone(),
            nodes,
        }
    }
}
