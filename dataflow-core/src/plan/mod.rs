//! A graph's shape and its worst case, known before it runs.

mod check;
mod delay;
mod gathering;
mod mermaid;
mod node;
mod outline;
mod table;

use std::collections::HashMap;

pub(crate) use check::Budgets;
pub use check::Warning;
pub use delay::Path;
pub use gathering::Gathers;
pub use node::{Node, NodeId, Role};
use serde::Serialize;

use crate::prefix::Prefix;

/// Every stage and edge of a graph, with the most that each can hold.
///
/// It displays as a table. Two plans are equal if they describe the same graph.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    nodes: Vec<Node>,
    /// Upstreams that feed several edges, by address, so that each is described once.
    #[serde(skip)]
    shared: HashMap<usize, Vec<NodeId>>,
    #[serde(skip)]
    pub(crate) prefix: Prefix,
    /// Edges that are fed by its tasks, but are not in it.
    #[serde(skip)]
    pub(crate) outside_edges: usize,
}

impl Plan {
    /// Adds `node`, whose inputs are in the plan already.
    pub fn add(&mut self, mut node: Node) -> NodeId {
        self.prefix.apply(&mut node.name);
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// Describes an upstream for the first of its `edges`, and recalls it for the others.
    pub(crate) fn once(
        &mut self,
        address: usize,
        edges: usize,
        describe: impl FnOnce(&mut Self) -> Vec<NodeId>,
    ) -> Vec<NodeId> {
        if !self.shared.contains_key(&address) {
            let nodes = describe(self);
            self.shared.insert(address, nodes);
            self.outside_edges += edges;
        }
        self.outside_edges = self.outside_edges.saturating_sub(1);
        self.shared[&address].clone()
    }

    /// Every node, each after its inputs.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The first node called `name`.
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// The most items that the graph can hold, besides the one that each task is working on.
    pub fn holds(&self) -> usize {
        self.nodes
            .iter()
            .map(|node| node.holds)
            .fold(0, usize::saturating_add)
    }

    /// The most bytes that its items and its edges' buffers can take. It leaves out the heap
    /// memory of the items in each node with [`unknown_heap`](Node::unknown_heap).
    pub fn bytes(&self) -> u64 {
        self.nodes
            .iter()
            .map(|node| node.bytes)
            .fold(0, u64::saturating_add)
    }

    /// Whether `node` is a conflating edge, or is fed by one within the same task.
    pub fn is_conflated(&self, node: NodeId) -> bool {
        match self[node].role {
            Role::Edge { conflates, .. } => conflates,
            _ => self[node]
                .inputs
                .iter()
                .any(|&input| self.is_conflated(input)),
        }
    }

    /// Whether some task feeds more than one edge, without which no ring of waits can form.
    pub(crate) fn forks(&self) -> bool {
        self.consumers().iter().any(|consumers| consumers.len() > 1)
    }

    /// The id of every node, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// For each node, the nodes that it feeds.
    pub fn consumers(&self) -> Vec<Vec<NodeId>> {
        let mut consumers = vec![Vec::new(); self.nodes.len()];
        for id in self.ids() {
            for input in &self[id].inputs {
                consumers[input.0].push(id);
            }
        }
        consumers
    }

    /// For each node, the nearest one upstream of it that is `wanted`.
    fn nearest_upstream(&self, wanted: impl Fn(&Node) -> bool) -> Vec<Option<&Node>> {
        let mut nearest: Vec<Option<&Node>> = Vec::new();
        for node in &self.nodes {
            let through = |&input: &NodeId| {
                Some(&self[input])
                    .filter(|n| wanted(n))
                    .or(nearest[input.0])
            };
            nearest.push(node.inputs.iter().find_map(through));
        }
        nearest
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        self.nodes == other.nodes
    }
}

impl std::ops::Index<NodeId> for Plan {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
