//! The metrics of hubs. What their subscribers get and miss is among those of the edges.

use std::fmt;

use dataflow_ops::HubSnapshot;

use super::families::Families;

pub(super) fn encode(families: &mut Families<'_>, hubs: &[HubSnapshot]) -> fmt::Result {
    let each = || hubs.iter().map(|hub| ([("hub", &*hub.name)], hub));
    let levels = |of: fn(&HubSnapshot) -> usize| each().map(move |(l, hub)| (l, of(hub) as f64));
    let counts = |of: fn(&HubSnapshot) -> u64| each().map(move |(l, hub)| (l, of(hub)));
    families.counter(
        "hub_published",
        "Items that the hub has stored.",
        counts(|hub| hub.published),
    )?;
    families.gauge(
        "hub_held_items",
        "The keys, or the recent items, that the hub has.",
        levels(|hub| hub.held),
    )?;
    families.gauge(
        "hub_capacity_items",
        "The bound on those.",
        levels(|hub| hub.capacity),
    )?;
    families.gauge(
        "hub_subscribers",
        "The hub's subscribers.",
        levels(|hub| hub.subscribers),
    )?;
    families.gauge(
        "hub_max_subscribers",
        "The bound on those.",
        levels(|hub| hub.max_subscribers),
    )?;
    families.counter(
        "hub_joined",
        "Subscribers that have joined.",
        counts(|hub| hub.joined),
    )?;
    families.counter(
        "hub_refused",
        "Subscribers that found the hub full.",
        counts(|hub| hub.refused),
    )?;
    families.counter(
        "hub_evicted",
        "Subscribers that the hub has evicted.",
        counts(|hub| hub.evicted),
    )
}
