//! The lines of a graph's ledger, by name.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use smallvec::SmallVec;
use tokio::time::Instant;

use crate::ack::SourceLine;
use crate::hub::Census;
use crate::ledger::{Gauge, Tally};
use crate::sync::Mutex;
use crate::{EdgeSnapshot, Name, Snapshot, StageSnapshot, Timing};

/// The most edges of one name that are sampled, so that streams made at run time cost no more.
const MOST_SAMPLED: usize = 16;

#[derive(Default)]
pub(crate) struct Registry {
    sources: Mutex<IndexMap<Name, Arc<SourceLine>>>,
    edges: Mutex<IndexMap<Name, Line>>,
    stages: Mutex<IndexMap<Name, Arc<Tally>>>,
    hubs: Mutex<Vec<Arc<dyn Census>>>,
}

/// The edges of one name. There are several where streams are restarted or made at run time.
#[derive(Default)]
struct Line {
    edges: Vec<Arc<dyn Gauge>>,
    /// The sum of those that have gone.
    retired: Option<EdgeSnapshot>,
    timing: Timing,
    is_timed: bool,
}

impl Line {
    fn add(&mut self, edge: Arc<dyn Gauge>) {
        // Only when the list would grow, so that adding one costs the same however many there are.
        if self.edges.len() == self.edges.capacity() {
            for gone in self
                .edges
                .extract_if(.., |edge| Arc::strong_count(edge) == 1)
            {
                self.retired = self
                    .retired
                    .take()
                    .into_iter()
                    .chain([gone.read()])
                    .reduce(sum);
            }
            self.edges.reserve(self.edges.len());
        }
        self.edges.push(edge);
    }

    fn sample(&mut self, now: Instant, interval: Duration) {
        let newest = self.edges.iter().rev().filter(is_live).take(MOST_SAMPLED);
        let glances = newest.filter_map(|edge| edge.sample(now, &mut self.timing.waits));
        let glances: SmallVec<[_; MOST_SAMPLED]> = glances.collect();
        self.is_timed |= !glances.is_empty();
        self.timing.add(interval, &glances);
    }

    fn read(&self) -> Option<EdgeSnapshot> {
        let live = self.edges.iter().filter(is_live).count();
        let readings = self.edges.iter().map(|edge| edge.read());
        let mut line = self
            .retired
            .clone()
            .into_iter()
            .chain(readings)
            .reduce(sum)?;
        line.capacity *= live.max(1);
        line.timing = self.is_timed.then(|| self.timing.clone());
        Some(line)
    }
}

fn is_live(edge: &&Arc<dyn Gauge>) -> bool {
    Arc::strong_count(edge) > 1
}

fn sum(mut line: EdgeSnapshot, edge: EdgeSnapshot) -> EdgeSnapshot {
    line.capacity = line.capacity.max(edge.capacity);
    line.high_water = line.high_water.max(edge.high_water);
    line.offered += edge.offered;
    line.delivered += edge.delivered;
    line.queued += edge.queued;
    line.queued_bytes = line
        .queued_bytes
        .into_iter()
        .chain(edge.queued_bytes)
        .reduce(|a, b| a + b);
    line.blocked += edge.blocked;
    line.starved |= edge.starved;
    for (reason, items) in edge.discarded.iter() {
        line.discarded.add(reason, items);
    }
    line
}

impl Registry {
    pub(crate) fn add_edge(&self, edge: Arc<dyn Gauge>) {
        let name = edge.read().name;
        self.edges.lock().entry(name).or_default().add(edge);
    }

    pub(crate) fn add_hub(&self, hub: Arc<dyn Census>) {
        self.hubs.lock().push(hub);
    }

    pub(crate) fn tally(&self, name: &Name) -> Arc<Tally> {
        self.stages.lock().entry(name.clone()).or_default().clone()
    }

    pub(crate) fn source(&self, name: &Name) -> Arc<SourceLine> {
        let new = || Arc::new(SourceLine::new(name.clone()));
        let mut sources = self.sources.lock();
        sources.entry(name.clone()).or_insert_with(new).clone()
    }

    /// Looks at every edge, and takes what it finds to have held for the last `interval`.
    pub(crate) fn sample(&self, now: Instant, interval: Duration) {
        for line in self.edges.lock().values_mut() {
            line.sample(now, interval);
        }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let stage = |(name, tally): (&Name, &Arc<Tally>)| StageSnapshot {
            name: name.clone(),
            discarded: tally.read(),
        };
        let sources = self.sources.lock().values().map(|s| s.read()).collect();
        let edges = self.edges.lock().values().filter_map(Line::read).collect();
        let stages = self.stages.lock().iter().map(stage).collect();
        let hubs = self.hubs.lock().iter().map(|hub| hub.census()).collect();
        Snapshot {
            sources,
            edges,
            stages,
            hubs,
        }
    }
}
