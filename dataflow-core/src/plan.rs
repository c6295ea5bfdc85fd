//! A graph's shape and bounds, known before it runs.

use std::collections::HashMap;

use serde::Serialize;

use crate::policy::Overflow;
use crate::{Name, Stage};

/// Every stage and edge of a graph, with the most items that each can hold.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    nodes: Vec<Node>,
    /// Upstreams that feed several edges, by address, so that each is described once.
    #[serde(skip)]
    shared: HashMap<usize, Vec<NodeId>>,
}

/// A node's position in [`Plan::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct NodeId(usize);

/// A stage or an edge in a [`Plan`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub name: Name,
    /// What it is.
    pub role: Role,
    /// The nodes that feed it. A source has none.
    pub inputs: Vec<NodeId>,
    /// The most items that it can hold, staging included.
    pub holds: usize,
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A source, or an operator fused with its neighbours.
    Stage,
    /// A place where threads meet, with a line in the ledger.
    Edge {
        /// Its bound, over all of its lanes.
        capacity: usize,
        /// What it does when it is full.
        policy: Overflow,
        /// Whether it keeps only the latest value of each key.
        conflates: bool,
    },
    /// The end of a path.
    Sink,
}

impl Plan {
    /// Adds a source or an operator that holds at most `holds` items between polls.
    pub fn stage(
        &mut self,
        stage: &Stage,
        inputs: impl IntoIterator<Item = NodeId>,
        holds: usize,
    ) -> NodeId {
        self.add(stage, Role::Stage, inputs, holds)
    }

    pub(crate) fn add(
        &mut self,
        stage: &Stage,
        role: Role,
        inputs: impl IntoIterator<Item = NodeId>,
        holds: usize,
    ) -> NodeId {
        self.nodes.push(Node {
            name: stage.name().clone(),
            role,
            inputs: inputs.into_iter().collect(),
            holds,
        });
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
