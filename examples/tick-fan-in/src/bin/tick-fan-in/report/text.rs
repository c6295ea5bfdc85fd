//! The report as tables.

use std::fmt::{self, Display, Formatter};

use dataflow_ops::EdgeSnapshot;
use tick_fan_in::book::Entry;
use tick_fan_in::market::{BookEntry, Currency, Decimal};

use super::{Feed, Fx, Report};
use crate::console::Column::{Number, Text};
use crate::console::{count, or_dash, printable, table};
use crate::supervise::Ending;

const BOOK_ROWS: usize = 100;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.book.is_empty() {
            let (shown, rest) = self.book.split_at(self.book.len().min(BOOK_ROWS));
            writeln!(f, "{}", book(shown, self.fx.base))?;
            if !rest.is_empty() {
                let more = count(rest.len() as u64);
                writeln!(f, "and {more} more: --json has them all")?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{}\n\n{}\n", feeds(&self.feeds), edges(&self.edges))?;
        writeln!(f, "{}{}", self.fx, self.summary())
    }
}

impl Report {
    /// How much was read, and in what time.
    pub fn summary(&self) -> String {
        let quotes = count(self.feeds.iter().map(|feed| feed.counts.quotes).sum());
        let trades = count(self.feeds.iter().map(|feed| feed.counts.trades).sum());
        let (seconds, ending) = (self.seconds, after(self.ending));
        format!("Read {quotes} quotes and {trades} trades in {seconds:.3} s{ending}.")
    }
}

/// The end of a sentence about a run.
pub fn after(ending: Ending) -> &'static str {
    match ending {
        Ending::Completed => "",
        Ending::Drained => ", then drained on Ctrl-C",
        Ending::Cancelled => ", then cancelled",
    }
}

fn book(entries: &[Entry], base: Currency) -> String {
    let (bid_base, ask_base) = (format!("bid in {base}"), format!("ask in {base}"));
    let columns = [
        Text("feed"),
        Text("venue"),
        Text("symbol"),
        Text("instrument"),
        Number("bid size"),
        Number("bid"),
        Number("ask"),
        Number("ask size"),
        Number(&bid_base),
        Number(&ask_base),
        Text(""),
    ];
    let number = |value: Option<Decimal>| or_dash(value.map(|value| value.normalize()));
    let row = |entry: &Entry| {
        let BookEntry { quote, base } = &entry.priced.entry;
        let flag = match (quote.is_crossed(), quote.is_locked()) {
            _ if entry.stale == Some(true) => "stale",
            (true, _) => "crossed",
            (_, true) => "locked",
            _ => "",
        };
        [
            quote.listing.feed.to_string(),
            or_dash(quote.listing.venue.as_ref()),
            quote.listing.symbol.to_string(),
            or_dash(quote.listing.instrument.as_ref()),
            number(quote.bid.and_then(|bid| bid.size)),
            number(quote.bid.map(|bid| bid.price)),
            number(quote.ask.map(|ask| ask.price)),
            number(quote.ask.and_then(|ask| ask.size)),
            number(base.bid),
            number(base.ask),
            flag.to_owned(),
        ]
    };
    table(columns, entries.iter().map(row))
}

pub fn feeds(feeds: &[Feed]) -> String {
    let columns = [
        Text("feed"),
        Number("quotes"),
        Number("trades"),
        Number("skipped"),
        Number("malformed"),
    ];
    let row = |Feed { name, counts }: &Feed| {
        [
            name.to_string(),
            count(counts.quotes),
            count(counts.trades),
            count(counts.skipped),
            count(counts.malformed),
        ]
    };
    table(columns, feeds.iter().map(row))
}

pub fn edges(edges: &[EdgeSnapshot]) -> String {
    let columns = [
        Text("edge"),
        Number("capacity"),
        Number("high water"),
        Number("offered"),
        Number("delivered"),
        Number("queued"),
        Text("discarded"),
    ];
    let row = |edge: &EdgeSnapshot| {
        let discards = edge.discarded.iter();
        let discards = discards.map(|(reason, items)| format!("{} {reason}", count(items)));
        [
            edge.name.to_string(),
            count(edge.capacity as u64),
            count(edge.high_water as u64),
            count(edge.offered),
            count(edge.delivered),
            count(edge.queued as u64),
            or_dash(discards.reduce(|all, next| format!("{all}, {next}"))),
        ]
    };
    table(columns, edges.iter().map(row))
}

impl Display for Fx {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (converted, all) = (self.converted, self.converted + self.unconverted);
        let (converted, all, base) = (count(converted), count(all), self.base);
        writeln!(f, "Book entries priced in {base}: {converted} of {all}.")?;
        for (reason, &entries) in &self.reasons {
            writeln!(f, "  {} unconverted: {reason}", count(entries))?;
        }
        let Some(rates) = &self.rates else {
            return Ok(());
        };
        writeln!(
            f,
            "Rates up to {}. Refreshes: {} good, {} failed.",
            rates.newest, rates.refreshes, rates.failed_refreshes
        )?;
        match rates.error.as_ref().map(printable) {
            Some(error) => writeln!(f, "  kept the last good table: {error}"),
            None => Ok(()),
        }
    }
}
