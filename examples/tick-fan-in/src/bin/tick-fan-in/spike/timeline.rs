//! Readings over the run. There are ten rows however long it is, so they too take flat memory.

use std::time::Duration;

use dataflow_ops::{Monitor, Snapshot};
use indicatif::ProgressBar;
use serde::Serialize;
use tick_fan_in::fx::Pricer;
use tick_fan_in::graph::LATEST;

use super::rivals::Rivals;
use super::scenario::{Phase, Scenario};
use super::trial::{Flow, Interval, Trial};
use crate::console::count;

const ROWS: u32 = 10;
/// Peaks are sampled, and the progress bar moved, this many times in a run.
pub const STEPS: u32 = 10 * ROWS;

pub struct Timeline {
    pub scenario: Scenario,
    pub pricer: Pricer,
    pub trial: Trial,
    pub rivals: Option<Rivals>,
    pub rows: Vec<Row>,
    pub peak_rss_bytes: Option<u64>,
    /// The greatest age of the rates since the last row.
    fx_age: Option<Duration>,
}

#[derive(Serialize)]
pub struct Row {
    /// When it ended.
    pub seconds: f64,
    pub phase: Phase,
    #[serde(flatten)]
    pub quotes: Interval,
    pub fx_age_us: Option<u64>,
    pub rss_bytes: Option<u64>,
}

impl Timeline {
    pub fn new(scenario: Scenario, pricer: Pricer, trial: Trial, rivals: Option<Rivals>) -> Self {
        Self {
            scenario,
            pricer,
            trial,
            rivals,
            rows: Vec::new(),
            peak_rss_bytes: None,
            fx_age: None,
        }
    }

    /// Takes every row but the last, which is for when the graph has ended.
    pub async fn follow(&mut self, monitor: &Monitor, bar: &ProgressBar) {
        for step in 1..STEPS {
            let time = self.scenario.length * step / STEPS;
            self.scenario.reach(time).await;
            let ledger = monitor.snapshot();
            if step.is_multiple_of(STEPS / ROWS) {
                self.end_row(&ledger);
            } else {
                self.sample();
            }
            let (phase, flow) = (self.scenario.phase(time), flow(&ledger));
            let (offered, queued) = (count(flow.offered), count(flow.queued()));
            bar.set_message(format!("{phase}: {offered} quotes, {queued} waiting"));
            bar.inc(1);
        }
    }

    pub fn end_row(&mut self, ledger: &Snapshot) {
        let start = self.scenario.length * self.rows.len() as u32 / ROWS;
        let rss_bytes = self.sample();
        let row = Row {
            seconds: self.scenario.now().as_secs_f64(),
            phase: self.scenario.phase(start),
            quotes: self.trial.end_interval(flow(ledger)),
            fx_age_us: self.fx_age.take().map(|age| age.as_micros() as u64),
            rss_bytes,
        };
        self.rows.push(row);
        if let Some(rivals) = &mut self.rivals {
            rivals.end_interval();
        }
    }

    /// Updates the peaks, and gives the resident memory if the system tells it.
    fn sample(&mut self) -> Option<u64> {
        let fx_age = self.pricer.rates.as_ref().map(|rates| rates.get().age());
        self.fx_age = self.fx_age.max(fx_age);
        let resident = memory_stats::memory_stats().map(|memory| memory.physical_mem as u64);
        self.peak_rss_bytes = self.peak_rss_bytes.max(resident);
        resident
    }
}

fn flow(ledger: &Snapshot) -> Flow {
    ledger.edge(LATEST).map(Flow::from).unwrap_or_default()
}
