//! A plan as the page draws it: a card for each queue, and one for each run of fused stages.

use std::collections::{BTreeSet, HashMap};

use dataflow_ops::{Node, NodeId, Plan, Role};
use serde::Serialize;

use super::frame::Kind;

/// So many branches of one shape share a card, whatever they are called.
const CROWD: usize = 5;

#[derive(Serialize)]
pub(super) struct Picture<'a> {
    cards: Vec<Card<'a>>,
}

#[derive(Serialize)]
struct Card<'a> {
    /// Where the frames have its figures, if it is a queue.
    kind: Option<Kind>,
    bound: Option<String>,
    /// One for each fused stage, or one for the queue.
    rows: Vec<Row<'a>>,
    /// Positions among the cards.
    inputs: BTreeSet<usize>,
}

/// Nodes that are drawn as one.
#[derive(Default, Serialize)]
struct Row<'a> {
    nodes: Vec<NodeId>,
    /// The name of each.
    names: Vec<&'a str>,
}

impl<'a> Picture<'a> {
    pub(super) fn of(plan: &'a Plan) -> Self {
        let consumers = plan.consumers();
        let mut cards: Vec<Card> = Vec::new();
        // The card and the row: of each group, and of each node.
        let (mut places, mut place_of) = (HashMap::new(), Vec::<(usize, usize)>::new());
        for (id, group) in plan.ids().zip(groups(plan)) {
            let node = &plan[id];
            let (card, row) = *places.entry(group).or_insert_with(|| {
                let card = match node.inputs[..] {
                    [input]
                        if is_fused(&plan[input], node) && consumers[input.index()].len() == 1 =>
                    {
                        place_of[input.index()].0
                    }
                    _ => {
                        cards.push(Card::new(node));
                        cards.len() - 1
                    }
                };
                cards[card].rows.push(Row::default());
                (card, cards[card].rows.len() - 1)
            });
            place_of.push((card, row));
            let inputs = node.inputs.iter().map(|input| place_of[input.index()].0);
            cards[card]
                .inputs
                .extend(inputs.filter(|&from| from != card));
            cards[card].rows[row].nodes.push(id);
            cards[card].rows[row].names.push(&node.name);
        }
        Self { cards }
    }
}

impl Card<'_> {
    fn new(node: &Node) -> Self {
        Self {
            kind: kind(node),
            bound: node.bound(),
            rows: Vec::new(),
            inputs: BTreeSet::new(),
        }
    }
}

/// For each node, a key that it shares with those that are drawn as one with it.
fn groups(plan: &Plan) -> Vec<(bool, usize)> {
    let by_shape = plan.fold_by(|node| (node.role, kind(node)));
    let by_name = plan.fold_by(|node| (node.role, kind(node), &node.name));
    let mut sizes = vec![0; by_shape.len()];
    by_shape.iter().for_each(|&shape| sizes[shape] += 1);
    let group = |(&shape, name): (&usize, usize)| match sizes[shape] {
        CROWD.. => (true, shape),
        _ => (false, name),
    };
    by_shape.iter().zip(by_name).map(group).collect()
}

fn kind(node: &Node) -> Option<Kind> {
    match node.role {
        Role::Edge { .. } | Role::Bridge { .. } => Some(Kind::Edge),
        _ => node.max_unsettled.map(|_| Kind::Source),
    }
}

fn is_fused(first: &Node, second: &Node) -> bool {
    kind(first).is_none() && kind(second).is_none()
}
