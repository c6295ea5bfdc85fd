//! Quotes or trades in a table.

use super::error::Reject;
use super::listings::Key;
use super::sink::{Sink, trade_id};
use super::{Cause, Options};
use crate::market::{Level, Quote, Side, Stamp, Trade, UnixNanos};
use crate::table::{Column, Columns, Dates, Header, Row, Table, TableError};

// Spellings, the preferred one first.
const VENUE: &[&str] = &["exchange", "venue", "exch"];
#[rustfmt::skip]
const SYMBOL: &[&str] = &[
    "symbol", "sym", "ticker", "pair", "currencypair", "productid", "instid", "instrument",
    "instrumentname", "instrumentid", "market",
];
#[rustfmt::skip]
const TIME: &[&str] = &[
    "timestamp", "datetime", "time", "ts", "tsevent", "exchangetimestamp", "exchangetime",
    "venuetime", "transactiontime", "transacttime", "eventtime", "quotetime", "tradetime",
    "gmttime", "utctime", "timeutc", "timestamputc", "datetimeutc", "timestampms", "timestampus",
    "timestampns", "unixtime", "epoch",
];
#[rustfmt::skip]
const RECEIVE_TIME: &[&str] = &[
    "localtimestamp", "receivetime", "receivetimestamp", "receivedat", "received",
    "receipttimestamp", "recvtime", "tsrecv", "localts",
];
const SEQUENCE: &[&str] = &["sequence", "sequencenumber", "seq", "seqnum", "updateid"];
const BID: &[&str] = &["bid", "bestbid", "bid1", "bids0"];
const ASK: &[&str] = &["ask", "bestask", "ask1", "asks0", "offer", "bestoffer"];
const PRICE: &[&str] = &["price", "px"];
const SIZE: &[&str] = &["size", "amount", "quantity", "qty", "sz", "volume", "vol"];

pub(super) struct CsvFeed {
    table: Table<Layout>,
    dates: Dates,
    symbol: Option<String>,
}

impl CsvFeed {
    pub fn new(options: &Options) -> Self {
        Self {
            table: Table::new(options.notation.decimal_mark),
            dates: Dates(options.notation.date_order),
            symbol: options.symbol.clone(),
        }
    }

    pub fn check_header(&self) -> Result<(), TableError> {
        self.table
            .has_header()
            .then_some(())
            .ok_or(TableError::NoHeader(Layout::EXPECTED))
    }

    pub fn decode(
        &mut self,
        line: &[u8],
        received: Option<UnixNanos>,
        sink: &mut Sink,
    ) -> Result<(), Reject> {
        let Some((layout, row)) = self.table.read(line)? else {
            return Ok(());
        };
        let symbol = match layout.symbol {
            Some(_) => row.required_text(layout.symbol, "symbol")?,
            None => self
                .symbol
                .as_deref()
                .ok_or_else(|| Reject::from(Cause::NoSymbol))?,
        };
        let key = Key::new(row.text(layout.venue), symbol);
        let mut stamp = layout.stamp(&row, &mut self.dates)?;
        stamp.receive_time = stamp.receive_time.or(received);
        match layout.kind {
            Kind::Quotes { bid, ask } => {
                let (bid, ask) = (bid.level(&row)?, ask.level(&row)?);
                let listing = sink.listings.intern(key)?;
                sink.quote(Quote {
                    listing,
                    bid,
                    ask,
                    stamp,
                });
            }
            Kind::Trades { amounts, side, id } => {
                let price = row.required_decimal(amounts.price, "price")?;
                let size = row.required_decimal(amounts.size, "size")?;
                let side = row.text(side).and_then(Side::recognise);
                let id = trade_id(row.value(id))?;
                let listing = sink.listings.intern(key)?;
                sink.trade(Trade {
                    listing,
                    price,
                    size,
                    side,
                    id,
                    stamp,
                });
            }
        }
        Ok(())
    }
}

/// Whether these lines open a table of quotes or trades.
pub(super) fn has_header<'a>(mut lines: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut table = Table::<Layout>::new(None);
    lines.find(|line| table.read(line).is_err() || table.has_header());
    table.has_header()
}

