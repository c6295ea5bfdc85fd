//! The spike's report as tables.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use indicatif::HumanBytes;

use super::SpikeReport;
use super::rivals::{CHANNEL_CAP, Comparison};
use super::scenario::{BURST_FACTOR, FEEDS, Phase, SLOW_WORK, Scenario, USUAL_WORK};
use super::timeline::Row;
use super::trial::{Interval, Verdict};
use crate::console::Column::{Number, Text};
use crate::console::{count, or_dash, table};
use crate::report::text::edges;

/// What is about to happen.
pub fn synopsis(scenario: &Scenario) -> String {
    let (length, Range { start, end }) = (scenario.length, scenario.spike());
    format!(
        "{FEEDS} feeds run into one book for {length:?}. From {start:?} to {end:?} the busiest \
         bursts to {BURST_FACTOR} times\nits rate, the book slows from {USUAL_WORK:?} to \
         {SLOW_WORK:?} a quote, and the FX source stalls.\n"
    )
}

impl Display for Phase {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Calm => "calm",
            Self::Spike => "SPIKE",
            Self::Recovery => "recovery",
        })
    }
}

impl Display for SpikeReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let memory_heading = match self.compare {
            Some(_) => "memory of all three",
            None => "memory",
        };
        writeln!(f, "{}\n", timeline(&self.timeline, memory_heading))?;
        writeln!(f, "{}\n", edges(&self.run.edges))?;
        writeln!(f, "{}", self.run.summary())?;
        writeln!(
            f,
            "A superseded quote gave way to a newer one of its instrument.\n"
        )?;
        let memory = or_dash(self.peak_rss_bytes.map(HumanBytes));
        match &self.compare {
            Some(rivals) => self.compare(f, rivals, &memory),
            None => self.conclude(f, &memory),
        }
    }
}

impl SpikeReport {
    fn conclude(&self, f: &mut Formatter<'_>, memory: &str) -> fmt::Result {
        let ages = self.verdict.age_us;
        let [p50, p99, max] = [ages.p50, ages.p99, ages.max].map(age);
        writeln!(f, "Final prices lost  {}", lost(&self.verdict))?;
        writeln!(f, "Tick age           p50 {p50}, p99 {p99}, max {max}")?;
        writeln!(f, "Peak memory        {memory}\n")?;
        writeln!(
            f,
            "Add --compare to see an unbounded channel and a single slot under this load."
        )
    }

    fn compare(&self, f: &mut Formatter<'_>, rivals: &Comparison, memory: &str) -> fmt::Result {
        writeln!(f, "{}\n", race(&self.timeline, rivals))?;
        writeln!(f, "{}\n", verdicts(&self.verdict, rivals))?;
        if rivals.channel_capped {
            let cap = count(CHANNEL_CAP);
            writeln!(
                f,
                "The channel was capped at {cap} quotes, and refused the rest."
            )?;
        }
        writeln!(f, "Peak memory of all three together: {memory}.")
    }
}

fn timeline(rows: &[Row], memory_heading: &str) -> String {
    let columns = [
        Number("time"),
        Text(""),
        Number("quotes"),
        Number("superseded"),
        Number("waiting"),
        Number("age p50"),
        Number("age p99"),
        Number("FX age"),
        Number(memory_heading),
    ];
    let row = |row: &Row| {
        [
            time(row),
            row.phase.to_string(),
            count(row.quotes.offered),
            count(row.quotes.discarded),
            count(row.quotes.queued),
            age(row.quotes.age_us.p50),
            age(row.quotes.age_us.p99),
            or_dash(row.fx_age_us.map(age)),
            or_dash(row.rss_bytes.map(HumanBytes)),
        ]
    };
    table(columns, rows.iter().map(row))
}

/// The three designs over time.
fn race(rows: &[Row], rivals: &Comparison) -> String {
    let columns = [
        Number("time"),
        Text(""),
        Number("latest by key\nwaiting"),
        Number("\nage p99"),
        Number("unbounded channel\nwaiting"),
        Number("\nage p99"),
        Number("single slot\nage p99"),
    ];
    let row = |(row, (channel, slot)): (&Row, (&Interval, &Interval))| {
        [
            time(row),
            row.phase.to_string(),
            count(row.quotes.queued),
            age(row.quotes.age_us.p99),
            count(channel.queued),
            age(channel.age_us.p99),
            age(slot.age_us.p99),
        ]
    };
    let (channel, slot) = (&rivals.unbounded_channel, &rivals.single_slot);
    let intervals = channel.timeline.iter().zip(&slot.timeline);
    table(columns, rows.iter().zip(intervals).map(row))
}

fn verdicts(ours: &Verdict, rivals: &Comparison) -> String {
    let columns = [
        Text("design"),
        Number("peak backlog"),
        Number("its size"),
        Number("age p99"),
        Number("final prices lost"),
    ];
    let designs = [
        ("latest by key", ours),
        ("unbounded channel", &rivals.unbounded_channel.verdict),
        ("single slot", &rivals.single_slot.verdict),
    ];
    let row = |(name, verdict): (&str, &Verdict)| {
        [
            name.to_owned(),
            count(verdict.peak_backlog),
            HumanBytes(verdict.peak_backlog * rivals.quote_bytes).to_string(),
            age(verdict.age_us.p99),
            lost(verdict),
        ]
    };
    table(columns, designs.map(row))
}

fn time(row: &Row) -> String {
    format!("{:.1} s", row.seconds)
}

fn age(micros: u64) -> String {
    match micros {
        ..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.2} s", micros as f64 / 1e6),
    }
}

fn lost(verdict: &Verdict) -> String {
    format!("{} of {}", verdict.final_prices_lost, verdict.instruments)
}
