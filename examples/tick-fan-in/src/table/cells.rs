//! Splits one line into cells.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::TableError;

/// Far above any real table. It bounds what a line of nothing but separators can cost.
const MAX_CELLS: usize = 4096;

pub(super) struct Splitter {
    reader: Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            unquoted: Vec::new(),
            ends: vec![0; MAX_CELLS],
        }
    }

    pub fn split(&mut self, line: &[u8]) -> Result<Cells<'_>, TableError> {
        if memchr::memchr_iter(b'"', line).count() % 2 == 1 {
            let reason = "a quote is left open (a cell cannot span lines)";
            return Err(TableError::BadRow(reason.to_owned()));
        }
        // One byte more, as the reader wants room before it looks at the line end.
        self.unquoted.resize(line.len() + 1, 0);
        self.reader.reset();
        let (_, _, length, count) =
            self.reader
                .read_record(line, &mut self.unquoted, &mut self.ends);
        let (result, _, _, last) =
            self.reader
                .read_record(&[], &mut self.unquoted[length..], &mut self.ends[count..]);
        if result == ReadRecordResult::OutputEndsFull {
            return Err(TableError::BadRow(format!(
                "the row has more than {MAX_CELLS} cells"
            )));
        }
        Ok(Cells {
            bytes: &self.unquoted[..length],
            ends: &self.ends[..count + last],
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    bytes: &'a [u8],
    ends: &'a [usize],
}

impl<'a> Cells<'a> {
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// The trimmed cell. Bytes that are not UTF-8 read as U+FFFD, which is valid in no column
    /// that is used and harmless in the others.
    pub fn get(self, index: usize) -> &'a str {
        let Some(&end) = self.ends.get(index) else {
            return "";
        };
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.ends[previous]);
        let cell = str::from_utf8(&self.bytes[start..end]).unwrap_or("\u{fffd}");
        // Quotes survive splitting when a space comes before them.
        cell.trim_matches(|c: char| c.is_whitespace() || c == '"')
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.get(index))
    }

    pub fn are_empty_from(self, first: usize) -> bool {
        (first..self.len()).all(|index| self.get(index).is_empty())
    }
}
