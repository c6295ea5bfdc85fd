//! What a plan is refused for, and what it is warned of.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Serialize;

use super::{Node, Plan, Role};
use crate::{Error, ErrorKind, Name, Outcome};

/// What the user has stated about a graph.
#[derive(Debug, Default)]
pub(crate) struct Budgets {
    pub(crate) memory: Option<u64>,
    pub(crate) latency: Option<Duration>,
    pub(crate) service_rates: Vec<(Name, f64)>,
    pub(crate) heap_per_item: Vec<(Name, u64)>,
    pub(crate) shared_dependencies: Vec<Name>,
}

/// Something in a plan that is allowed, but is rarely what was meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// Values that conflation has made fresh wait in a queue, and go stale again.
    QueueBehindConflation {
        /// The queue.
        queue: Name,
        /// The conflating edge upstream of it.
        conflation: Name,
    },
    /// An older value of a key can overtake a newer one, and be the last to arrive.
    ReorderingBehindConflation {
        /// The stage that may reorder.
        stage: Name,
        /// The conflating edge upstream of it.
        conflation: Name,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::QueueBehindConflation { queue, conflation } => {
                write!(
                    f,
                    "`{queue}` queues what `{conflation}` has conflated, so values go stale in it"
                )
            }
            Self::ReorderingBehindConflation { stage, conflation } => {
                write!(
                    f,
                    "`{stage}` reorders what `{conflation}` has conflated, so a stale value can arrive last"
                )
            }
        }
    }
}

pub(super) fn refuse(name: &str, cause: String) -> Outcome {
    Err(Error::new(name, ErrorKind::Refused, cause))
}

/// The largest of `parts` that together are at least `excess`, as "`name` (amount), ...".
fn culprits<'a, T: Copy + Ord>(
    parts: impl Iterator<Item = (&'a Name, T)>,
    mut covers_excess: impl FnMut(T) -> bool,
    show: impl Fn(T) -> String,
) -> String {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_by_key(|&(_, amount)| Reverse(amount));
    let enough = parts.iter().position(|&(_, amount)| covers_excess(amount));
    parts.truncate(enough.map_or(usize::MAX, |last| last + 1));
    let named = parts
        .iter()
        .map(|&(name, amount)| format!("`{name}` ({})", show(amount)));
    named.collect::<Vec<_>>().join(", ")
}

