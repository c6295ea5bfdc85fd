//! Plays a recording at its own pace.

use std::str::FromStr;
use std::time::{Duration, Instant};

use tick_fan_in::market::{Stamp, UnixNanos};

/// How many times faster than it was recorded. Finite, and above zero.
#[derive(Clone, Copy)]
pub struct Speed(f64);

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<f64>() {
            Ok(speed) if speed.is_finite() && speed > 0.0 => Ok(Self(speed)),
            _ => Err("it must be a number above zero, such as 10 or 0.5"),
        }
    }
}

/// Times one pass over one feed from its first tick, so that lateness does not add up.
pub struct Pacing {
    speed: Speed,
    first: Option<(UnixNanos, Instant)>,
}

impl Pacing {
    pub fn new(speed: Speed) -> Self {
        Self { speed, first: None }
    }

    /// How long until the tick with this stamp is due. `None` if it is, or has no time.
    pub fn wait_for(&mut self, stamp: Stamp) -> Option<Duration> {
        let time = stamp.receive_time.or(stamp.venue_time)?;
        let (first, started) = *self.first.get_or_insert_with(|| (time, Instant::now()));
        let due = time.saturating_duration_since(first).as_secs_f64() / self.speed.0;
        let due = Duration::try_from_secs_f64(due).unwrap_or(Duration::MAX);
        due.checked_sub(started.elapsed())
    }
}
