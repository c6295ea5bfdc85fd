//! `spike`: an incident, acted out on generated feeds.

mod consumer;
mod generator;
mod market;
mod rivals;
mod scenario;
mod text;
mod timeline;
mod trial;

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use tick_fan_in::graph::{self, Delivery, Setup};

use self::generator::Generator;
use self::rivals::{Comparison, Rivals};
use self::scenario::Scenario;
use self::timeline::{Row, STEPS, Timeline};
use self::trial::{Trial, Verdict};
use crate::console::{self, Style};
use crate::report::Report;
use crate::supervise::Supervision;

const DEFAULT_LENGTH: Duration = Duration::from_secs(10);

#[derive(clap::Args, Default, PartialEq)]
#[group(skip)]
pub struct Options {
    /// How long the run lasts [default: 10]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Run an unbounded channel and a single latest slot beside it, on the same load
    #[arg(long)]
    compare: bool,
    #[command(flatten)]
    supervision: Supervision,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("it must be a number from 0.001 to 86400"),
    }
}

#[derive(Serialize)]
struct SpikeReport {
    #[serde(flatten)]
    run: Report,
    #[serde(flatten)]
    verdict: Verdict,
    peak_rss_bytes: Option<u64>,
    timeline: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compare: Option<Comparison>,
}

pub async fn run(options: Options, style: Style) -> Result<()> {
    let scenario = Scenario::start(options.seconds.unwrap_or(DEFAULT_LENGTH));
    let (trial, pricer) = (Trial::new(scenario), market::pricer(scenario));
    let setup = Setup {
        delivery: Delivery::Latest,
        pricer: pricer.clone(),
        work: Some(trial.consumer.work()),
        quotes_out: None,
        trades_out: None,
    };
    let generators = trial.generators();
    let counters: Vec<_> = generators.iter().map(Generator::counters).collect();
    let feeds = generators.into_iter().map(|it| it.play(scenario));
    let mut graph = graph::build(feeds, trial.book.clone(), setup);
    let join = || Rivals::join(&mut graph, scenario, &pricer);
    let rivals = options.compare.then(join);

    let mut timeline = Timeline::new(scenario, pricer, trial, rivals);
    if let Style::Tables = style {
        console::say(&text::synopsis(&scenario));
    }
    let bar = console::progress_bar(Some(STEPS.into()));
    let end = options
        .supervision
        .run(graph, async |it| timeline.follow(it, &bar).await)
        .await?;
    timeline.end_row(&end.1);
    drop(bar);

    let Timeline { trial, pricer, .. } = &timeline;
    let report = SpikeReport {
        run: Report::new(end, scenario.now(), &counters, &trial.book, pricer),
        verdict: trial.verdict(),
        peak_rss_bytes: timeline.peak_rss_bytes,
        timeline: timeline.rows,
        compare: match timeline.rivals {
            Some(rivals) => Some(rivals.finish().await?),
            None => None,
        },
    };
    console::print(&report, style)?;
    report.run.ending.into_result()
}