impl Plan {
    /// What brings stale values back after conflation.
    pub fn warnings(&self) -> Vec<Warning> {
        let conflates = |node: &Node| {
            matches!(
                node.role,
                Role::Edge {
                    conflates: true,
                    ..
                }
            )
        };
        let mut warnings = Vec::new();
        for (node, conflation) in self.nodes.iter().zip(self.nearest_upstream(conflates)) {
            let Some(conflation) = conflation.map(|edge| edge.name.clone()) else {
                continue;
            };
            let name = node.name.clone();
            let warning = match node.role {
                Role::Edge {
                    conflates: false, ..
                } => Warning::QueueBehindConflation {
                    queue: name,
                    conflation,
                },
                _ if node.delays => Warning::QueueBehindConflation {
                    queue: name,
                    conflation,
                },
                _ if node.reorders => Warning::ReorderingBehindConflation {
                    stage: name,
                    conflation,
                },
                _ => continue,
            };
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        warnings
    }

    /// Writes the stated rates and payloads into the nodes that they name.
    pub(crate) fn assume(&mut self, budgets: &Budgets) {
        for node in &mut self.nodes {
            node.service_rate = stated(&budgets.service_rates, node);
            node.shares_dependency |= budgets.shared_dependencies.contains(&node.name);
            if let Some(heap) = stated(&budgets.heap_per_item, node) {
                node.bytes = node
                    .bytes
                    .saturating_add(heap.saturating_mul(node.holds as u64));
                node.unknown_heap = false;
            }
        }
    }

    pub(crate) fn check(&self, budgets: &Budgets) -> Outcome {
        self.check_names(budgets)?;
        self.check_lossless()?;
        self.check_gathering()?;
        budgets
            .memory
            .map_or(Ok(()), |budget| self.check_memory(budget))?;
        budgets
            .latency
            .map_or(Ok(()), |budget| self.check_latency(budget))
    }

    fn check_names(&self, budgets: &Budgets) -> Outcome {
        let mut names = HashSet::new();
        let mut edges = self.nodes.iter().filter(|node| node.role.has_ledger());
        if let Some(edge) = edges.find(|edge| !names.insert(&edge.name)) {
            return refuse(
                &edge.name,
                "two edges or bridges have this name: give each its own".into(),
            );
        }
        let mut names = HashSet::new();
        let mut sources = self.nodes.iter().filter(|n| n.max_unsettled.is_some());
        if let Some(source) = sources.find(|source| !names.insert(&source.name)) {
            let cause = "two acknowledged sources have this name: give each its own";
            return refuse(&source.name, cause.into());
        }
        let mut rates = budgets.service_rates.iter();
        if let Some((name, rate)) = rates.find(|(_, rate)| !(rate.is_finite() && *rate > 0.0)) {
            return refuse(
                name,
                format!("a service rate must be above zero, not {rate}"),
            );
        }
        let rated = budgets.service_rates.iter().map(|(name, _)| name);
        let sized = budgets.heap_per_item.iter().map(|(name, _)| name);
        let mut stated = rated.chain(sized).chain(&budgets.shared_dependencies);
        match stated.find(|name| self.node(name).is_none()) {
            Some(name) => refuse(
                name,
                "the graph has no stage, edge or sink of this name".into(),
            ),
            None => Ok(()),
        }
    }

    pub(crate) fn check_lossless(&self) -> Outcome {
        let lossy = self.nearest_upstream(|node| !node.loses.is_empty() || node.has_inner_streams);
        for (sink, lossy) in self.nodes.iter().zip(lossy) {
            if let (Role::Sink { lossless: true }, Some(lossy)) = (sink.role, lossy) {
                let risk = match lossy.loses.first() {
                    Some(why) => format!("can discard its items ({why})"),
                    None => "runs streams made at run time, which cannot be checked".into(),
                };
                let cause = format!("it is lossless, but `{}` {risk}", lossy.name);
                return refuse(&sink.name, cause);
            }
        }
        Ok(())
    }

    fn check_memory(&self, budget: u64) -> Outcome {
        if self.bytes() > budget {
            let mut excess = self.bytes() - budget;
            let covers = |bytes| {
                excess = excess.saturating_sub(bytes);
                excess == 0
            };
            let parts = self.nodes.iter().map(|node| (&node.name, node.bytes));
            let largest = culprits(parts, covers, |bytes| ByteSize(bytes).to_string());
            let (most, budget) = (ByteSize(self.bytes()), ByteSize(budget));
            let cause =
                format!("it can take {most}, over its memory budget of {budget}: shrink {largest}");
            return refuse("graph", cause);
        }
        match self.nodes.iter().find(|node| node.unknown_heap) {
            None => Ok(()),
            Some(node) => refuse(
                &node.name,
                "a memory budget needs to know the heap memory of what it holds: bound it in bytes \
                 with `weighed`, or state it with `with_heap_per_item`"
                    .into(),
            ),
        }
    }

    fn check_latency(&self, budget: Duration) -> Outcome {
        for path in self.paths() {
            if let Some((name, _)) = path.waits.iter().find(|(_, wait)| wait.is_none()) {
                let cause = "a latency budget needs to know how fast it is emptied: state the rate \
                             of its consumer, and of each throttle on the way, with `with_service_rate`";
                return refuse(name, cause.into());
            }
            let Some(delay) = path.delay().filter(|&delay| delay > budget) else {
                continue;
            };
            let mut excess = delay - budget;
            let covers = |wait| {
                excess = excess.saturating_sub(wait);
                excess.is_zero()
            };
            let parts = path
                .waits
                .iter()
                .filter_map(|(name, wait)| Some((name, (*wait)?)));
            let longest = culprits(parts, covers, |wait| format!("{wait:.1?}"));
            let cause = format!(
                "an item can queue for {delay:.1?} on its way there, over the latency budget of \
                 {budget:?}: shrink {longest}"
            );
            return refuse(&path.sink, cause);
        }
        Ok(())
    }
}

fn stated<T: Copy>(values: &[(Name, T)], node: &Node) -> Option<T> {
    values
        .iter()
        .rfind(|(name, _)| *name == node.name)
        .map(|&(_, value)| value)
}
