//! The metrics of edges, and of the stages between them.

use std::fmt;

use dataflow_ops::{Discards, EdgeSnapshot, Reason, Snapshot};

use super::families::{Families, Labels};

pub(super) fn encode(families: &mut Families<'_>, snapshot: &Snapshot) -> fmt::Result {
    let edges = &snapshot.edges;
    families.gauge(
        "edge_queued_items",
        "Items that the edge holds.",
        each(edges, |edge| Some(edge.queued as f64)),
    )?;
    families.gauge(
        "edge_queued_bytes",
        "Their weight, if the edge is bounded in bytes.",
        each(edges, |edge| Some(edge.queued_bytes? as f64)),
    )?;
    families.gauge(
        "edge_capacity_items",
        "The edge's bound, over all of its lanes.",
        each(edges, |edge| Some(edge.capacity as f64)),
    )?;
    families.gauge(
        "edge_high_water_items",
        "The most that the edge has held.",
        each(edges, |edge| Some(edge.high_water as f64)),
    )?;
    families.counter(
        "edge_offered",
        "Items that reached the edge.",
        each(edges, |edge| Some(edge.offered)),
    )?;
    families.counter(
        "edge_delivered",
        "Items that the edge passed on.",
        each(edges, |edge| Some(edge.delivered)),
    )?;
    families.counter(
        "edge_discarded",
        "Items that the edge gave up.",
        (edges.iter()).flat_map(|edge| by_reason(("edge", &edge.name), edge.discarded)),
    )?;
    families.counter(
        "edge_blocked_seconds",
        "Time for which a producer waited for room, from samples.",
        each(edges, |edge| {
            Some(edge.timing.as_ref()?.blocked.as_secs_f64())
        }),
    )?;
    families.counter(
        "edge_starved_seconds",
        "Time for which the consumer waited for an item, from samples.",
        each(edges, |edge| {
            Some(edge.timing.as_ref()?.starved.as_secs_f64())
        }),
    )?;
    families.histogram(
        "edge_wait_seconds",
        "How long sampled items waited in the edge.",
        each(edges, |edge| Some(&edge.timing.as_ref()?.waits)),
    )?;
    families.gauge(
        "edge_oldest_wait_seconds",
        "The wait so far of the oldest sampled item in the edge.",
        each(edges, |edge| {
            Some(edge.timing.as_ref()?.oldest.as_secs_f64())
        }),
    )?;
    families.counter(
        "stage_discarded",
        "Items that the stages of this name gave up.",
        (snapshot.stages.iter()).flat_map(|s| by_reason(("stage", &s.name), s.discarded)),
    )
}

fn each<'a, V>(
    edges: &'a [EdgeSnapshot],
    value: impl Fn(&'a EdgeSnapshot) -> Option<V>,
) -> impl Iterator<Item = (Labels<'a, 1>, V)> {
    let series = move |edge: &'a EdgeSnapshot| Some(([("edge", &*edge.name)], value(edge)?));
    edges.iter().filter_map(series)
}

/// Zeros are included, so that the first loss shows as an increase.
pub(super) fn by_reason<'a>(
    place: (&'static str, &'a str),
    discarded: Discards,
) -> [(Labels<'a, 2>, u64); Reason::ALL.len()] {
    Reason::ALL.map(|reason| ([place, ("reason", reason.as_str())], discarded[reason]))
}
