//! The state of an edge or a bridge.

use std::time::Duration;

use dataflow_core::{Backlog, EdgeSnapshot, Eta, Name, Plan, Reason, Role, Timing};
use foldhash::HashMap;

use super::bottleneck::Map;
use super::course::{Course, FEW, Point};
use super::lever::Scaling;
use super::{Finding, Sample, State, last};

/// What is true now is judged over this long.
const NOW: Duration = Duration::from_secs(1);

/// A consumer that waits for less than this share of its time is saturated.
const HARDLY: f64 = 0.1;
const MOSTLY: f64 = 0.5;

/// A backlog is large from this share of the capacity, or from a wait of [`LONG`].
const LARGE: f64 = 0.1;
const LONG: Duration = Duration::from_secs(1);

type Reading<'a> = (Duration, &'a EdgeSnapshot);

/// One edge in each sample that has it, of which there are at least two.
pub(super) struct EdgeSeries<'a> {
    readings: Vec<Reading<'a>>,
    /// Unknown for the edges of streams that are made at run time.
    role: Option<Role>,
    is_hub: bool,
}

impl<'a> EdgeSeries<'a> {
    /// Every edge in the last of `series`, upstream first.
    pub(super) fn all(plan: &Plan, series: &'a [Sample]) -> Vec<Self> {
        let queues = plan.nodes().iter().filter(|node| node.role.has_ledger());
        let roles: HashMap<_, _> = queues.map(|node| (&node.name, node.role)).collect();
        let mut readings: HashMap<&Name, Vec<Reading>> = HashMap::default();
        for sample in series {
            for edge in &sample.snapshot.edges {
                let known = readings.entry(&edge.name).or_default();
                known.push((sample.at, edge));
            }
        }
        let newest = &series[series.len() - 1].snapshot;
        let of = |edge: &EdgeSnapshot| {
            let readings = readings.remove(&edge.name).filter(|all| all.len() > 1)?;
            let role = roles.get(&edge.name).copied();
            let is_hub = newest.hub(&edge.name).is_some();
            Some(Self {
                readings,
                role,
                is_hub,
            })
        };
        newest.edges.iter().filter_map(of).collect()
    }

    pub(super) fn name(&self) -> &'a Name {
        &self.now()[1].name
    }

    pub(super) fn is_bridge(&self) -> bool {
        matches!(self.role, Some(Role::Bridge { .. }))
    }

    /// Whether it holds back the task that feeds it.
    pub(super) fn is_blocking(&self) -> bool {
        blocked(self.now()) >= MOSTLY && (self.is_bridge() || !self.is_starving())
    }

    /// Whether the task behind it mostly waits for it.
    pub(super) fn is_starving(&self) -> bool {
        starved(self.now()) >= MOSTLY
    }

    /// Whether it has items, and its consumer no time to spare.
    pub(super) fn is_saturated(&self) -> bool {
        !self.is_bridge() && is_saturated(self.now())
    }

    pub(super) fn finding(&self, map: &Map) -> Option<Finding> {
        let (state, backlog) = self.judge()?;
        let bottleneck = (!self.is_hub).then(|| map.behind_edge(self.name()));
        let scaling = Scaling::Consumers { up_to: None };
        let advice = map.advice(self.name(), bottleneck.as_ref(), scaling);
        Some(Finding {
            queue: self.name().clone(),
            levers: advice.levers(&state),
            state,
            backlog,
            bottleneck,
        })
    }

    /// The two ends of [`NOW`].
    fn now(&self) -> [&'a EdgeSnapshot; 2] {
        ends(last(&self.readings, NOW, |reading| reading.0))
    }

    fn judge(&self) -> Option<(State, Backlog)> {
        let points = self.points();
        let (course, now @ [before, edge]) = (Course(&points), self.now());
        let lately = course.last(NOW);
        let mut backlog = lately.backlog();
        backlog.arrival_rate += lately.rate(overflowed(now) as f64);
        if self.is_hub {
            return (overflowed(ends(&self.readings)) > 0)
                .then_some((State::SlowSubscribers, backlog));
        }
        let conflates = edge.discarded[Reason::Superseded] > before.discarded[Reason::Superseded];
        let wait = backlog.wait_of_new_arrival();
        let is_large = edge.queued as u64 >= FEW && wait > Eta::In(LONG)
            || edge.queued as f64 >= (LARGE * edge.capacity as f64).max(FEW as f64);

        let state = if course.is_stalled() {
            State::Stalled
        } else if self.is_saturated() && overflowed(now) > 0 {
            State::FallingBehind
        } else if self.overflows_in_bursts() {
            State::Overflowing
        } else if self.is_blocking() {
            State::Backpressuring
        } else if self.is_bridge() {
            return None;
        } else if self.is_saturated() && conflates {
            State::Conflating
        } else if is_large && points[points.len() - 1].is_behind {
            return Some(course.judge());
        } else if is_large || self.has_peaked() {
            State::AbsorbingBurst
        } else {
            return None;
        };
        Some((state, backlog))
    }

    fn points(&self) -> Vec<Point> {
        let earlier = self.readings[..1].iter().chain(&self.readings);
        let point = |(&(_, before), &(at, edge)): (&Reading, &Reading)| Point {
            at,
            depth: edge.queued as u64,
            served: edge.delivered,
            is_behind: edge.queued > 0 && (self.is_bridge() || is_saturated([before, edge])),
        };
        earlier.zip(&self.readings).map(point).collect()
    }

    /// Whether most of what it has discarded went at times when its consumer also waited.
    fn overflows_in_bursts(&self) -> bool {
        let with_time_to_spare = self.readings.windows(2).map(ends);
        let with_time_to_spare = with_time_to_spare.filter(|&pair| starved(pair) >= HARDLY);
        2 * with_time_to_spare.map(overflowed).sum::<u64>() > overflowed(ends(&self.readings))
    }

    /// Whether a burst has half filled it between two samples.
    fn has_peaked(&self) -> bool {
        let [first, edge] = ends(&self.readings);
        edge.high_water > first.high_water
            && edge.high_water as u64 >= FEW
            && 2 * edge.high_water >= edge.capacity
    }
}

fn ends<'a>(readings: &[Reading<'a>]) -> [&'a EdgeSnapshot; 2] {
    [readings[0].1, readings[readings.len() - 1].1]
}

/// Items that it had no room for.
fn overflowed([before, after]: [&EdgeSnapshot; 2]) -> u64 {
    let reasons = [Reason::Overflow, Reason::Rejected, Reason::Shed];
    let since = |reason| after.discarded[reason].saturating_sub(before.discarded[reason]);
    reasons.into_iter().map(since).sum()
}

fn is_saturated(pair: [&EdgeSnapshot; 2]) -> bool {
    starved(pair) < HARDLY && (pair[1].queued > 0 || overflowed(pair) > 0)
}

fn blocked(pair: [&EdgeSnapshot; 2]) -> f64 {
    share(pair, |timing| timing.blocked).unwrap_or((pair[1].blocked > 0).into())
}

fn starved(pair: [&EdgeSnapshot; 2]) -> f64 {
    share(pair, |timing| timing.starved).unwrap_or(pair[1].starved.into())
}

fn share([before, after]: [&EdgeSnapshot; 2], part: fn(&Timing) -> Duration) -> Option<f64> {
    after
        .timing
        .as_ref()?
        .share_since(before.timing.as_ref()?, part)
}
