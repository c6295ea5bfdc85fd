//! The slow end of the incident, and the place where the age of a quote is taken.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hdrhistogram::Histogram;
use parking_lot::Mutex;
use serde::Serialize;
use tick_fan_in::graph::Work;
use tick_fan_in::market::Quote;

use super::scenario::Scenario;
use crate::throttle::Throttle;

const OLDEST_MICROS: u64 = 86_400_000_000;
const SIGNIFICANT_DIGITS: u8 = 2;

pub struct Consumer {
    scenario: Scenario,
    hurried: AtomicBool,
    ages: Mutex<Histograms>,
}

struct Histograms {
    recent: Histogram<u64>,
    overall: Histogram<u64>,
}

/// Microseconds from when a quote was due until the book had finished with it, to within 1%.
#[derive(Clone, Copy, Serialize)]
pub struct Ages {
    pub p50: u64,
    pub p99: u64,
    pub max: u64,
}

impl Consumer {
    pub fn new(scenario: Scenario) -> Self {
        let empty = Histogram::new_with_max(OLDEST_MICROS, SIGNIFICANT_DIGITS);
        let empty = empty.expect("the bounds are valid");
        Self {
            scenario,
            hurried: AtomicBool::new(false),
            ages: Mutex::new(Histograms {
                recent: empty.clone(),
                overall: empty,
            }),
        }
    }

    /// Blocks for as long as the scenario says, and then takes the quote's age.
    pub fn work(self: &Arc<Self>) -> Work {
        let (consumer, mut throttle) = (self.clone(), Throttle::default());
        Box::new(move |quote| {
            if !consumer.hurried.load(Relaxed) {
                throttle.spend(consumer.scenario.work());
            }
            consumer.take_age(quote);
        })
    }

    fn take_age(&self, quote: &Quote) {
        let due = quote.stamp.receive_time.expect("the generator stamps it");
        let micros = self.scenario.age_of(due).as_micros() as u64;
        let mut ages = self.ages.lock();
        ages.recent.saturating_record(micros);
        ages.overall.saturating_record(micros);
    }

    /// Makes the work take no time from now on.
    pub fn hurry(&self) {
        self.hurried.store(true, Relaxed);
    }

    /// The ages since the last call.
    pub fn take_recent_ages(&self) -> Ages {
        let recent = &mut self.ages.lock().recent;
        let ages = Ages::of(recent);
        recent.reset();
        ages
    }

    pub fn overall_ages(&self) -> Ages {
        Ages::of(&self.ages.lock().overall)
    }
}

impl Ages {
    fn of(histogram: &Histogram<u64>) -> Self {
        Self {
            p50: histogram.value_at_quantile(0.5),
            p99: histogram.value_at_quantile(0.99),
            max: histogram.max(),
        }
    }
}
