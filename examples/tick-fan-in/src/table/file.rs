//! Reads reference data, where one broken row spoils the file.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{Columns, Notation, Row, Table, TableError};
use crate::input::{self, Packed};
use crate::lines::Lines;

/// Why a rates or instruments file was refused.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {fault}", path.display(), line.map(|n| format!(":{n}")).unwrap_or_default())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line, if one is to blame.
    pub line: Option<u64>,
    /// What is wrong.
    pub fault: FileFault,
}

/// The cause of a [`FileError`].
#[derive(Debug, thiserror::Error)]
pub enum FileFault {
    /// It cannot be opened, read or unpacked.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is still compressed.
    #[error(transparent)]
    Packed(#[from] Packed),
    /// Its header or a row is wrong.
    #[error(transparent)]
    Table(#[from] TableError),
    /// It holds no data.
    #[error("it has no rows of data")]
    Empty,
}

impl FileError {
    pub(crate) fn new(path: &Path, line: Option<u64>, fault: impl Into<FileFault>) -> Self {
        Self {
            path: path.to_owned(),
            line,
            fault: fault.into(),
        }
    }
}

/// Calls `each` with every row of data and its line number. Returns the table's columns.
pub(crate) fn read_file<C: Columns>(
    path: &Path,
    notation: Notation,
    mut each: impl FnMut(&C, &Row<'_>, u64) -> Result<(), TableError>,
) -> Result<C, FileError> {
    let whole_file = |fault: FileFault| FileError::new(path, None, fault);
    let (reader, _) = input::open(path).map_err(|error| whole_file(error.into()))?;
    let mut reader = BufReader::new(input::decode_text(reader));
    let mut lines = Lines::default();
    let mut table = Table::new(notation.decimal_mark);
    let mut is_empty = true;
    loop {
        let chunk = reader
            .fill_buf()
            .map_err(|error| whole_file(error.into()))?;
        if is_empty && let Some(packed) = Packed::recognise(chunk) {
            return Err(whole_file(packed.into()));
        }
        let length = chunk.len();
        lines.push(chunk);
        reader.consume(length);
        is_empty &= length == 0;
        while let Some(line) = lines.next(length == 0) {
            let bytes = line
                .bytes
                .map_err(|error| TableError::BadRow(error.to_string()));
            bytes
                .and_then(|bytes| table.read(bytes))
                .and_then(|row| {
                    row.map_or(Ok(()), |(columns, row)| each(columns, &row, line.number))
                })
                .map_err(|error| FileError::new(path, error.line(line.number), error))?;
        }
        match (length, is_empty) {
            (0, true) => return Err(whole_file(FileFault::Empty)),
            (0, false) => {
                return table
                    .into_columns()
                    .map_err(|error| whole_file(error.into()));
            }
            _ => {}
        }
    }
}
