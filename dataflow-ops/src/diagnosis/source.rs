//! The state of a group's backlog at its broker.

use std::mem::replace;
use std::time::Duration;

use dataflow_core::{Backlog, Name, PartitionSnapshot, SourceSnapshot};
use foldhash::HashMap;

use super::bottleneck::Map;
use super::course::{Course, FEW, Point};
use super::lever::Scaling;
use super::{Finding, Sample, State};

/// Lag is read and committed about once a second, so this many seconds of records are no backlog.
const ROUND_TRIP: f64 = 2.0;

/// A partition with this share of all the lag is where the load is.
const SKEWED: f64 = 0.8;

/// One source in each sample in which it has partitions, of which there are at least two.
pub(super) struct SourceSeries<'a> {
    readings: Vec<(Duration, &'a SourceSnapshot)>,
    newest: &'a SourceSnapshot,
}

impl<'a> SourceSeries<'a> {
    pub(super) fn of(name: &Name, series: &'a [Sample]) -> Option<Self> {
        let reading = |sample: &'a Sample| Some((sample.at, sample.snapshot.source(name)?));
        let readings = series.iter().filter_map(reading);
        let readings: Vec<_> = readings.filter(|r| !r.1.partitions.is_empty()).collect();
        let [_, .., (_, newest)] = readings[..] else {
            return None;
        };
        Some(Self { readings, newest })
    }

    pub(super) fn findings(&self, map: &Map) -> Vec<Finding> {
        let (name, points) = (&self.newest.name, self.points(|_| true));
        let finding = |(state, backlog): (State, Backlog)| {
            let is_ours = !matches!(
                state,
                State::StuckPartition { .. } | State::IdleConsumers { .. }
            );
            let bottleneck = is_ours.then(|| map.behind_source(name));
            let advice = map.advice(name, bottleneck.as_ref(), self.scaling());
            Finding {
                queue: name.clone(),
                levers: advice.levers(&state),
                state,
                backlog,
                bottleneck,
            }
        };
        let course = Course(&points);
        let flow = self
            .stuck_partitions()
            .or_else(|| match course.is_stalled() {
                true => Some((State::Stalled, course.backlog())),
                false => is_behind(&points).then(|| course.judge()),
            });
        let idle = self.idle_consumers().map(|idle| (idle, course.backlog()));
        flow.into_iter().chain(idle).map(finding).collect()
    }

    /// The course of the partitions that are `chosen`, taken together.
    fn points(&self, chosen: impl Fn(&str) -> bool) -> Vec<Point> {
        let (mut done, mut served) = (HashMap::default(), 0_u64);
        let mut point = |&(at, source): &(Duration, &'a SourceSnapshot)| {
            let mut depth = 0_u64;
            for partition in source.partitions.iter().filter(|p| chosen(&p.name)) {
                // One by one, since partitions come, go and are rewound.
                let before = done.insert(&partition.name, partition.done);
                let progress = before.map_or(0, |before| partition.done.saturating_sub(before));
                served = served.saturating_add(progress);
                depth = depth.saturating_add(partition.lag);
            }
            Point {
                at,
                depth,
                served,
                is_behind: false,
            }
        };
        let mut points: Vec<_> = self.readings.iter().map(&mut point).collect();
        let usual = FEW.max((ROUND_TRIP * Course(&points).drain_rate()) as u64);
        let mut before = 0;
        for (point, (_, source)) in points.iter_mut().zip(&self.readings) {
            // The lag may have been read before the last commit.
            let read = in_flight(source).max(replace(&mut before, in_flight(source)));
            point.is_behind = point.depth.saturating_sub(read) >= usual;
        }
        points
    }

    fn stuck_partitions(&self) -> Option<(State, Backlog)> {
        let lagging = |source: &'a SourceSnapshot| {
            let partitions = source.partitions.iter().filter(|p| p.lag >= FEW);
            partitions.map(|p| (p.name.as_str(), p.done))
        };
        let mut stuck: HashMap<_, _> = lagging(self.newest).collect();
        for (_, source) in &self.readings {
            let unmoved = lagging(source).filter(|(name, done)| stuck.get(name) == Some(done));
            stuck = unmoved.collect();
        }
        if stuck.is_empty() || stuck.len() == self.newest.partitions.len() {
            return None;
        }
        let ours = self.points(|name| stuck.contains_key(name));
        let others = self.points(|name| !stuck.contains_key(name));
        // If nothing moves and all of the lag has been read, a window or a batch has it.
        let is_left_out = is_behind(&ours) || Course(&others).drain_rate() > 0.0;
        let names = self.newest.partitions.iter().map(|p| p.name.clone());
        let partitions = names.filter(|name| stuck.contains_key(&**name)).collect();
        (Course(&ours).is_whole() && is_left_out && !is_behind(&others)).then(|| {
            (
                State::StuckPartition { partitions },
                Course(&ours).backlog(),
            )
        })
    }

    /// The most consumers that can have work. A broker with a pending list shares out single
    /// entries, and so has no such limit.
    fn places(&self) -> Option<usize> {
        let partitions = self.newest.partitions.len();
        self.newest.pending.is_none().then_some(partitions)
    }

    fn idle_consumers(&self) -> Option<State> {
        let (consumers, partitions) = (self.newest.consumers?, self.places()?);
        (consumers > partitions).then_some(State::IdleConsumers {
            consumers,
            partitions,
        })
    }

    fn scaling(&self) -> Scaling {
        let Some(partitions) = self.places() else {
            return Scaling::Consumers { up_to: None };
        };
        let lag = |partition: &PartitionSnapshot| partition.lag as f64;
        let total: f64 = self.newest.partitions.iter().map(lag).sum();
        let mut all = self.newest.partitions.iter();
        match all.find(|p| partitions > 1 && lag(p) > SKEWED * total) {
            Some(hot) => Scaling::Keys(hot.name.clone()),
            None if self.newest.consumers.unwrap_or(1) >= partitions => Scaling::Partitions,
            None => Scaling::Consumers {
                up_to: Some(partitions),
            },
        }
    }
}

fn is_behind(points: &[Point]) -> bool {
    points.last().is_some_and(|point| point.is_behind)
}

/// The part of the lag that the group has read, supposing that its members are alike.
fn in_flight(source: &SourceSnapshot) -> u64 {
    let members = source.consumers.unwrap_or(1).min(source.partitions.len());
    let unsettled = source.unsettled.saturating_mul(members.max(1)) as u64;
    source.pending.as_ref().map_or(unsettled, |all| all.count)
}
