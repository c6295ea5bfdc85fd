//! The graph that every command runs. `tick-fan-in plan` draws it.

use dataflow_ops::prelude::*;

use crate::book::Book;
use crate::fx::{Priced, Pricer};
use crate::market::{Quote, Tick, Trade};
use crate::record::{JsonLines, record};

/// The name of the edge that quotes cross.
pub const LATEST: &str = "latest";

/// Fans `feeds` into `book`. Each feed is one task that writes straight into the two edges.
pub fn build<Feed>(feeds: impl IntoIterator<Item = Feed>, book: Book, setup: Setup) -> Graph
where
    Feed: Publisher<Item = Tick, Receipt = ()> + Send + 'static,
{
    let Setup {
        delivery,
        pricer,
        mut work,
        quotes_out,
        trades_out,
    } = setup;
    // On a thread of its own a book may block, and it never queues behind the feeds' tasks.
    let blocks = work.is_some();
    let book = scopeguard::guard(book, |book| book.close());
    let keep = move |priced: Priced| {
        work.iter_mut().for_each(|work| work(&priced.entry.quote));
        book.update(priced);
    };

    let market = pipeline! {
        fan_in(feeds) -> split(quote_or_trade) => {
            // A quote is state, so a newer one may replace it.
            -[latest: match delivery {
                Delivery::Latest => latest_by(65_536, Wait, |quote| quote.listing.id),
                Delivery::Lossless => queue(256, Wait),
            }]-> fx: map(move |quote| pricer.price(quote))
                -> sink book on_own_thread if blocks: record(_, quotes_out, keep);

            // A trade is a fact, so its feed waits.
            -[trades: queue(256, Wait)]-> lossless sink tape: record(_, trades_out, drop);
        }
    };
    // A quote shares its listing, and owns nothing else.
    market.graph.with_heap_per_item(LATEST, 0)
}

fn quote_or_trade(tick: Tick) -> Either<Quote, Trade> {
    match tick {
        Tick::Quote(quote) => Either::Left(quote),
        Tick::Trade(trade) => Either::Right(trade),
    }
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

impl Delivery {
    /// What `--lossless` chooses.
    pub fn lossless_if(lossless: bool) -> Self {
        if lossless {
            Self::Lossless
        } else {
            Self::Latest
        }
    }
}

/// A blocking call for each delivered quote: a risk check, say, or a database write.
pub type Work = Box<dyn FnMut(&Quote) + Send>;
