use std::time::Duration;

use serde::{Serialize, Serializer};

/// Where an edge's time has gone, from samples taken while its graph was
/// [observed](crate::Monitor::observe). Durations serialise as seconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// For how long it has been sampled.
    #[serde(serialize_with = "seconds")]
    pub observed: Duration,
    /// For how much of that a producer was waiting for room.
    #[serde(serialize_with = "seconds")]
    pub blocked: Duration,
    /// For how much of it the consumer was waiting for an item.
    #[serde(serialize_with = "seconds")]
    pub starved: Duration,
    /// How long the sampled items waited.
    pub waits: Waits,
    /// The wait so far of the oldest sampled item that is still there. It shows a stall, during
    /// which no wait comes to an end.
    #[serde(serialize_with = "seconds")]
    pub oldest: Duration,
}

/// What one look at an edge found.
pub(crate) struct Glance {
    /// Shares of the time since the last look.
    pub(crate) blocked: f64,
    pub(crate) starved: f64,
    pub(crate) oldest: Duration,
}

impl Timing {
    /// The share of the time since an `earlier` reading that went into `part`, such as
    /// `|timing| timing.blocked`. `None` if there has been no sample since.
    pub fn share_since(&self, earlier: &Self, part: impl Fn(&Self) -> Duration) -> Option<f64> {
        let observed = self.observed.saturating_sub(earlier.observed);
        let part = part(self).saturating_sub(part(earlier));
        (!observed.is_zero()).then(|| part.div_duration_f64(observed))
    }

    /// Takes `glances` at the edges of one name to stand for the last `interval`.
    pub(crate) fn add(&mut self, interval: Duration, glances: &[Glance]) {
        let share = |of: fn(&Glance) -> f64| {
            let parts = glances.iter().map(|glance| interval.mul_f64(of(glance)));
            parts.sum::<Duration>() / glances.len().max(1) as u32
        };
        self.observed += interval;
        self.blocked += share(|glance| glance.blocked);
        self.starved += share(|glance| glance.starved);
        let ages = glances.iter().map(|glance| glance.oldest);
        self.oldest = ages.max().unwrap_or_default();
    }
}

/// A histogram of waits, about one for each 10 ms in which items arrived.
///
/// A wait runs from an item's arrival until the edge has passed on or evicted as many items as it
/// then held, itself included. With one lane that is the item's own wait. On a conflating edge it
/// is how long a key stays pending, and on a bridge how long a call waits for a thread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Waits {
    counts: [u64; Self::BOUNDS.len() + 1],
    #[serde(serialize_with = "seconds")]
    sum: Duration,
}

impl Waits {
    /// The upper bounds of its buckets. One more bucket has the longer waits.
    pub const BOUNDS: [Duration; 14] = [
        Duration::from_micros(10),
        Duration::from_micros(30),
        Duration::from_micros(100),
        Duration::from_micros(300),
        Duration::from_millis(1),
        Duration::from_millis(3),
        Duration::from_millis(10),
        Duration::from_millis(30),
        Duration::from_millis(100),
        Duration::from_millis(300),
        Duration::from_secs(1),
        Duration::from_secs(3),
        Duration::from_secs(10),
        Duration::from_secs(30),
    ];

    /// The waits in each bucket, and last those above every bound.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// How many waits it has.
    pub fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Their total length.
    pub fn sum(&self) -> Duration {
        self.sum
    }

    /// The mean of the waits that have ended since an `earlier` reading, if any has.
    pub fn mean_since(&self, earlier: &Self) -> Option<Duration> {
        let waits = self.count().saturating_sub(earlier.count());
        (waits > 0).then(|| self.sum.saturating_sub(earlier.sum).div_f64(waits as f64))
    }

    pub(super) fn add(&mut self, wait: Duration) {
        self.counts[Self::BOUNDS.partition_point(|&bound| bound < wait)] += 1;
        self.sum += wait;
    }
}

fn seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}
