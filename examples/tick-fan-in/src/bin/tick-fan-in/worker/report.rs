//! What a worker shows while it runs, and when it stops.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use dataflow_ops::{EdgeSnapshot, Monitor, Snapshot, SourceSnapshot};
use serde::Serialize;
use tick_fan_in::feed::Counts;

use crate::console::Column::{Number, Text};
use crate::console::{self, count, table};
use crate::report::{Feed, text};
use crate::supervise::Ending;

#[derive(Serialize)]
pub struct Report {
    pub ending: Ending,
    seconds: f64,
    feeds: [Feed; 1],
    sources: Vec<SourceSnapshot>,
    edges: Vec<EdgeSnapshot>,
}

impl Report {
    pub fn new(end: (Ending, Snapshot), elapsed: Duration, name: &str, counts: Counts) -> Self {
        let ((ending, ledger), name) = (end, name.into());
        Self {
            ending,
            seconds: elapsed.as_secs_f64(),
            feeds: [Feed { name, counts }],
            sources: ledger.sources,
            edges: ledger.edges,
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (feeds, edges) = (text::feeds(&self.feeds), text::edges(&self.edges));
        writeln!(f, "{feeds}\n\n{}\n\n{edges}\n", sources(&self.sources))?;
        writeln!(
            f,
            "Ran for {:.3} s{}.",
            self.seconds,
            text::after(self.ending)
        )
    }
}

fn sources(sources: &[SourceSnapshot]) -> String {
    let columns = [
        Text("source"),
        Number("read"),
        Number("settled"),
        Number("to be read again"),
        Number("lost"),
        Number("given up"),
    ];
    let row = |source: &SourceSnapshot| {
        [
            source.name.to_string(),
            count(source.read),
            count(source.settled),
            count(source.read - source.settled),
            count(source.lost),
            count(source.dead_lettered),
        ]
    };
    table(columns, sources.iter().map(row))
}

pub async fn show_progress(monitor: &Monitor) {
    console::note("reading", progress(monitor).await);
    let bar = console::progress_bar(None);
    while !bar.is_hidden() {
        bar.set_message(progress(monitor).await);
    }
}

/// Waits a moment, and until the broker has told where the group stands.
async fn progress(monitor: &Monitor) -> String {
    loop {
        tokio::time::sleep(Duration::from_millis(200)).await;
        let mut sources = monitor.snapshot().sources.into_iter();
        if let Some(source) = sources.find(|source| !source.partitions.is_empty()) {
            let lag = count(source.partitions.iter().map(|it| it.lag).sum());
            return format!(
                "{} settled, and the group is {lag} behind",
                count(source.settled)
            );
        }
    }
}
