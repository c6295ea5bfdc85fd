//! `live`: WebSocket feeds through the graph.

mod connection;
mod link;
mod options;

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use tick_fan_in::book::Book;
use tick_fan_in::feed::Decoder;

use self::link::{Link, Status};
use self::options::Feed;
pub use self::options::Options;
use crate::console::Column::{Number, Text};
use crate::console::{self, Style, count, or_dash, table};
use crate::http::Site;
use crate::report::Report;
use crate::session::{Session, distinct_names};

#[derive(Serialize)]
struct LiveReport {
    #[serde(flatten)]
    run: Report,
    links: Vec<LinkReport>,
}

#[derive(Serialize)]
struct LinkReport {
    name: String,
    #[serde(flatten)]
    status: Status,
}

pub async fn run(options: &Options, style: Style) -> Result<()> {
    options.session.check_paths([])?;
    let book = Book::default();
    let links = links(options, &book)?;
    let site = options.listen.map(|at| Site::bind(at, options.limits));
    let site = site.transpose()?;
    let counters: Vec<_> = links.iter().map(|link| link.decoder.counters()).collect();
    let statuses: Vec<_> = links.iter().map(|link| link.status.clone()).collect();
    let feeds = links.into_iter().map(Link::play);
    let (session, graph) = Session::build(&options.session, feeds, book.clone())?;

    let listings = counters.len() * options.max_listings as usize;
    let end = match site {
        Some(site) => site.run(&options.supervision, graph, &book, listings).await,
        None => options.supervision.run(graph, async |_| {}).await,
    };

    let links = counters.iter().zip(statuses);
    let links = links.map(|(counters, status)| LinkReport {
        name: counters.feed().to_string(),
        status: status.lock().clone(),
    });
    let report = LiveReport {
        links: links.collect(),
        run: session.conclude(end, &counters)?,
    };
    console::print(&report, style)?;
    report.run.ending.into_result()
}

fn links(options: &Options, book: &Book) -> Result<Vec<Link>> {
    let subscriptions = options.subscriptions()?;
    let reading = options.session.reading(options.max_listings)?;
    let names = distinct_names(options.feeds.iter().map(Feed::names));
    let feeds = options.feeds.iter().zip(names).zip(subscriptions).zip(0..);
    let links = feeds.map(|(((feed, name), subscriptions), index)| Link {
        feed: feed.clone(),
        index,
        subscriptions,
        care: options.care,
        decoder: Decoder::new(feed.format, index, name, reading.clone()),
        book: book.clone(),
        status: Default::default(),
    });
    Ok(links.collect())
}

impl fmt::Display for LiveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = [
            Text("feed"),
            Text("link"),
            Number("connections"),
            Text("last loss"),
        ];
        let row = |LinkReport { name, status }: &LinkReport| {
            [
                name.clone(),
                if status.connected { "up" } else { "down" }.to_owned(),
                count(status.connections),
                or_dash(status.last_loss.as_ref()),
            ]
        };
        let links = table(columns, self.links.iter().map(row));
        write!(f, "{links}\n\n{}", self.run)
    }
}
