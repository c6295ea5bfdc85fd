//! What every command reports. These types are the JSON; `text` shows them to people.

pub mod text;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dataflow_ops::hub::HubSnapshot;
use dataflow_ops::{EdgeSnapshot, Snapshot};
use serde::Serialize;
use tick_fan_in::book::{Book, Entry};
use tick_fan_in::feed::{Counters, Counts};
use tick_fan_in::fx::Pricer;
use tick_fan_in::market::Currency;

use crate::supervise::Ending;

#[derive(Serialize)]
pub struct Report {
    pub ending: Ending,
    pub seconds: f64,
    pub feeds: Vec<Feed>,
    pub book: Vec<Entry>,
    pub edges: Vec<EdgeSnapshot>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hubs: Vec<HubSnapshot>,
    pub fx: Fx,
}

#[derive(Serialize)]
pub struct Feed {
    pub name: Arc<str>,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Feed {
    pub fn of(counters: &Counters) -> Self {
        Self {
            name: counters.feed().clone(),
            counts: counters.counts(),
        }
    }
}

/// How many of the book's entries have base prices, and why the rest have none.
#[derive(Serialize)]
pub struct Fx {
    base: Currency,
    converted: u64,
    unconverted: u64,
    reasons: BTreeMap<String, u64>,
    rates: Option<RatesInUse>,
}

#[derive(Serialize)]
struct RatesInUse {
    newest: String,
    refreshes: u64,
    failed_refreshes: u64,
    /// Why the latest refresh failed, if it did.
    error: Option<String>,
}

impl Report {
    pub fn new(
        (ending, ledger): (Ending, Snapshot),
        elapsed: Duration,
        feeds: &[Counters],
        book: &Book,
        pricer: &Pricer,
    ) -> Self {
        let book = book.entries();
        Self {
            ending,
            seconds: elapsed.as_secs_f64(),
            feeds: feeds.iter().map(Feed::of).collect(),
            edges: ledger.edges,
            hubs: ledger.hubs,
            fx: Fx::new(&book, pricer),
            book,
        }
    }
}

impl Fx {
    fn new(book: &[Entry], pricer: &Pricer) -> Self {
        let mut reasons = BTreeMap::new();
        for reason in book.iter().filter_map(|entry| entry.priced.unconverted) {
            *reasons.entry(reason.to_string()).or_default() += 1;
        }
        let unconverted = reasons.values().sum();
        let rates = pricer.rates.as_ref().map(|rates| rates.get());
        Self {
            base: pricer.conversion.base(),
            converted: book.len() as u64 - unconverted,
            unconverted,
            reasons,
            rates: rates.map(|rates| RatesInUse {
                newest: rates.last_date().to_string(),
                refreshes: rates.refreshes(),
                failed_refreshes: rates.failures(),
                error: rates.error().map(ToString::to_string),
            }),
        }
    }
}
