//! One reader for every CSV file: feeds, FX rates and instruments.
//!
//! It takes tables as spreadsheets save them: any of four separators, titles above the header,
//! names in any case, empty rows, decimal commas and local dates. Where a value could mean two
//! things it stops and names the [`Notation`] that would settle it.
//!
//! A row is one line, so a stray quote costs that row and not the rest of a feed.

mod cells;
mod dates;
mod file;
mod header;
mod numbers;
mod reader;

pub use dates::DateOrder;
pub(crate) use dates::Dates;
pub(crate) use file::read_file;
pub use file::{FileError, FileFault};
pub(crate) use header::{Column, Columns, Header};
pub use numbers::DecimalMark;
pub(crate) use reader::{Row, Table};

use crate::lines::{TooLong, excerpt};

/// How a table writes what it could write in two ways. What is left out is learnt from the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Notation {
    /// How CSV files mean a date like 01/02/2024, where they do not show it
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// How CSV files mean a number like 1,234, where they do not show it
    #[arg(long, value_name = "MARK")]
    pub decimal_mark: Option<DecimalMark>,
}

/// Why a table, or one row of it, cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    /// No line near the top names the columns that are needed, which are given.
    #[error("found no header row with the columns {0}")]
    NoHeader(&'static str),
    /// A column that is needed appears twice.
    #[error("two columns are named {}: remove or rename one", excerpt(.0))]
    DuplicateColumn(String),
    /// A comma may mark either decimals or thousands.
    #[error("{} may hold decimals or thousands: pass --decimal-mark comma or point", excerpt(.0))]
    AmbiguousNumber(String),
    /// Day and month may come in either order.
    #[error("{} may be two dates: pass --date-order day-first or month-first", excerpt(.0))]
    AmbiguousDate(String),
    /// This row is broken. Later ones may be fine.
    #[error("{0}")]
    BadRow(String),
}

impl From<TooLong> for TableError {
    fn from(error: TooLong) -> Self {
        Self::BadRow(error.to_string())
    }
}

impl TableError {
    /// The line to blame for an error met on line `current`. None is for a missing header.
    pub(crate) fn line(&self, current: u64) -> Option<u64> {
        (!matches!(self, Self::NoHeader(_))).then_some(current)
    }
}
