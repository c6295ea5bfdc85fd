use std::time::Duration;

use dataflow_core::Capacity;

/// The settings of an adaptive [`Limiter`](super::Limiter): additive increase, multiplicative
/// decrease.
///
/// The limit rises by one for each limit's worth of calls that succeed in time, provided that at
/// least half of it is in use. It is cut when a call is late or reports overload. Calls that were
/// already under way then are ignored, so one episode of overload costs one cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aimd {
    pub(super) max: Capacity,
    pub(super) initial: Capacity,
    min: Capacity,
    late: Duration,
    backoff: f64,
}

impl Aimd {
    /// A limit from 1 to `max`, which falls when a call takes longer than `late`. Choose a `late`
    /// that a healthy downstream seldom exceeds.
    pub fn new(max: Capacity, late: Duration) -> Self {
        Self {
            max,
            initial: Capacity::ONE,
            min: Capacity::ONE,
            late,
            backoff: 0.8,
        }
    }

    /// Keeps the limit at `min` or above.
    ///
    /// # Panics
    ///
    /// If `min` is above the maximum.
    #[must_use]
    #[track_caller]
    pub fn with_min(mut self, min: Capacity) -> Self {
        let max = self.max;
        assert!(
            min <= max,
            "the minimum, {min}, is above the maximum, {max}"
        );
        self.min = min;
        self.with_initial(self.initial)
    }

    /// Starts at `limit`, or as near as its range allows, in place of the minimum.
    #[must_use]
    pub fn with_initial(mut self, limit: Capacity) -> Self {
        self.initial = limit.clamp(self.min, self.max);
        self
    }

    /// Sets what a cut multiplies the limit by. The default is 0.8.
    ///
    /// # Panics
    ///
    /// Unless `ratio` is above 0 and below 1.
    #[must_use]
    #[track_caller]
    pub fn with_cut(mut self, ratio: f64) -> Self {
        let shrinks = ratio > 0.0 && ratio < 1.0;
        assert!(shrinks, "a backoff is above 0 and below 1, not {ratio}");
        self.backoff = ratio;
        self
    }
}

/// What a finished call says about its downstream.
#[derive(Clone, Copy, Debug)]
pub(super) enum Report {
    Success(Duration),
    Failure(Duration),
    Overload,
}

/// What an adaptive limit remembers between calls.
#[derive(Debug)]
pub(super) struct Controller {
    settings: Aimd,
    /// Timely successes since the limit last changed.
    successes: usize,
    /// Cuts so far. A call that began in an earlier epoch met a load that is no longer offered.
    pub(super) epoch: u64,
}

impl Controller {
    pub(super) fn new(settings: Aimd) -> Self {
        Self {
            settings,
            successes: 0,
            epoch: 0,
        }
    }

    /// The limit that follows `limit`, after `report` of a call that began in `epoch`.
    pub(super) fn next(
        &mut self,
        limit: usize,
        in_flight: usize,
        epoch: u64,
        report: Report,
    ) -> usize {
        let late = self.settings.late;
        match report {
            _ if epoch != self.epoch => limit,
            Report::Overload => self.cut(limit),
            Report::Success(latency) | Report::Failure(latency) if latency > late => {
                self.cut(limit)
            }
            // A limit that is hardly used has not been shown to be safe.
            Report::Success(_) if 2 * in_flight >= limit => self.raise(limit),
            Report::Success(_) | Report::Failure(_) => limit,
        }
    }

    fn cut(&mut self, limit: usize) -> usize {
        self.epoch += 1;
        self.successes = 0;
        let lower = (limit as f64 * self.settings.backoff) as usize;
        lower.max(self.settings.min.get())
    }

    fn raise(&mut self, limit: usize) -> usize {
        self.successes += 1;
        if self.successes < limit {
            return limit;
        }
        self.successes = 0;
        (limit + 1).min(self.settings.max.get())
    }
}
