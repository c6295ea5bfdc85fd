//! Reads reference data, where one broken row spoils the file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Columns, Notation, Row, Table, TableError};
use crate::input::{self, Packed};
use crate::lines::Lines;

/// The ECB's whole history is about 2 MiB.
const MAX_FILE_BYTES: u64 = 256 << 20;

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
    /// It is larger than reference data can be.
    #[error("it is larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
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
    let mut lines = Lines::default();
    lines.push(&read_text(path).map_err(|fault| FileError::new(path, None, fault))?);
    let mut table = Table::new(notation.decimal_mark);
    while let Some(line) = lines.next(true) {
        let read_row = || match table.read(line.bytes?)? {
            Some((columns, row)) => each(columns, &row, line.number),
            None => Ok(()),
        };
        read_row().map_err(|error| FileError::new(path, error.line(line.number), error))?;
    }
    table
        .into_columns()
        .map_err(|error| FileError::new(path, None, error))
}

fn read_text(path: &Path) -> Result<Vec<u8>, FileFault> {
    let (reader, _) = input::open(path)?;
    let mut reader = input::decode_text(reader).take(MAX_FILE_BYTES + 1);
    let mut text = Vec::new();
    reader.read_to_end(&mut text)?;
    match Packed::recognise(&text) {
        Some(packed) => Err(packed.into()),
        None if reader.limit() == 0 => Err(FileFault::TooLarge),
        None if text.is_empty() => Err(FileFault::Empty),
        None => Ok(text),
    }
}
