//! How long an item can queue on its way to a sink.

use std::time::Duration;

use serde::Serialize;

use super::{Node, Plan, Role};
use crate::Name;

/// Forks multiply paths, so only so many of the slowest are followed beyond each node.
const MOST_PATHS: usize = 64;

/// One way through a graph, and the longest that an item can queue along it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Path {
    /// Each node on the way that holds items, with the longest wait in it. That is unknown if no
    /// service rate is stated for the node or for anything that it waits on, or none for a
    /// throttle that it waits on.
    pub waits: Vec<(Name, Option<Duration>)>,
    /// Where it ends.
    pub sink: Name,
}

impl Path {
    /// The sum of its waits, if all are known.
    pub fn delay(&self) -> Option<Duration> {
        let add = |sum: Duration, (_, wait): &(_, Option<_>)| Some(sum.saturating_add((*wait)?));
        self.waits.iter().try_fold(Duration::ZERO, add)
    }
}

impl Plan {
    /// The paths to each sink, slowest first, and at most 64 to a sink.
    ///
    /// A full node takes its capacity over its service rate to empty. The times of stages
    /// that share a task add up. A node is served no faster than
    /// anything downstream that can make it wait, counting one item out for each item in, and the
    /// inputs of a fan-in share its rate equally. Time that an operator chooses to wait, for a
    /// batch to fill or a timer to fire, is not queueing and is not counted.
    pub fn paths(&self) -> Vec<Path> {
        let times = self.service_times();
        let mut upto: Vec<Vec<Path>> = Vec::new();
        for (node, time) in self.nodes.iter().zip(times) {
            let mut paths: Vec<Path> = Vec::new();
            for path in node.inputs.iter().flat_map(|input| &upto[input.0]) {
                if !paths.iter().any(|known| known.waits == path.waits) {
                    paths.push(path.clone());
                }
            }
            if paths.is_empty() {
                let (waits, sink) = Default::default();
                paths.push(Path { waits, sink });
            }
            paths.sort_by_key(|path| std::cmp::Reverse(path.delay().unwrap_or(Duration::MAX)));
            paths.truncate(MOST_PATHS);
            let seconds = time.map(|time| queue_length(node) as f64 * time);
            let wait = seconds.map(|s| Duration::try_from_secs_f64(s).unwrap_or(Duration::MAX));
            for path in &mut paths {
                path.waits
                    .extend((node.holds > 0).then(|| (node.name.clone(), wait)));
                path.sink = node.name.clone();
            }
            upto.push(paths);
        }
        let ends = self.nodes.iter().zip(upto);
        let sinks = ends.filter(|(node, _)| matches!(node.role, Role::Sink { .. }));
        sinks.flat_map(|(_, paths)| paths).collect()
    }

    /// For each node, the most seconds that it may take to pass one item on.
    fn service_times(&self) -> Vec<Option<f64>> {
        // Seconds for each item: of the work in a node's own task, which adds up, and of the
        // slowest thing that runs beside that task and can hold it back.
        let mut times = vec![(0.0_f64, 0.0_f64); self.nodes.len()];
        for id in self.ids().rev() {
            let (node, (fused, beside)) = (&self[id], &mut times[id.0]);
            let unstated = if node.paces { f64::INFINITY } else { 0.0 };
            let own = node.service_rate.map_or(unstated, f64::recip);
            if node.role.has_ledger() || node.paces {
                *beside = beside.max(own);
            } else {
                *fused += own;
            }
            let (fused, beside) = match node.role {
                Role::Edge { policy, .. } if policy.waits() => (0.0, fused.max(*beside)),
                Role::Edge { .. } => continue,
                _ => (*fused, *beside),
            };
            let sharers = node.inputs.len() as f64;
            for input in &node.inputs {
                let time = &mut times[input.0];
                *time = (time.0.max(fused * sharers), time.1.max(beside * sharers));
            }
        }
        let time =
            |(fused, beside): (f64, f64)| Some(fused.max(beside)).filter(|time| time.is_normal());
        times.into_iter().map(time).collect()
    }
}

/// Items that can be ahead of one that has just arrived. Staging counts only where it can wait.
fn queue_length(node: &Node) -> usize {
    match node.role {
        Role::Edge {
            capacity, policy, ..
        } if !policy.waits() => capacity,
        _ => node.holds,
    }
}
