//! A plan with its repetition folded, so that forty like feeds show as one.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::{Node, Plan, Role};
use crate::policy::Overflow;

/// Nodes that are alike, are fed alike and feed the same nodes.
pub(super) struct Group<'a> {
    pub(super) node: &'a Node,
    pub(super) count: usize,
    /// Positions in the outline.
    pub(super) inputs: BTreeSet<usize>,
}

impl Group<'_> {
    pub(super) fn title(&self) -> String {
        match self.count {
            1 => self.node.name.to_string(),
            count => format!("{} x{count}", self.node.name),
        }
    }
}

impl Node {
    /// Its bound and its policy, in words.
    pub fn bound(&self) -> Option<String> {
        let bound = match self.role {
            Role::Edge {
                capacity: 1,
                policy: Overflow::DropOldest,
                conflates: true,
                ..
            } => "newest".into(),
            Role::Edge {
                capacity,
                policy,
                conflates: true,
                ..
            } => format!("newest of {capacity} keys, {policy}"),
            Role::Edge {
                capacity,
                policy,
                max_bytes,
                ..
            } => {
                let lanes = self.inputs.len().max(1);
                let each = if lanes > 1 {
                    format!("{lanes} x ")
                } else {
                    String::new()
                };
                let bytes = max_bytes
                    .map(|bytes| format!(" or {}", bytesize::ByteSize(bytes / lanes as u64)));
                format!(
                    "{each}{}{}, {policy}",
                    capacity / lanes,
                    bytes.unwrap_or_default()
                )
            }
            Role::Bridge { threads, window } => format!("window {window}, threads {threads}"),
            Role::Sink { lossless: true } => "lossless".into(),
            _ if self.holds > 0 => format!("holds {}", self.holds),
            _ => return None,
        };
        Some(bound)
    }
}

/// Gives equal keys equal numbers, counting from zero.
fn number<K: Hash + Eq>(numbers: &mut HashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

impl Plan {
    /// A number for each node, which two nodes share if they have the same `likeness`, are fed
    /// alike and feed the same nodes. It is what folds forty like feeds into one.
    pub fn fold_by<'a, K: Hash + Eq>(&'a self, likeness: impl Fn(&'a Node) -> K) -> Vec<usize> {
        let (mut shapes, mut shape_of) = (HashMap::new(), Vec::new());
        for node in &self.nodes {
            let inputs: Vec<usize> = node.inputs.iter().map(|input| shape_of[input.0]).collect();
            shape_of.push(number(&mut shapes, (likeness(node), inputs)));
        }
        let (mut places, mut place_of) = (HashMap::new(), vec![0; self.nodes.len()]);
        for (id, consumers) in self
            .ids()
            .zip(self.consumers())
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let feeds: BTreeSet<_> = consumers
                .iter()
                .map(|consumer| place_of[consumer.0])
                .collect();
            place_of[id.0] = number(&mut places, (shape_of[id.0], feeds));
        }
        place_of
    }

    /// The groups, each after those that feed it.
    pub(super) fn outline(&self) -> Vec<Group<'_>> {
        let place_of = self.fold_by(|n| (&n.name, n.role, n.holds, n.bytes, &n.loses));
        let (mut positions, mut groups) = (HashMap::new(), Vec::new());
        for (node, &place) in self.nodes.iter().zip(&place_of) {
            let position = number(&mut positions, place);
            if position == groups.len() {
                let inputs = BTreeSet::new();
                groups.push(Group {
                    node,
                    count: 0,
                    inputs,
                });
            }
            groups[position].count += 1;
            groups[position].inputs.extend(
                node.inputs
                    .iter()
                    .map(|input| positions[&place_of[input.0]]),
            );
        }
        groups
    }
}
