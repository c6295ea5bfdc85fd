//! An entry that has been read.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use redis::{FromRedisValue, ParsingError, RedisWrite, ToRedisArgs, Value};

/// An entry's place in its stream, written `1700000000000-3`. A later entry has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId {
    /// When Redis added it, in milliseconds since 1970, unless its writer chose the id.
    pub millis: u64,
    /// Its place among the entries of that millisecond.
    pub sequence: u64,
}

/// Text that is no [`EntryId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an entry id is two whole numbers, such as 1700000000000-3")]
pub struct ParseEntryIdError;

impl EntryId {
    /// Before every entry.
    pub const MIN: Self = Self::new(0, 0);
    /// After every other id.
    pub const MAX: Self = Self::new(u64::MAX, u64::MAX);

    /// The id `millis-sequence`.
    pub const fn new(millis: u64, sequence: u64) -> Self {
        Self { millis, sequence }
    }

    pub(super) fn next(self) -> Option<Self> {
        match self.sequence.checked_add(1) {
            Some(sequence) => Some(Self::new(self.millis, sequence)),
            None => Some(Self::new(self.millis.checked_add(1)?, 0)),
        }
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.millis, self.sequence)
    }
}

impl FromStr for EntryId {
    type Err = ParseEntryIdError;

    fn from_str(text: &str) -> Result<Self, ParseEntryIdError> {
        let (millis, sequence) = text.split_once('-').ok_or(ParseEntryIdError)?;
        let number = |text: &str| text.parse().map_err(|_| ParseEntryIdError);
        Ok(Self::new(number(millis)?, number(sequence)?))
    }
}

impl ToRedisArgs for EntryId {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        out.write_arg_fmt(self);
    }
}

impl FromRedisValue for EntryId {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let id = String::from_redis_value(value)?.parse();
        id.map_err(|fault: ParseEntryIdError| fault.to_string().into())
    }
}

/// Who reads a stream, and where its dead letters go.
#[derive(Debug)]
pub(super) struct Origin {
    pub(super) stream: Arc<str>,
    pub(super) group: String,
    pub(super) consumer: String,
    pub(super) dead_letters: Arc<str>,
}

/// An entry of a stream. Clones share its fields.
#[derive(Clone)]
pub struct Entry(Arc<Contents>);

struct Contents {
    origin: Arc<Origin>,
    id: EntryId,
    deliveries: u64,
    previous: Option<EntryId>,
    /// Names and values in turn, in the buffers in which they were read.
    parts: Vec<Value>,
}

impl Entry {
    pub(super) fn parse(
        reply: Value,
        origin: &Arc<Origin>,
        deliveries: u64,
        previous: Option<EntryId>,
    ) -> Result<Self, ParsingError> {
        let pair = reply.into_sequence().ok().map(<[Value; 2]>::try_from);
        let Some(Ok([id, Value::Array(parts)])) = pair else {
            return Err("an entry is an id and its fields".into());
        };
        Ok(Self(Arc::new(Contents {
            origin: origin.clone(),
            id: EntryId::from_redis_value(id)?,
            deliveries,
            previous,
            parts,
        })))
    }

    /// The key of its stream.
    pub fn stream(&self) -> &str {
        &self.0.origin.stream
    }

    /// Its place in that stream. An entry that is delivered again can come after newer ones, so
    /// compare ids before letting one overwrite another's result.
    pub fn id(&self) -> EntryId {
        self.0.id
    }

    /// The entry before it in its stream, whichever member got that, if it is known. At a first
    /// delivery that takes [gap detection](super::Source::with_gap_detection), which does not see
    /// the `XDEL` of an unread entry.
    pub fn previous(&self) -> Option<EntryId> {
        self.0.previous
    }

    /// How often the group has been given it, counting this time.
    pub fn deliveries(&self) -> u64 {
        self.0.deliveries
    }

    /// The value of its last field called `name`.
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&[u8]> {
        let field = self.fields().rfind(|field| field.0 == name.as_ref());
        field.map(|(_, value)| value)
    }

    /// Its names and values, in the order in which they were written.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> + ExactSizeIterator {
        let (pairs, _) = self.0.parts.as_chunks();
        pairs
            .iter()
            .map(|[name, value]| (bytes(name), bytes(value)))
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.0.origin
    }
}

fn bytes(part: &Value) -> &[u8] {
    match part {
        Value::BulkString(bytes) => bytes,
        _ => &[],
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} ", self.stream(), self.id())?;
        let text = String::from_utf8_lossy;
        let fields = self.fields().map(|(name, value)| (text(name), text(value)));
        f.debug_map().entries(fields).finish()
    }
}
