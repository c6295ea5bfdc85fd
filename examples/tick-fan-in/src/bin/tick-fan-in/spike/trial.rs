//! One design under the incident's load, and what is measured of it.

use std::sync::Arc;

use dataflow_ops::EdgeSnapshot;
use serde::Serialize;
use tick_fan_in::book::Book;

use super::consumer::{Ages, Consumer};
use super::generator::{Generator, LastQuotes};
use super::scenario::{FEEDS, Scenario};

pub struct Trial {
    pub book: Book,
    pub consumer: Arc<Consumer>,
    last_quotes: LastQuotes,
    /// As of the last interval.
    flow: Flow,
}

/// Running totals of the quotes between the feeds and the book.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub offered: u64,
    pub delivered: u64,
    pub discarded: u64,
    pub high_water: u64,
}

/// What happened to quotes during one row of the timeline.
#[derive(Serialize)]
pub struct Interval {
    pub offered: u64,
    pub delivered: u64,
    pub discarded: u64,
    /// At its end.
    pub queued: u64,
    pub age_us: Ages,
}

/// How a design did over the whole run.
#[derive(Serialize)]
pub struct Verdict {
    pub instruments: u64,
    pub final_prices_lost: u64,
    pub age_us: Ages,
    pub peak_backlog: u64,
    pub discarded: u64,
}

impl Trial {
    pub fn new(scenario: Scenario) -> Self {
        Self {
            book: Book::default(),
            consumer: Arc::new(Consumer::new(scenario)),
            last_quotes: LastQuotes::default(),
            flow: Flow::default(),
        }
    }

    pub fn generators(&self) -> Vec<Generator> {
        let generator = |index| Generator::new(index, self.last_quotes.clone());
        (0..FEEDS).map(generator).collect()
    }

    pub fn end_interval(&mut self, flow: Flow) -> Interval {
        let before = std::mem::replace(&mut self.flow, flow);
        Interval {
            offered: flow.offered - before.offered,
            delivered: flow.delivered - before.delivered,
            discarded: flow.discarded - before.discarded,
            queued: flow.queued(),
            age_us: self.consumer.take_recent_ages(),
        }
    }

    /// Call it after the last interval, once the book has all that it will get.
    pub fn verdict(&self) -> Verdict {
        Verdict {
            instruments: self.last_quotes.instruments(),
            final_prices_lost: self.last_quotes.missing_from(&self.book),
            age_us: self.consumer.overall_ages(),
            peak_backlog: self.flow.high_water,
            discarded: self.flow.discarded,
        }
    }
}

impl Flow {
    pub fn queued(&self) -> u64 {
        self.offered - self.delivered - self.discarded
    }

    /// Counts an arrival, which either grew the queue or cost a quote.
    pub fn offer(&mut self, grew: bool) {
        self.offered += 1;
        self.discarded += u64::from(!grew);
        self.high_water = self.high_water.max(self.queued());
    }
}

impl From<&EdgeSnapshot> for Flow {
    fn from(edge: &EdgeSnapshot) -> Self {
        Self {
            offered: edge.offered,
            delivered: edge.delivered,
            discarded: edge.discarded.total(),
            high_water: edge.high_water as u64,
        }
    }
}
