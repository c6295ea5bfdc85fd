//! Stands in for a consumer that takes a set time over each quote.

use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A gap between two calls that is shorter than this is overhead, not idleness.
const OVERHEAD: Duration = Duration::from_micros(250);

/// A sleep overshoots by tens of microseconds, and the next quote takes as long again to arrive.
/// Counting from when the last call should have ended keeps the rate true without spinning.
#[derive(Default)]
pub struct Throttle {
    busy_until: Mutex<Option<Instant>>,
}

impl Throttle {
    /// Blocks, so that calls in a row take `time` each.
    pub fn spend(&self, time: Duration) {
        let (mut busy_until, now) = (self.busy_until.lock(), Instant::now());
        let start = busy_until.filter(|&last| now - last < OVERHEAD);
        let start = start.unwrap_or(now);
        sleep(time.saturating_sub(now - start));
        *busy_until = Some(start + time);
    }
}
