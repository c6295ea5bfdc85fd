use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use jiff::civil::Date;

use crate::market::{Currency, Decimal};
use crate::table::{self, Columns, Dates, FileError, FileFault, Header, Notation, Row, TableError};

/// Counts blank ones too, which take a byte in a file and twenty here.
const MAX_RATES: usize = 2_000_000;

/// Units of each currency per euro, by day. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rates {
    positions: HashMap<Currency, usize>,
    /// Oldest first.
    days: Vec<Day>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Day {
    date: Date,
    /// `date` as days since 1970, which is what a tick's time divides into.
    pub number: i64,
    per_euro: Vec<Option<Decimal>>,
}

impl Day {
    fn new((date, per_euro): (Date, Vec<Option<Decimal>>)) -> Self {
        Self {
            date,
            number: day_number(date),
            per_euro,
        }
    }
}

impl Rates {
    /// A table of one row.
    pub fn of_day(date: Date, per_euro: impl IntoIterator<Item = (Currency, Decimal)>) -> Self {
        let columns = per_euro.into_iter().enumerate();
        let (positions, row) = columns
            .map(|(position, (currency, rate))| ((currency, position), Some(rate)))
            .unzip();
        Self {
            positions,
            days: vec![Day::new((date, row))],
        }
    }

    /// Reads the ECB's daily or history CSV file, with its rows in any order. Blocks.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, has no rates, or has any broken row.
    pub fn load(path: impl AsRef<Path>, notation: Notation) -> Result<Self, FileError> {
        let path = path.as_ref();
        let mut dates = Dates(notation.date_order);
        let mut rows = Vec::new();
        let layout = table::read_file(path, notation, |layout: &Layout, row, line| {
            if (rows.len() + 1) * layout.currencies.len() > MAX_RATES {
                let reason = "the file has more than 2,000,000 rates, blank ones included";
                return Err(TableError::BadRow(reason.to_owned()));
            }
            let date = row.required_text(Some(layout.date), "date")?;
            // Only to learn the order of day and month, which a later row may be first to show.
            let _ = dates.day(date);
            rows.push((line, date.to_owned(), layout.rates(row)?));
            Ok(())
        })?;

        let mut by_date = BTreeMap::new();
        for (line, date, per_euro) in rows {
            let refuse = |error| FileError::new(path, Some(line), error);
            let date = dates.day(&date).map_err(refuse)?;
            if *by_date.entry(date).or_insert_with(|| per_euro.clone()) != per_euro {
                let reason = format!("an earlier row has other rates for {date}");
                return Err(refuse(TableError::BadRow(reason)));
            }
        }
        if by_date.is_empty() {
            return Err(FileError::new(path, None, FileFault::Empty));
        }
        Ok(Self {
            positions: layout
                .currencies
                .iter()
                .map(|&(currency, _)| currency)
                .zip(0..)
                .collect(),
            days: by_date.into_iter().map(Day::new).collect(),
        })
    }

    /// The date of the oldest row.
    pub fn first_date(&self) -> Date {
        self.days[0].date
    }

    /// The date of the newest row.
    pub fn last_date(&self) -> Date {
        self.newest().date
    }

    pub(super) fn newest(&self) -> &Day {
        &self.days[self.days.len() - 1]
    }

    pub(super) fn on_or_before(&self, number: i64) -> Option<&Day> {
        self.days[..self.days.partition_point(|day| day.number <= number)].last()
    }

    pub(super) fn per_euro(&self, day: &Day, currency: Currency) -> Option<Decimal> {
        match self.positions.get(&currency) {
            Some(&position) => day.per_euro[position],
            None => (currency.as_str() == "EUR").then_some(Decimal::ONE),
        }
    }
}

pub(super) fn day_number(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24
}

struct Layout {
    date: usize,
    currencies: Vec<(Currency, usize)>,
}

impl Columns for Layout {
    const EXPECTED: &str = "`Date` and currency codes such as `USD`";

    fn find(header: &Header) -> Option<Self> {
        let date = header.find(&["date", "timeperiod"])?;
        let codes = || {
            let names = header.names().filter(|name| name.len() == 3);
            names.filter_map(|name| Some((name.parse::<Currency>().ok()?, name)))
        };
        // `bid` and `ask` have three letters too.
        codes().find(|(currency, _)| currency.is_listed())?;
        let column = |(currency, name)| Some((currency, header.find(&[name])?));
        let currencies = codes().filter_map(column).collect();
        Some(Self { date, currencies })
    }

    fn numeric(&self) -> impl Iterator<Item = usize> {
        self.currencies.iter().map(|&(_, column)| column)
    }
}

impl Layout {
    fn rates(&self, row: &Row<'_>) -> Result<Vec<Option<Decimal>>, TableError> {
        let rate = |&(currency, column)| match row.decimal(Some(column))? {
            Some(rate) if rate <= Decimal::ZERO => Err(TableError::BadRow(format!(
                "the {currency} rate is {rate}, not above zero"
            ))),
            rate => Ok(rate),
        };
        self.currencies.iter().map(rate).collect()
    }
}
