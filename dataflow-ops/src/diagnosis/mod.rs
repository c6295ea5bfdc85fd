//! Which stage is the bottleneck, what is being lost, and what to do about it.
//!
//! [`diagnose`] is a pure function of a graph's plan and its recent snapshots.
//!
//! ```
//! # use std::time::Duration;
//! use dataflow_ops::diagnosis::{Lever, Sample, State, diagnose};
//! use dataflow_ops::prelude::*;
//! use tokio::time::{Instant, sleep};
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Error> {
//! let ticks = interval("ticks", Duration::from_millis(10)).bounded(capacity!(100), DropOldest);
//! let mut graph = Graph::new();
//! graph.sink("save", ticks.for_each_async(|_| sleep(Duration::from_millis(25))));
//! let running = graph.run()?;
//!
//! let (observer, start, mut series) = (running.observe(), Instant::now(), Vec::new());
//! for _ in 0..15 {
//!     sleep(Duration::from_secs(1)).await;
//!     series.push(Sample { at: start.elapsed(), snapshot: observer.snapshot() });
//! }
//! let diagnosis = diagnose(observer.plan(), &series);
//! assert_eq!(diagnosis.state(), &State::FallingBehind);
//! assert_eq!(diagnosis.bottleneck().unwrap().stages, ["save"]);
//! assert_eq!(diagnosis.findings[0].levers[0], Lever::Expire);
//! # Ok(()) }
//! ```

mod bottleneck;
mod course;
mod edge;
mod lever;
mod report;
mod source;
mod state;

use std::cmp::Reverse;
use std::time::Duration;

pub use bottleneck::Bottleneck;
use bottleneck::Map;
use dataflow_core::{Plan, Snapshot};
use edge::EdgeSeries;
pub use lever::Lever;
pub use report::{Diagnosis, Finding};
use source::SourceSeries;
pub use state::{Severity, State};

/// How far back [`diagnose`] looks. A backlog that has lasted for so long is no longer a burst.
pub const WINDOW: Duration = Duration::from_secs(10);

/// A snapshot, and when it was taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The time since any fixed moment.
    pub at: Duration,
    /// The ledger at that time.
    pub snapshot: Snapshot,
}

/// Diagnoses a graph from a `series` of its snapshots, oldest first.
///
/// Take one about each second, from an [`Observer`](crate::Observer), and keep at least a
/// [`WINDOW`] of them. Without an observer's timings it goes by the instant of each snapshot, which
/// is noisier. With fewer than two samples it finds nothing.
pub fn diagnose(plan: &Plan, series: &[Sample]) -> Diagnosis {
    let series = last(series, WINDOW, |sample| sample.at);
    let [first, .., newest] = series else {
        return Diagnosis::default();
    };
    let edges = EdgeSeries::all(plan, series);
    let map = Map::new(plan, &edges);
    let sources = newest.snapshot.sources.iter();
    let sources = sources.filter_map(|source| SourceSeries::of(&source.name, series));
    let mut findings: Vec<_> = sources.flat_map(|source| source.findings(&map)).collect();

    // A queue that is merely full says nothing new of a bottleneck that another has named. Of a
    // chain of them, the one next to the bottleneck is kept.
    let (full, own): (Vec<_>, Vec<_>) = edges
        .iter()
        .filter_map(|edge| edge.finding(&map))
        .partition(|finding| finding.state.spreads_upstream());
    findings.extend(own);
    for finding in full.into_iter().rev() {
        let says_as_much = |known: &Finding| {
            known.bottleneck == finding.bottleneck
                && known.state.severity() >= finding.state.severity()
        };
        if !findings.iter().any(says_as_much) {
            findings.push(finding);
        }
    }
    findings.sort_by_key(|finding| Reverse(finding.state.severity()));

    let mut losses = newest.snapshot.losses_since(&first.snapshot);
    losses.sort_by_key(|loss| Reverse(loss.items));
    Diagnosis {
        findings,
        losses,
        span: newest.at.saturating_sub(first.at),
    }
}

/// The shortest end of `series` that covers `span`, or all of it.
fn last<T>(series: &[T], span: Duration, at: impl Fn(&T) -> Duration) -> &[T] {
    let end = series.last().map_or(Duration::ZERO, &at);
    let covers = |item: &T| covers(end.saturating_sub(at(item)), span);
    &series[series.iter().rposition(covers).unwrap_or(0)..]
}

/// Timers are late by varying amounts, so ten samples a second apart may span a little under ten.
fn covers(length: Duration, span: Duration) -> bool {
    length >= span.mul_f64(0.95)
}
