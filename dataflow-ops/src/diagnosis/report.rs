use std::fmt;
use std::time::Duration;

use dataflow_core::{Backlog, Eta, Loss, Name};
use serde::Serialize;

use super::{Bottleneck, Lever, Severity, State, WINDOW};

/// What [`diagnose`](super::diagnose) found. It displays as a short report.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The queues that are not healthy, worst first.
    pub findings: Vec<Finding>,
    /// What was lost during the `span`, most first.
    pub losses: Vec<Loss>,
    /// The time that it covers.
    pub span: Duration,
}

/// A queue that is not healthy. It displays as a sentence with its figures.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the edge, bridge or source.
    pub queue: Name,
    /// How it is doing.
    pub state: State,
    /// Its backlog and its rates. Values that replace others do not count as arrivals.
    pub backlog: Backlog,
    /// The stages that cause it, unless it is a matter of partitions or subscribers.
    pub bottleneck: Option<Bottleneck>,
    /// What helps, cheapest first. None loses items that a lossless sink must get.
    pub levers: Vec<Lever>,
}

impl Diagnosis {
    /// The worst state of any queue.
    pub fn state(&self) -> &State {
        self.findings.first().map_or(&State::Healthy, |f| &f.state)
    }

    /// The bottleneck of the worst finding that has one.
    pub fn bottleneck(&self) -> Option<&Bottleneck> {
        self.findings.iter().find_map(|f| f.bottleneck.as_ref())
    }

    /// That of the worst state, and at least a warning if items are being lost.
    pub fn severity(&self) -> Severity {
        match self.losses.is_empty() {
            true => self.state().severity(),
            false => self.state().severity().max(Severity::Warning),
        }
    }

    /// All of it in a few words.
    pub fn headline(&self) -> String {
        match self.severity() > self.state().severity() {
            true => "Losing items".into(),
            false => self.state().to_string(),
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        for Loss {
            at, cause, items, ..
        } in &self.losses
        {
            writeln!(f, "`{at}` lost {items} ({cause}) in {:.0?}.", self.span)?;
        }
        for finding in &self.findings {
            writeln!(f, "{finding}")?;
            if let Some(bottleneck) = &finding.bottleneck {
                writeln!(f, "  The bottleneck is {bottleneck}.")?;
            }
            for (lever, number) in finding.levers.iter().zip(1..) {
                writeln!(f, "  {number}. {lever}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { queue, backlog, .. } = self;
        let (items, wait) = (backlog.items, backlog.wait_of_new_arrival());
        let (arrive, leave) = (
            PerSecond(backlog.arrival_rate),
            PerSecond(backlog.drain_rate),
        );
        match &self.state {
            State::Healthy | State::AbsorbingBurst => {
                write!(f, "`{queue}` has had a burst, and holds {items} now.")
            }
            State::Conflating if wait == Eta::Never => {
                write!(
                    f,
                    "`{queue}` keeps the newest values while its consumer takes none."
                )
            }
            State::Conflating => write!(
                f,
                "`{queue}` passes on {leave}, always the newest value. A key waits {wait} for its turn."
            ),
            State::Backpressuring => {
                write!(f, "`{queue}` is full, and holds its producers to {leave}.")
            }
            State::CatchingUp => write!(
                f,
                "`{queue}` has a backlog of {items}, which clears in {}. A new item waits {wait}.",
                backlog.time_to_clear()
            ),
            State::KeepingUp => write!(
                f,
                "`{queue}` has a backlog of {items}, which does not shrink: {leave} arrive and as \
                 many leave. A new item waits {wait}."
            ),
            State::FallingBehind => write!(
                f,
                "`{queue}` gets {arrive} and passes on {leave}. It has a backlog of {items}."
            ),
            State::Overflowing => write!(
                f,
                "`{queue}` is too small for its bursts, though its consumer has time to spare."
            ),
            State::Stalled => write!(
                f,
                "`{queue}` has a backlog of {items}, and nothing has left it for {WINDOW:?}."
            ),
            State::SlowSubscribers => write!(
                f,
                "Subscribers of `{queue}` miss items, or are evicted. The others are not held back."
            ),
            State::StuckPartition { partitions } => write!(
                f,
                "`{queue}` has made no progress on `{}` for {WINDOW:?}, with a lag of {items}. The \
                 other partitions keep up.",
                partitions.join("`, `")
            ),
            State::IdleConsumers {
                consumers,
                partitions,
            } => write!(
                f,
                "`{queue}` has {consumers} consumers for {partitions} partitions."
            ),
        }
    }
}

struct PerSecond(f64);

impl fmt::Display for PerSecond {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.0 < 10.0);
        write!(f, "{:.decimals$}/s", self.0)
    }
}
