//! An entry to write.

use std::fmt;

use redis::{RedisWrite, ToRedisArgs};

/// An entry for a sink to add. Redis gives it its id.
///
/// ```
/// use dataflow_io::redis::NewEntry;
///
/// let entry = NewEntry::new("bid", "58840.63").with("ask", "58848.09").keyed("BTCUSD");
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct NewEntry {
    /// Names and values in turn, each after its length.
    parts: Vec<u8>,
    fields: usize,
    shard: Shard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shard {
    Unchosen,
    Hash(u32),
    Index(usize),
}

impl NewEntry {
    /// The most fields that a sink takes in one entry, which is what a Lua script can pass on.
    pub const MAX_FIELDS: usize = 3_900;

    /// An entry with one field.
    pub fn new(name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        Self::empty().with(name, value)
    }

    pub(super) fn empty() -> Self {
        Self {
            parts: Vec::new(),
            fields: 0,
            shard: Shard::Unchosen,
        }
    }

    /// Adds a field.
    pub fn with(mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        let (name, value) = (name.as_ref(), value.as_ref());
        let lengths = 2 * size_of::<usize>();
        self.parts.reserve(lengths + name.len() + value.len());
        for part in [name, value] {
            self.parts.extend_from_slice(&part.len().to_ne_bytes());
            self.parts.extend_from_slice(part);
        }
        self.fields += 1;
        self
    }

    /// Sends it to the same one of the sink's streams as every entry with this `key`: the one at
    /// the key's CRC-32, as zlib computes it, modulo their number. The key is not stored.
    pub fn keyed(mut self, key: impl AsRef<[u8]>) -> Self {
        self.shard = Shard::Hash(crc32fast::hash(key.as_ref()));
        self
    }

    /// Sends it to the sink's stream at `index`.
    pub fn in_shard(mut self, index: usize) -> Self {
        self.shard = Shard::Index(index);
        self
    }

    /// The one of `streams` that it goes to, or why it cannot be written.
    pub(super) fn choose<'a, S>(&self, streams: &'a [S]) -> Result<&'a S, String> {
        let (fields, most, shards) = (self.fields, Self::MAX_FIELDS, streams.len());
        if fields > most {
            return Err(format!(
                "an entry has {fields} fields, and the most is {most}"
            ));
        }
        let index = match self.shard {
            Shard::Unchosen if shards > 1 => {
                return Err(format!(
                    "the sink has {shards} streams, so each entry needs `keyed` or `in_shard`"
                ));
            }
            Shard::Unchosen => 0,
            Shard::Hash(hash) => hash as usize % shards.max(1),
            Shard::Index(index) => index,
        };
        let missing = || format!("an entry is for shard {index}, and the sink has {shards}");
        streams.get(index).ok_or_else(missing)
    }

    pub(super) fn bytes(&self) -> usize {
        self.parts.len()
    }

    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.parts[..];
        std::iter::from_fn(move || {
            let (length, tail) = rest.split_first_chunk()?;
            let part;
            (part, rest) = tail.split_at(usize::from_ne_bytes(*length));
            Some(part)
        })
    }
}

/// Its names and values, as `XADD` takes them.
impl ToRedisArgs for NewEntry {
    fn write_redis_args<W: ?Sized + RedisWrite>(&self, out: &mut W) {
        self.parts().for_each(|part| out.write_arg(part));
    }

    fn num_of_args(&self) -> usize {
        2 * self.fields
    }
}

impl fmt::Debug for NewEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.parts().map(String::from_utf8_lossy).collect();
        let mut entry = f.debug_tuple("NewEntry");
        entry.field(&parts).field(&self.shard).finish()
    }
}
