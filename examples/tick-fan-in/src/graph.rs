//! The graph that every command runs.
//!
//! ```text
//! feed ─┐         ┌─ latest (newest quote of each listing) ─ fx ─ [work] ─ book
//! feed ─┼─ split ─┤
//! feed ─┘         └─ trades (every trade, in order) ────────────────────── tape
//! ```

use dataflow_ops::prelude::*;

use crate::book::Book;
use crate::fx::{Priced, Pricer};
use crate::market::{Quote, Tick};
use crate::record::{JsonLines, record};

/// The name of the edge that quotes cross.
pub const LATEST: &str = "latest";

/// Fans `feeds` into `book`. Each feed is one task that writes straight into the two edges.
pub fn build<Feed>(feeds: impl IntoIterator<Item = Feed>, book: Book, setup: Setup) -> Graph
where
    Feed: Publisher<Item = Tick, Receipt = ()> + Send + 'static,
{
    let (quotes, trades) = fan_in(feeds).split([LATEST, "trades"], |tick| match tick {
        Tick::Quote(quote) => Either::Left(quote),
        Tick::Trade(trade) => Either::Right(trade),
    });

    // A quote is state, so a newer one may replace it. A trade is a fact, so its feed waits.
    let quotes = match setup.delivery {
        Delivery::Latest => {
            quotes.on_backpressure_latest_by(capacity!(65_536), Wait, |quote| quote.listing.id)
        }
        Delivery::Lossless => quotes.bounded(capacity!(256), Wait),
    };
    let trades = trades.bounded(capacity!(256), Wait);

    let mut graph = Graph::new();
    let priced = quotes.map(move |quote| setup.pricer.price(quote));
    if let Some(mut work) = setup.work {
        // On a thread of its own it may block, and it never queues behind the feeds' tasks.
        let keep = move |priced: Priced| {
            work(&priced.entry.quote);
            book.update(priced);
        };
        graph.sink_on_own_thread("book", record(priced, setup.quotes_out, keep));
    } else {
        let keep = move |priced| book.update(priced);
        graph.sink("book", record(priced, setup.quotes_out, keep));
    }
    graph.sink("tape", record(trades, setup.trades_out, drop).lossless());
    graph
}

/// What differs from one run of the graph to the next.
pub struct Setup {
    /// Which quotes reach the book.
    pub delivery: Delivery,
    /// Converts them to the base currency.
    pub pricer: Pricer,
    /// Is done with each quote before it enters the book.
    pub work: Option<Work>,
    /// Gets each delivered quote.
    pub quotes_out: Option<JsonLines>,
    /// Gets every trade.
    pub trades_out: Option<JsonLines>,
}

/// What becomes of quotes while the book is behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Only the newest of each listing is kept, and the feeds go on.
    Latest,
    /// All are kept, and the feeds wait.
    Lossless,
}

/// A blocking call for each delivered quote: a risk check, say, or a database write.
pub type Work = Box<dyn FnMut(&Quote) + Send>;
