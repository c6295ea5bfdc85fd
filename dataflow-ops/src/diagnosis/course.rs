//! The course of a backlog over time, which is judged alike for an edge and for a broker.

use std::time::Duration;

use dataflow_core::{Backlog, Eta};

use super::{State, WINDOW, covers, last};

/// Fewer items than this are no backlog, however slowly they are served.
pub(super) const FEW: u64 = 10;

/// Long enough to show that a backlog has turned.
const LATELY: Duration = Duration::from_secs(4);

/// A backlog is flat if it changes by less than this share of the drain rate.
const FLAT: f64 = 0.02;

/// Over as little as [`LATELY`], only a steeper slope can be trusted.
const FLAT_LATELY: f64 = 0.25;

/// So it is if its slope is within this many standard errors of zero: batches make a saw of it.
const NOISE: f64 = 4.0;

/// A queue at one moment.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) at: Duration,
    pub(super) depth: u64,
    /// Items that have been served, from any fixed start.
    pub(super) served: u64,
    /// Whether its consumer has more to do than it is doing.
    pub(super) is_behind: bool,
}

/// At least two points, oldest first.
#[derive(Clone, Copy)]
pub(super) struct Course<'a>(pub(super) &'a [Point]);

impl<'a> Course<'a> {
    fn newest(self) -> Point {
        self.0[self.0.len() - 1]
    }

    fn span(self) -> Duration {
        self.newest().at.saturating_sub(self.0[0].at)
    }

    pub(super) fn last(self, span: Duration) -> Self {
        Self(last(self.0, span, |point| point.at))
    }

    pub(super) fn is_whole(self) -> bool {
        covers(self.span(), WINDOW)
    }

    /// `items` over its span, each second.
    pub(super) fn rate(self, items: f64) -> f64 {
        match self.span() {
            Duration::ZERO => 0.0,
            span => items / span.as_secs_f64(),
        }
    }

    pub(super) fn drain_rate(self) -> f64 {
        self.rate(self.newest().served.saturating_sub(self.0[0].served) as f64)
    }

    /// The backlog now, with the rates between its two ends.
    pub(super) fn backlog(self) -> Backlog {
        self.growing_by(self.rate(self.newest().depth as f64 - self.0[0].depth as f64))
    }

    fn growing_by(self, growth: f64) -> Backlog {
        Backlog {
            items: self.newest().depth,
            arrival_rate: (self.drain_rate() + growth).max(0.0),
            drain_rate: self.drain_rate(),
        }
    }

    pub(super) fn is_stalled(self) -> bool {
        self.is_whole() && self.drain_rate() == 0.0 && self.0.iter().all(|point| point.is_behind)
    }

    /// The state of a queue whose backlog is large now.
    pub(super) fn judge(self) -> (State, Backlog) {
        let began = self.0.iter().rposition(|point| !point.is_behind);
        let behind = Self(&self.0[began.map_or(0, |before| before + 1)..]);
        if behind.0.len() < 2 {
            return (
                State::AbsorbingBurst,
                self.last(Duration::from_secs(1)).backlog(),
            );
        }
        let trend = behind
            .trend(FLAT)
            .or_else(|| behind.last(LATELY).trend(FLAT_LATELY));
        let backlog = trend.unwrap_or_else(|| behind.growing_by(0.0));
        let state = match backlog.surplus() {
            0.0 if behind.is_whole() => State::KeepingUp,
            ..0.0 if behind.is_whole() => State::FallingBehind,
            ..=0.0 => State::AbsorbingBurst,
            _ if behind.is_whole() || backlog.time_to_clear() > Eta::In(WINDOW) => {
                State::CatchingUp
            }
            _ => State::AbsorbingBurst,
        };
        (state, backlog)
    }

    /// The backlog with its least-squares slope, unless that is flat.
    fn trend(self, flat: f64) -> Option<Backlog> {
        let count = self.0.len() as f64;
        let mean = |of: fn(&Point) -> f64| self.0.iter().map(of).sum::<f64>() / count;
        let (time, depth) = (mean(|p| p.at.as_secs_f64()), mean(|p| p.depth as f64));
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            let centred = |p: &Point| term(p.at.as_secs_f64() - time, p.depth as f64 - depth);
            self.0.iter().map(centred).sum()
        };
        let spread = sum(&|x, _| x * x);
        let slope = sum(&|x, y| x * y) / spread;
        let variance = sum(&|x, y| (y - slope * x).powi(2)) / (count - 2.0).max(1.0);
        let least = (NOISE * (variance / spread).sqrt()).max(flat * self.drain_rate());
        (slope.abs() > least).then(|| self.growing_by(slope))
    }
}
