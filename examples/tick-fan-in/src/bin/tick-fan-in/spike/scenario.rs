//! The script of the incident: what happens, and when.

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;
use tick_fan_in::market::UnixNanos;
use tokio::time::{Instant, sleep_until};

pub const FEEDS: u32 = 40;
/// The busiest feed, which is also the one that bursts.
pub const WILD_FEED: u32 = 0;
pub const BURST_FACTOR: u32 = 8;
const WILD_FEED_FRAMES_PER_SECOND: u32 = 2_500;
const OTHER_FEED_FRAMES_PER_SECOND: u32 = 100;

/// What the book takes over a quote.
pub const USUAL_WORK: Duration = Duration::from_micros(50);
pub const SLOW_WORK: Duration = Duration::from_micros(250);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Calm,
    Spike,
    Recovery,
}

/// The clock of one run. Times are counted from its start.
#[derive(Clone, Copy)]
pub struct Scenario {
    pub length: Duration,
    start: Instant,
    epoch: UnixNanos,
}

impl Scenario {
    pub fn start(length: Duration) -> Self {
        Self {
            length,
            start: Instant::now(),
            epoch: UnixNanos::now(),
        }
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    pub async fn reach(&self, time: Duration) {
        if time > self.now() {
            sleep_until(self.start + time).await;
        }
    }

    /// `time` as a frame carries it.
    pub fn stamp(&self, time: Duration) -> UnixNanos {
        UnixNanos::new(self.epoch.get() + time.as_nanos() as u64).unwrap_or(self.epoch)
    }

    pub fn age_of(&self, stamp: UnixNanos) -> Duration {
        self.stamp(self.now()).saturating_duration_since(stamp)
    }

    pub fn spike(&self) -> Range<Duration> {
        self.length * 3 / 10..self.length * 7 / 10
    }

    pub fn phase(&self, time: Duration) -> Phase {
        match self.spike() {
            spike if time < spike.start => Phase::Calm,
            spike if time < spike.end => Phase::Spike,
            _ => Phase::Recovery,
        }
    }

    pub fn frames_per_second(&self, feed: u32, time: Duration) -> u32 {
        match (feed, self.phase(time)) {
            (WILD_FEED, Phase::Spike) => WILD_FEED_FRAMES_PER_SECOND * BURST_FACTOR,
            (WILD_FEED, _) => WILD_FEED_FRAMES_PER_SECOND,
            _ => OTHER_FEED_FRAMES_PER_SECOND,
        }
    }

    pub fn work(&self) -> Duration {
        match self.phase(self.now()) {
            Phase::Spike => SLOW_WORK,
            Phase::Calm | Phase::Recovery => USUAL_WORK,
        }
    }

    /// Hangs for as long as the spike lasts.
    pub async fn stall(&self) {
        if self.phase(self.now()) == Phase::Spike {
            self.reach(self.spike().end).await;
        }
    }
}
