//! One second of history.

use std::collections::HashMap;
use std::time::Duration;

use dataflow_ops::diagnosis::Sample;
use dataflow_ops::{EdgeSnapshot, Reason, Snapshot, SourceSnapshot, Timing};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Frame<'a> {
    /// Milliseconds since 1970.
    time: u64,
    queues: Vec<Queue<'a>>,
}

/// Rates are in items a second, and times in seconds.
#[derive(Default, Serialize)]
pub(super) struct Queue<'a> {
    kind: Kind,
    name: &'a str,
    depth: u64,
    capacity: Option<usize>,
    high_water: Option<usize>,
    offered: f32,
    delivered: f32,
    conflated: f32,
    lost: f32,
    /// Since the graph started.
    lost_in_all: u64,
    wait: Option<f32>,
    /// Shares of the time.
    blocked: Option<f32>,
    starved: Option<f32>,
}

/// Names are unique only within a kind.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Source,
    #[default]
    Edge,
}

impl<'a> Frame<'a> {
    pub(super) fn between([before, after]: &'a [Sample; 2], time: u64) -> Self {
        let span = Span(after.at - before.at);
        let (before, after): (&Snapshot, _) = (&before.snapshot, &after.snapshot);
        let sources = after.sources.iter();
        let sources = sources.map(|now| span.source(before.source(&now.name).unwrap_or(now), now));
        let earlier: HashMap<_, _> = before.edges.iter().map(|e| (&e.name, e)).collect();
        let edges = after.edges.iter();
        let edges = edges.map(|now| span.edge(earlier.get(&now.name).unwrap_or(&now), now));
        let queues = sources.chain(edges).collect();
        Self { time, queues }
    }
}

#[derive(Clone, Copy)]
struct Span(Duration);

impl Span {
    fn rate<T>(self, [before, after]: [&T; 2], count: impl Fn(&T) -> u64) -> f32 {
        count(after).saturating_sub(count(before)) as f32 / self.0.as_secs_f32()
    }

    fn edge<'a>(self, before: &EdgeSnapshot, edge: &'a EdgeSnapshot) -> Queue<'a> {
        let (pair, timings) = (
            [before, edge],
            before.timing.as_ref().zip(edge.timing.as_ref()),
        );
        let share = |part: fn(&Timing) -> Duration| {
            timings.and_then(|(before, now)| Some(now.share_since(before, part)? as f32))
        };
        // While no wait ends, the one that goes on is all that there is to show.
        let wait = timings.and_then(|(before, now)| {
            let going_on = Some(now.oldest).filter(|oldest| !oldest.is_zero());
            now.waits.mean_since(&before.waits).or(going_on)
        });
        Queue {
            kind: Kind::Edge,
            name: &edge.name,
            depth: edge.queued as u64,
            capacity: Some(edge.capacity),
            high_water: Some(edge.high_water),
            offered: self.rate(pair, |edge| edge.offered),
            delivered: self.rate(pair, |edge| edge.delivered),
            conflated: self.rate(pair, |edge| edge.discarded[Reason::Superseded]),
            lost: self.rate(pair, |edge| edge.discarded.lost()),
            lost_in_all: edge.discarded.lost(),
            wait: wait.map(|wait| wait.as_secs_f32()),
            blocked: share(|timing| timing.blocked),
            starved: share(|timing| timing.starved),
        }
    }

    /// The rates are the whole group's, as its lag is.
    fn source<'a>(self, before: &SourceSnapshot, source: &'a SourceSnapshot) -> Queue<'a> {
        let lost = |source: &SourceSnapshot| source.bypassed().iter().map(|count| count.1).sum();
        let backlogs = || source.partitions.iter().filter_map(|p| p.backlog);
        let lags = source.partitions.iter().map(|partition| partition.lag);
        let depth = lags.fold(0, u64::saturating_add);
        let delivered = backlogs().map(|b| b.drain_rate as f32).sum();
        Queue {
            kind: Kind::Source,
            name: &source.name,
            depth,
            offered: backlogs().map(|b| b.arrival_rate as f32).sum(),
            delivered,
            lost: self.rate([before, source], lost),
            lost_in_all: lost(source),
            wait: (delivered > 0.0).then(|| depth as f32 / delivered),
            ..Queue::default()
        }
    }
}