struct Layout {
    venue: Column,
    symbol: Column,
    date: Column,
    time: Column,
    receive_time: Column,
    sequence: Column,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Quotes {
        bid: Amounts,
        ask: Amounts,
    },
    Trades {
        amounts: Amounts,
        side: Column,
        id: Column,
    },
}

/// A price column and its size column.
#[derive(Clone, Copy)]
struct Amounts {
    price: Column,
    size: Column,
}

impl Amounts {
    /// Finds the columns that are named by one of `prefixes` and a word for price or size.
    fn find(header: &Header, prefixes: &[&str]) -> Self {
        let column = |words: &[&str]| {
            let join = |prefix| words.iter().map(move |word| format!("{prefix}{word}"));
            header.find(&prefixes.iter().flat_map(join).collect::<Vec<_>>())
        };
        Self {
            price: column(PRICE),
            size: column(SIZE),
        }
    }

    /// As `find`, but a bare `bid` or `ask` is a price too.
    fn find_side(header: &Header, names: &[&str]) -> Option<Self> {
        let Self { price, size } = Self::find(header, names);
        Some(Self {
            price: Some(price.or_else(|| header.find(names))?),
            size,
        })
    }

    fn level(self, row: &Row<'_>) -> Result<Option<Level>, TableError> {
        Ok(Level::of(row.decimal(self.price)?, row.decimal(self.size)?))
    }
}

impl Kind {
    fn find(header: &Header) -> Option<Self> {
        if let Some((bid, ask)) =
            Amounts::find_side(header, BID).zip(Amounts::find_side(header, ASK))
        {
            return Some(Self::Quotes { bid, ask });
        }
        // Book updates have a price and a size too, and Databento's exports may scale the price.
        let is_book = header.names().any(|name| {
            matches!(name, "issnapshot" | "rtype") || BID.contains(&name) || ASK.contains(&name)
        });
        let amounts = Amounts::find(header, &["", "trade", "last"]);
        (!is_book && amounts.price.is_some() && amounts.size.is_some()).then(|| Self::Trades {
            amounts,
            side: header.find(&["side", "takerside", "aggressorside", "direction"]),
            id: header.find(&["tradeid", "id", "aggtradeid"]),
        })
    }
}

impl Columns for Layout {
    const EXPECTED: &str = "`bid` and `ask` (quotes), or `price` and `size` (trades)";

    fn find(header: &Header) -> Option<Self> {
        Some(Self {
            kind: Kind::find(header)?,
            venue: header.find(VENUE),
            symbol: header.find(SYMBOL),
            date: header.find(&["date"]),
            time: header.find(TIME),
            receive_time: header.find(RECEIVE_TIME),
            sequence: header.find(SEQUENCE),
        })
    }

    fn numeric(&self) -> impl Iterator<Item = usize> {
        let amounts = match self.kind {
            Kind::Quotes { bid, ask } => [Some(bid), Some(ask)],
            Kind::Trades { amounts, .. } => [Some(amounts), None],
        };
        amounts
            .into_iter()
            .flatten()
            .flat_map(|it| [it.price, it.size])
            .flatten()
    }
}

impl Layout {
    fn stamp(&self, row: &Row<'_>, dates: &mut Dates) -> Result<Stamp, TableError> {
        let mut instant = |text: Option<&str>| text.map_or(Ok(None), |it| row.instant(it, dates));
        let venue_time = match (row.value(self.date), row.value(self.time)) {
            (Some(date), Some(clock)) if is_time_of_day(clock) => {
                instant(Some(&format!("{date} {clock}")))?
            }
            (date, time) => instant(time.or(date))?,
        };
        let receive_time = instant(row.value(self.receive_time))?;
        Ok(Stamp {
            venue_time,
            receive_time,
            sequence: row.whole(self.sequence),
        })
    }
}

fn is_time_of_day(text: &str) -> bool {
    matches!(text.find(':'), Some(1 | 2))
}
