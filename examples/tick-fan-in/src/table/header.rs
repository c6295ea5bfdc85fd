//! Finds columns by name.

use std::cell::Cell;

use super::TableError;
use super::cells::Cells;

/// A position in the row, if the table has that column.
pub(crate) type Column = Option<usize>;

/// Where one kind of table keeps what.
pub(crate) trait Columns: Sized {
    /// Completes "found no header row with the columns".
    const EXPECTED: &str;

    /// `None` if this row is not the header.
    fn find(header: &Header) -> Option<Self>;

    /// The columns whose values show which decimal mark the table uses.
    fn numeric(&self) -> impl Iterator<Item = usize> {
        std::iter::empty()
    }
}

/// A row that may be the header, each name cut down to its letters and digits in lower case:
/// `Bid Price`, `bid_price` and `bidPrice` are all `bidprice`.
pub(crate) struct Header {
    names: Vec<String>,
    duplicate: Cell<Column>,
}

impl Header {
    pub(super) fn new(cells: Cells<'_>) -> Self {
        let simplify = |cell: &str| {
            cell.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "")
        };
        Self {
            names: cells.iter().map(simplify).collect(),
            duplicate: Cell::new(None),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The column with the earliest of these spellings.
    pub fn find(&self, spellings: &[impl AsRef<str>]) -> Column {
        spellings.iter().find_map(|spelling| {
            let mut matches = (0..self.names.len()).filter(|&i| self.names[i] == spelling.as_ref());
            let first = matches.next()?;
            self.duplicate.set(self.duplicate.get().or(matches.next()));
            Some(first)
        })
    }

    /// How many cells a row needs to reach the last named column.
    pub(super) fn width(&self) -> usize {
        self.names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Fails if a column that was looked up has a namesake.
    pub(super) fn check_unique(&self) -> Result<(), TableError> {
        match self.duplicate.get() {
            Some(index) => Err(TableError::DuplicateColumn(self.names[index].clone())),
            None => Ok(()),
        }
    }
}
