use std::fmt::Display;
use std::io;
use std::sync::Arc;

use super::{Format, Packed};
use crate::lines::TooLong;
use crate::table::TableError;

/// Why a feed cannot go on. A broken line is no such reason: it is only counted.
#[derive(Debug, thiserror::Error)]
#[error("{feed}{}: {cause}", line.map(|n| format!(":{n}")).unwrap_or_default())]
pub struct FeedError {
    /// The feed's name.
    pub feed: Arc<str>,
    /// The line, frame or record, if one is to blame.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: Cause,
}

/// The cause of a [`FeedError`].
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The file cannot be opened.
    #[error("cannot be opened: {0}")]
    Open(io::Error),
    /// There was nothing but white space.
    #[error("it is empty")]
    Empty,
    /// It is still compressed.
    #[error(transparent)]
    Packed(Packed),
    /// It looks like another format.
    #[error("it looks like {likely}, not {given}: try {likely}=PATH")]
    WrongFormat {
        /// The format it was read as.
        given: Format,
        /// The format it resembles.
        likely: Format,
    },
    /// It resembles no format.
    #[error("it holds no {0} messages; is it market data, one frame a line?")]
    Unrecognised(Format),
    /// It has no quote or trade, and broken lines. This is the reason for the first.
    #[error("no quote or trade could be read, starting here: {0}")]
    NothingReadable(String),
    /// A CSV file's header is wrong, or its notation is ambiguous.
    #[error(transparent)]
    Table(TableError),
    /// A CSV file does not say what it prices.
    #[error("it has no symbol column: give the symbol with --symbol")]
    NoSymbol,
    /// It has more listings than this.
    #[error("it has more than {0} symbols: raise --max-listings if that is right")]
    TooManyListings(u32),
    /// A DBN file is of this schema, which has neither top-of-book quotes nor trades.
    #[error(
        "its schema is {0}; the ones read are mbp-1, cmbp-1, bbo, cbbo, tbbo, tcbbo and trades"
    )]
    UnsupportedSchema(&'static str),
    /// DBN cannot be decoded from here on.
    #[error("it cannot be read as DBN: {0}")]
    InvalidDbn(String),
    /// DBN ends inside its metadata or a record.
    #[error("the file is truncated")]
    Truncated,
    /// DBN was offered as single frames.
    #[error("DBN is a stream, and cannot be read as single frames")]
    NotFramed,
}

/// Why one message gave no ticks. Boxed, as it rides in every result on the hot path.
#[derive(Debug)]
pub(super) enum Reject {
    Malformed(Box<str>),
    Fatal(Box<Cause>),
}

impl Reject {
    #[cold]
    pub fn malformed(reason: impl Display) -> Self {
        Self::Malformed(reason.to_string().into())
    }
}

impl From<Cause> for Reject {
    fn from(cause: Cause) -> Self {
        Self::Fatal(Box::new(cause))
    }
}

impl From<TooLong> for Reject {
    fn from(error: TooLong) -> Self {
        Self::malformed(error)
    }
}

impl From<TableError> for Reject {
    fn from(error: TableError) -> Self {
        match error {
            TableError::BadRow(reason) => Self::Malformed(reason.into()),
            other => Cause::Table(other).into(),
        }
    }
}
