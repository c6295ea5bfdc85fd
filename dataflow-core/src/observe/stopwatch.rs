//! Times a consumer's waits for items, for a few of them after each sample.
//!
//! One look would not do. The sampler wakes on a timer tick, and so does a timed producer, so it
//! would find the consumer busy every time, however soon that has finished.

use std::time::Duration;

use tokio::time::Instant;

/// The most clock readings between two samples.
const MOST_LAPS: u8 = 64;

#[derive(Default)]
pub(crate) struct Stopwatch {
    laps_left: u8,
    times: Option<Box<Times>>,
}

struct Times {
    since: Instant,
    starved: Duration,
    total: Duration,
}

impl Stopwatch {
    /// Ends a spell, in which the consumer either `was_starved` or was not.
    #[inline(always)]
    pub(crate) fn lap(&mut self, was_starved: bool) {
        if self.laps_left > 0 {
            self.note(was_starved);
        }
    }

    #[cold]
    fn note(&mut self, was_starved: bool) {
        self.laps_left -= 1;
        if let Some(times) = &mut self.times {
            let now = Instant::now();
            let spell = now - std::mem::replace(&mut times.since, now);
            times.total += spell;
            times.starved += spell * was_starved.into();
        }
    }

    /// The share of the time since the last call for which the consumer was starved, as far as
    /// that was timed.
    pub(crate) fn restart(&mut self, is_starved: bool) -> f64 {
        self.lap(is_starved);
        let timed = self.times.take().filter(|times| !times.total.is_zero());
        self.laps_left = MOST_LAPS;
        self.times = Some(Box::new(Times {
            since: Instant::now(),
            starved: Duration::ZERO,
            total: Duration::ZERO,
        }));
        timed.map_or(is_starved.into(), |t| t.starved.div_duration_f64(t.total))
    }
}
