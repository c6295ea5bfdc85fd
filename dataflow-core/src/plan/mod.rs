//! A graph's shape and bounds, known before it runs.

mod node;

use std::collections::HashMap;

pub use node::{Node, NodeId, Role};
use serde::Serialize;

use crate::prefix::Prefix;

/// Every stage and edge of a graph, with the most that each can hold.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    nodes: Vec<Node>,
    /// Upstreams that feed several edges, by address, so that each is described once.
    #[serde(skip)]
    shared: HashMap<usize, Vec<NodeId>>,
    #[serde(skip)]
    pub(crate) prefix: Prefix,
}

impl Plan {
    /// Adds `node`, whose inputs are in the plan already.
    pub fn add(&mut self, mut node: Node) -> NodeId {
        self.prefix.apply(&mut node.name);
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    pub(crate) fn once(
        &mut self,
        address: usize,
        describe: impl FnOnce(&mut Self) -> Vec<NodeId>,
    ) -> Vec<NodeId> {
        if !self.shared.contains_key(&address) {
            let nodes = describe(self);
            self.shared.insert(address, nodes);
        }
        self.shared[&address].clone()
    }

    /// Every node, each after its inputs.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The most items that the graph can hold, besides the one that each task is working on.
    pub fn holds(&self) -> usize {
        self.nodes.iter().map(|node| node.holds).sum()
    }
}

impl std::ops::Index<NodeId> for Plan {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}
