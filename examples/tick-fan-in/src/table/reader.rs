//! Finds the header, then hands out rows.

use super::cells::{Cells, Splitter};
use super::{Column, Columns, Dates, DecimalMark, Header, TableError};
use crate::lines::excerpt;
use crate::market::{Decimal, UnixNanos};

const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_LINES_ABOVE_HEADER: usize = 100;
const MISSING: [&str; 7] = ["N/A", "#N/A", "NA", "NaN", "null", "None", "\\N"];

/// A table with the columns `C`, read a line at a time.
pub(crate) struct Table<C> {
    body: Option<Body<C>>,
    lines_above_header: usize,
    mark: Option<DecimalMark>,
}

struct Body<C> {
    columns: C,
    header_line: Vec<u8>,
    width: usize,
    separator: u8,
    splitter: Splitter,
}

impl<C: Columns> Table<C> {
    pub fn new(mark: Option<DecimalMark>) -> Self {
        Self {
            body: None,
            lines_above_header: 0,
            mark,
        }
    }

    pub fn has_header(&self) -> bool {
        self.body.is_some()
    }

    pub fn into_columns(self) -> Result<C, TableError> {
        self.body
            .map(|body| body.columns)
            .ok_or(TableError::NoHeader(C::EXPECTED))
    }

    /// `None` for a line without data: a title, the header, a comment or an empty row.
    pub fn read(&mut self, line: &[u8]) -> Result<Option<(&C, Row<'_>)>, TableError> {
        match self.body {
            Some(ref mut body) => body.read(line, &mut self.mark),
            None if self.lines_above_header >= MAX_LINES_ABOVE_HEADER => {
                Err(TableError::NoHeader(C::EXPECTED))
            }
            None => {
                self.lines_above_header += 1;
                self.body = Body::under(line)?;
                Ok(None)
            }
        }
    }
}

impl<C: Columns> Body<C> {
    /// The separator is the one under which `line` names the right columns.
    fn under(line: &[u8]) -> Result<Option<Self>, TableError> {
        for separator in SEPARATORS
            .into_iter()
            .filter(|separator| line.contains(separator))
        {
            let mut splitter = Splitter::new(separator);
            let Ok(header) = splitter.split(line).map(Header::new) else {
                continue;
            };
            if let Some(columns) = C::find(&header) {
                header.check_unique()?;
                let (header_line, width) = (line.to_vec(), header.width());
                return Ok(Some(Self {
                    columns,
                    header_line,
                    width,
                    separator,
                    splitter,
                }));
            }
        }
        Ok(None)
    }

    fn read(
        &mut self,
        line: &[u8],
        mark: &mut Option<DecimalMark>,
    ) -> Result<Option<(&C, Row<'_>)>, TableError> {
        // Files joined end to end repeat their header.
        if line == self.header_line || line.starts_with(b"# ") || line.starts_with(b"```") {
            return Ok(None);
        }
        let cells = self.splitter.split(line)?;
        if cells.are_empty_from(0) {
            return Ok(None);
        }
        if cells.len() < self.width || !cells.are_empty_from(self.width) {
            let (found, width) = (cells.len(), self.width);
            return Err(TableError::BadRow(format!(
                "the header has {width} columns, but the row has {found}"
            )));
        }
        if mark.is_none() {
            let numbers = self.columns.numeric().map(|index| cells.get(index));
            *mark = DecimalMark::shown_by(numbers, self.separator)?;
        }
        Ok(Some((
            &self.columns,
            Row {
                cells,
                mark: mark.unwrap_or(DecimalMark::Point),
            },
        )))
    }
}

/// One row of data. An empty cell and a column that the table lacks both read as `None`.
pub(crate) struct Row<'a> {
    cells: Cells<'a>,
    mark: DecimalMark,
}

impl<'a> Row<'a> {
    pub fn text(&self, column: Column) -> Option<&'a str> {
        Some(self.cells.get(column?)).filter(|text| !text.is_empty())
    }

    pub fn required_text(&self, column: Column, name: &str) -> Result<&'a str, TableError> {
        self.text(column).ok_or_else(|| missing(name))
    }

    /// As `text`, for columns in which `N/A` cannot be a name.
    pub fn value(&self, column: Column) -> Option<&'a str> {
        self.text(column)
            .filter(|text| !MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)))
    }

    pub fn decimal(&self, column: Column) -> Result<Option<Decimal>, TableError> {
        let Some(text) = self.value(column) else {
            return Ok(None);
        };
        self.mark.parse(text).map(Some).ok_or_else(|| {
            let (text, mark) = (excerpt(text), self.mark.name());
            TableError::BadRow(format!(
                "{text} is not a number with a decimal {mark} and at most 28 digits"
            ))
        })
    }

    pub fn required_decimal(&self, column: Column, name: &str) -> Result<Decimal, TableError> {
        self.decimal(column)?.ok_or_else(|| missing(name))
    }

    /// A count such as a sequence number, however a spreadsheet has dressed it.
    pub fn whole(&self, column: Column) -> Option<u64> {
        self.mark
            .parse(self.value(column)?)
            .filter(Decimal::is_integer)?
            .try_into()
            .ok()
    }

    /// Reads `text`, taken from this row, as a Unix time or as a date and time.
    pub fn instant(&self, text: &str, dates: &mut Dates) -> Result<Option<UnixNanos>, TableError> {
        if text == "0" {
            return Ok(None);
        }
        let reformatted = || UnixNanos::parse_unix(&self.mark.parse(text)?.to_string());
        let instant = match UnixNanos::parse_unix(text).or_else(reformatted) {
            None => dates.instant(text)?,
            unix => unix,
        };
        instant.map(Some).ok_or_else(|| {
            TableError::BadRow(format!(
                "{} is neither a date nor a Unix time",
                excerpt(text)
            ))
        })
    }
}

fn missing(name: &str) -> TableError {
    TableError::BadRow(format!("the row has no {name}"))
}
