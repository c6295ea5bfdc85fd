use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

/// How many malformed messages a feed keeps to show.
pub const MAX_SAMPLES: usize = 5;

/// What one line, frame or record turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// One or more quotes.
    Quote,
    /// One or more trades, perhaps with the quote that they left.
    Trade,
    /// Well formed, but neither: depth, a heartbeat, a header, an empty line.
    Skipped,
    /// Broken, for this reason. None of it was used.
    Malformed(Box<str>),
}

/// Messages by [`Outcome`]. They add up to the lines, frames or records read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Messages with quotes.
    pub quotes: u64,
    /// Messages with trades, however many each.
    pub trades: u64,
    /// Well-formed messages with neither.
    pub skipped: u64,
    /// Broken messages.
    pub malformed: u64,
}

impl Counts {
    /// Whether there was any quote or trade. A feed that ends well without one deserves a warning.
    pub fn has_ticks(&self) -> bool {
        self.quotes > 0 || self.trades > 0
    }
}

/// A broken message. Shown as `feed:line: reason`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Malformed {
    /// The feed's name.
    pub feed: Arc<str>,
    /// The line, frame or record, counted from 1.
    pub line: u64,
    /// What is wrong with it.
    pub reason: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.feed, self.line, self.reason)
    }
}

/// A live view of one decoder's counts, for any thread. It outlives the decoder.
#[derive(Clone, Debug)]
pub struct Counters(Arc<Shared>);

// Aligned, so that feeds on different cores do not share a cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Shared {
    feed: Arc<str>,
    quotes: AtomicU64,
    trades: AtomicU64,
    skipped: AtomicU64,
    malformed: AtomicU64,
    samples: Mutex<Vec<Malformed>>,
}

impl Counters {
    pub(super) fn new(feed: Arc<str>) -> Self {
        Self(Arc::new(Shared {
            feed,
            ..Shared::default()
        }))
    }

    /// The feed's name.
    pub fn feed(&self) -> &Arc<str> {
        &self.0.feed
    }

    /// The counts so far.
    pub fn counts(&self) -> Counts {
        Counts {
            quotes: self.0.quotes.load(Relaxed),
            trades: self.0.trades.load(Relaxed),
            skipped: self.0.skipped.load(Relaxed),
            malformed: self.0.malformed.load(Relaxed),
        }
    }

    /// The first [`MAX_SAMPLES`] malformed messages.
    pub fn samples(&self) -> Vec<Malformed> {
        self.lock_samples().clone()
    }

    #[inline]
    pub(super) fn record(&self, outcome: &Outcome, line: u64) {
        let counter = match outcome {
            Outcome::Quote => &self.0.quotes,
            Outcome::Trade => &self.0.trades,
            Outcome::Skipped => &self.0.skipped,
            Outcome::Malformed(reason) => {
                self.keep_sample(line, reason);
                &self.0.malformed
            }
        };
        // Only the decoder writes, so this needs no locked instruction.
        counter.store(counter.load(Relaxed) + 1, Relaxed);
    }

    #[cold]
    fn keep_sample(&self, line: u64, reason: &str) {
        let mut samples = self.lock_samples();
        // A repeated file meets the same lines again.
        if samples.len() < MAX_SAMPLES && samples.iter().all(|sample| sample.line != line) {
            samples.push(Malformed {
                feed: self.feed().clone(),
                line,
                reason: reason.to_owned(),
            });
        }
    }

    fn lock_samples(&self) -> MutexGuard<'_, Vec<Malformed>> {
        self.0
            .samples
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
