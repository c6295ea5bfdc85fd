//! `serve`: frames come in over HTTP, and the book goes out.

mod answers;
mod intake;
mod options;
mod overtaken;
mod rate;
mod ticks;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use dataflow_io::tower::{Admission, Rejections, TowerExt};
use serde::Serialize;
use tick_fan_in::book::Book;
use tick_fan_in::feed::Counts;

use self::answers::Answers;
use self::intake::Intake;
pub use self::options::Options;
use self::rate::Bucket;
use crate::console::Column::{Number, Text};
use crate::console::{self, Style, count, table};
use crate::http::Site;
use crate::report::Report;
use crate::session::Session;

#[derive(Serialize)]
struct ServeReport {
    #[serde(flatten)]
    run: Report,
    /// By the status of their answer.
    posts: BTreeMap<u16, u64>,
    rejected: Rejections,
    /// Quotes that were older than their listing's last.
    overtaken: u64,
}

pub async fn run(options: &Options, style: Style) -> Result<()> {
    options.session.check_paths([])?;
    let reading = options.session.reading(options.max_listings)?;
    let bucket = Bucket::open(&options.rate).await?;
    let site = Site::bind(options.listen, options.limits)?;
    let (book, admission, answers) = (Book::default(), Admission::new(), Answers::new());
    let (intake, feed) = Intake::new(options, &reading);
    let feed = feed.admitted_by(&admission);
    let mut counters = intake.counters.clone();
    let routes = ticks::routes(options, intake, bucket, &admission, &answers);
    let (session, graph) = Session::build(&options.session, [feed], book.clone())?;

    let listings = counters.len() * options.max_listings as usize;
    let site =
        (site.with_routes(routes).with_metrics(admission.clone())).with_metrics(answers.clone());
    let end = site.run(&options.supervision, graph, &book, listings).await;

    counters.retain(|feed| feed.counts() != Counts::default());
    let stage = end
        .as_ref()
        .ok()
        .and_then(|(_, ledger)| ledger.stage(overtaken::OVERTAKEN));
    let report = ServeReport {
        overtaken: stage.map_or(0, |stage| stage.discarded.total()),
        run: session.conclude(end, &counters)?,
        posts: answers.by_status(),
        rejected: admission.rejections(),
    };
    console::print(&report, style)?;
    report.run.ending.into_result()
}

impl fmt::Display for ServeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = Vec::new();
        for (&status, &posts) in &self.posts {
            let causes = (self.rejected.iter())
                .filter(|&(cause, _, posts)| cause.status() == status && posts > 0)
                .map(|(cause, class, posts)| {
                    format!("{} {} ({})", count(posts), cause.as_str(), class.as_str())
                });
            let causes = Vec::from_iter(causes).join(", ");
            rows.push([status.to_string(), count(posts), causes]);
        }
        let posts = table([Text("answer"), Number("posts"), Text("")], rows);
        writeln!(f, "{posts}\n")?;
        if self.overtaken > 0 {
            writeln!(
                f,
                "Quotes that came after a newer one: {}.\n",
                count(self.overtaken)
            )?;
        }
        write!(f, "{}", self.run)
    }
}
