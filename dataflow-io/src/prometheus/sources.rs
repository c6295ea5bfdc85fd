//! The metrics of brokers' sources, and of their partitions.

use std::fmt;

use dataflow_ops::{LossCause, PartitionSnapshot, SourceSnapshot};

use super::families::{Families, Labels};

pub(super) fn encode(families: &mut Families<'_>, sources: &[SourceSnapshot]) -> fmt::Result {
    families.counter(
        "source_read",
        "Records taken from the broker.",
        each(sources, |source| Some(source.read)),
    )?;
    families.counter(
        "source_settled",
        "Records that the pipeline is done with.",
        each(sources, |source| Some(source.settled)),
    )?;
    families.counter(
        "source_abandoned",
        "Records left unsettled, which the broker delivers again.",
        each(sources, |source| Some(source.abandoned)),
    )?;
    families.counter(
        "source_bypassed",
        "Records that the group passed without the pipeline settling them.",
        sources.iter().flat_map(|source| {
            source.bypassed().map(|(why, records)| {
                let reason = LossCause::Bypassed(why).as_str();
                ([("source", &*source.name), ("reason", reason)], records)
            })
        }),
    )?;
    families.gauge(
        "source_unsettled_records",
        "Records that have been read and not settled.",
        each(sources, |source| Some(source.unsettled as f64)),
    )?;
    families.gauge(
        "source_max_unsettled_records",
        "The bound on those, at which the source stops reading.",
        each(sources, |source| Some(source.max_unsettled as f64)),
    )?;
    families.gauge(
        "source_consumers",
        "The members of the group.",
        each(sources, |source| Some(source.consumers? as f64)),
    )?;
    families.gauge(
        "source_pending_entries",
        "Entries that the whole group has read and not acknowledged.",
        each(sources, |source| {
            Some(source.pending.as_ref()?.count as f64)
        }),
    )?;
    families.gauge(
        "source_oldest_pending_seconds",
        "The age of the oldest of those, or zero.",
        each(sources, |source| {
            let oldest = source.pending.as_ref()?.oldest;
            Some(oldest.unwrap_or_default().as_secs_f64())
        }),
    )?;
    families.gauge(
        "partition_lag_records",
        "Records that the group has yet to finish with.",
        partitions(sources, |partition| partition.lag),
    )?;
    families.gauge(
        "partition_done_records",
        "The group's position, which a rewind lowers.",
        partitions(sources, |partition| partition.done),
    )?;
    families.gauge(
        "partition_assigned",
        "Whether this process reads the partition.",
        partitions(sources, |partition| partition.is_assigned.into()),
    )
}

fn each<V>(
    sources: &[SourceSnapshot],
    value: impl Fn(&SourceSnapshot) -> Option<V>,
) -> impl Iterator<Item = (Labels<'_, 1>, V)> {
    (sources.iter()).filter_map(move |source| Some(([("source", &*source.name)], value(source)?)))
}

fn partitions(
    sources: &[SourceSnapshot],
    value: fn(&PartitionSnapshot) -> u64,
) -> impl Iterator<Item = (Labels<'_, 2>, f64)> {
    sources.iter().flat_map(move |source| {
        source.partitions.iter().map(move |partition| {
            let labels = [("source", &*source.name), ("partition", &*partition.name)];
            (labels, value(partition) as f64)
        })
    })
}
