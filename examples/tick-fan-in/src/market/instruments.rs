use std::path::Path;

use foldhash::HashMap;
use smol_str::{SmolStr, ToSmolStr};

use super::{Currency, check_name, symbol};
use crate::lines::excerpt;
use crate::table::{self, Column, Columns, FileError, Header, Notation, Row, TableError};

/// What a symbol stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub instrument: Option<SmolStr>,
    pub currency: Option<Currency>,
}

impl Meaning {
    fn of_symbol(symbol: &str) -> Option<Self> {
        let (instrument, currency) = symbol::interpret(symbol)?;
        Some(Self {
            instrument: Some(instrument.into()),
            currency: Some(currency),
        })
    }
}

/// Venue and symbol, without regard to letter case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key(Option<String>, String);

impl Key {
    fn new(venue: Option<&str>, symbol: &str) -> Self {
        Self(venue.map(str::to_uppercase), symbol.to_uppercase())
    }
}

/// The user's word on what symbols mean. It overrides what their spelling suggests.
#[derive(Clone, Debug, Default)]
pub struct Instruments(HashMap<Key, Meaning>);

impl Instruments {
    /// Reads a CSV file with a `symbol` column, and `instrument`, `currency` or both.
    ///
    /// `base` and `quote` may stand in for those two. A `venue` confines its row to that venue.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, a row is broken, or two rows disagree.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let mut meanings = HashMap::default();
        table::read_file(
            path.as_ref(),
            Notation::default(),
            |columns: &Layout, row, _| {
                let symbol = row.required_text(columns.symbol, "symbol")?;
                check_name("symbol", symbol).map_err(TableError::BadRow)?;
                let meaning = columns.meaning(row)?;
                let key = Key::new(row.text(columns.venue), symbol);
                match meanings.insert(key, meaning.clone()) {
                    Some(earlier) if earlier != meaning => Err(TableError::BadRow(format!(
                        "an earlier row says otherwise about {}",
                        excerpt(symbol)
                    ))),
                    _ => Ok(()),
                }
            },
        )?;
        Ok(Self(meanings))
    }

    /// A DBN listing, which has an `instrument_id`, may be entered under that too. Its symbol is
    /// never split: `ESM4` and `AAPL` say nothing about a currency.
    pub(crate) fn meaning(
        &self,
        venue: Option<&str>,
        symbol: &str,
        instrument_id: Option<u32>,
    ) -> Meaning {
        let entered = |name: &str| {
            [venue, None]
                .into_iter()
                .find_map(|venue| self.0.get(&Key::new(venue, name)).cloned())
        };
        match instrument_id {
            Some(id) => entered(&id.to_smolstr()).or_else(|| entered(symbol)),
            None => entered(symbol).or_else(|| Meaning::of_symbol(symbol)),
        }
        .unwrap_or_default()
    }
}

struct Layout {
    venue: Column,
    symbol: Column,
    instrument: Column,
    base: Column,
    currency: Column,
}

impl Columns for Layout {
    const EXPECTED: &str = "`symbol`, and `instrument` or `currency`";

    fn find(header: &Header) -> Option<Self> {
        let layout = Self {
            venue: header.find(&["venue", "exchange", "publisher"]),
            symbol: header.find(&["symbol", "ticker", "rawsymbol", "instrumentid"]),
            instrument: header.find(&["instrument", "pair"]),
            base: header.find(&["base", "basecurrency", "baseasset"]),
            currency: header.find(&["currency", "ccy", "quote", "quotecurrency", "quoteasset"]),
        };
        (layout.symbol.is_some() && layout.instrument.or(layout.currency).is_some())
            .then_some(layout)
    }
}

impl Layout {
    fn meaning(&self, row: &Row<'_>) -> Result<Meaning, TableError> {
        let currency = row
            .text(self.currency)
            .map(str::parse::<Currency>)
            .transpose();
        let currency = currency.map_err(|error| TableError::BadRow(error.to_string()))?;
        let from_parts = || {
            Some(smol_str::format_smolstr!(
                "{}/{}",
                row.text(self.base)?,
                currency?
            ))
        };
        let instrument = row
            .text(self.instrument)
            .map(SmolStr::from)
            .or_else(from_parts);
        if let Some(name) = &instrument {
            check_name("instrument", name).map_err(TableError::BadRow)?;
        }
        let pair = instrument.as_deref().filter(|name| name.contains('/'));
        let pair = pair.and_then(Meaning::of_symbol).unwrap_or_default();
        Ok(Meaning {
            instrument: pair.instrument.or(instrument),
            currency: currency.or(pair.currency),
        })
    }
}
