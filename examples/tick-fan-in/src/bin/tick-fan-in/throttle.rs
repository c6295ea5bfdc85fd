//! Stands in for a consumer that takes a set time over each quote.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// A gap between two calls that is shorter than this is overhead, not idleness.
const OVERHEAD: Duration = Duration::from_micros(250);

/// A sleep overshoots by tens of microseconds. Counting from when the last one should have ended
/// keeps the rate true without spinning.
#[derive(Default)]
pub struct Throttle {
    busy_until: Option<Instant>,
}

impl Throttle {
    /// Blocks, so that calls in a row take `time` each.
    pub fn spend(&mut self, time: Duration) {
        let now = Instant::now();
        let start = self.busy_until.filter(|&last| now - last < OVERHEAD);
        let start = start.unwrap_or(now);
        sleep(time.saturating_sub(now - start));
        self.busy_until = Some(start + time);
    }
}
