use std::fmt;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rdkafka::message::{BorrowedMessage, Headers, Message as _};

/// A page is closed at so many records or bytes, which is what one record that is kept can pin.
const PAGE_RECORDS: usize = 64;
const PAGE_BYTES: usize = 8 * 1024;

/// A record of a topic.
///
/// A clone copies no bytes. It shares its memory with up to 64 neighbours, of 8 KiB together, so
/// copy out what you keep for long.
#[derive(Clone)]
pub struct Record {
    page: Arc<Page>,
    index: usize,
}

/// Consecutive records of one partition, which cost a few allocations between them.
struct Page {
    topic: Arc<str>,
    partition: i32,
    contents: Contents,
}

#[derive(Clone, Default)]
struct Contents {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    /// Names in `names`, and values in `bytes`.
    headers: Vec<(Span, Option<Span>)>,
    names: String,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: i64,
    millis: Option<u64>,
    key: Option<Span>,
    payload: Option<Span>,
    headers: Span,
}

/// The protocol keeps a record below 2 GiB.
#[derive(Clone, Copy)]
struct Span(u32, u32);

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self(start as u32, end as u32)
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl Record {
    /// Its topic.
    pub fn topic(&self) -> &str {
        &self.page.topic
    }

    /// Its partition.
    pub fn partition(&self) -> i32 {
        self.page.partition
    }

    /// Its place in the partition. Offsets rise, and can have gaps.
    #[inline]
    pub fn offset(&self) -> i64 {
        self.entry().offset
    }

    /// Its key, if it has one.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        self.bytes(self.entry().key)
    }

    /// Its value. A tombstone has none.
    #[inline]
    pub fn payload(&self) -> Option<&[u8]> {
        self.bytes(self.entry().payload)
    }

    /// When it was made or appended, as its topic is set up, to the millisecond.
    pub fn time(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(self.entry().millis?))
    }

    /// Its headers in order. A name can repeat, and a value can be null.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = (&str, Option<&[u8]>)> {
        let Contents { headers, names, .. } = &self.page.contents;
        let own = headers[self.entry().headers.range()].iter();
        own.map(|&(name, value)| (&names[name.range()], self.bytes(value)))
    }

    /// The value of its last header called `name`.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.headers().rfind(|header| header.0 == name)?.1
    }

    #[inline]
    fn entry(&self) -> &Entry {
        &self.page.contents.entries[self.index]
    }

    #[inline]
    fn bytes(&self, span: Option<Span>) -> Option<&[u8]> {
        Some(&self.page.contents.bytes[span?.range()])
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Record")
            .field("topic", &self.topic())
            .field("partition", &self.partition())
            .field("offset", &self.offset())
            .field("key", &self.key().map(String::from_utf8_lossy))
            .field("payload", &self.payload().map(String::from_utf8_lossy))
            .finish_non_exhaustive()
    }
}

/// Copies messages out of librdkafka, where each would keep its whole fetch alive.
pub(super) struct Pages {
    reads_headers: bool,
    /// The topic and partition of the page that is being filled.
    open: Option<(Arc<str>, i32)>,
    contents: Contents,
    records: Vec<Record>,
}

impl Pages {
    pub(super) fn new(reads_headers: bool) -> Self {
        Self {
            reads_headers,
            open: None,
            contents: Contents::default(),
            records: Vec::new(),
        }
    }

    pub(super) fn push(&mut self, topic: &Arc<str>, message: &BorrowedMessage<'_>) {
        let partition = message.partition();
        let bytes = self.contents.bytes.len() + message.key_len() + message.payload_len();
        let fits = self.contents.entries.len() < PAGE_RECORDS && bytes <= PAGE_BYTES;
        let is_open = |open: &(_, _)| Arc::ptr_eq(&open.0, topic) && open.1 == partition;
        if !(fits && self.open.as_ref().is_some_and(is_open)) {
            self.close_page();
            self.open = Some((topic.clone(), partition));
        }
        self.contents.push(message, self.reads_headers);
    }

    /// The records of the messages since the last call, in order.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = Record> {
        self.close_page();
        self.records.drain(..)
    }

    fn close_page(&mut self) {
        let Some((topic, partition)) = self.open.take() else {
            return;
        };
        let page = Arc::new(Page {
            topic,
            partition,
            contents: self.contents.take_exact(),
        });
        let indices = 0..page.contents.entries.len();
        self.records.extend(indices.map(|index| Record {
            page: page.clone(),
            index,
        }));
    }
}

impl Contents {
    fn push(&mut self, message: &BorrowedMessage<'_>, reads_headers: bool) {
        let first_header = self.headers.len();
        if reads_headers && let Some(headers) = message.headers() {
            (0..headers.count()).for_each(|index| self.push_header(headers, index));
        }
        let millis = message.timestamp().to_millis();
        let entry = Entry {
            offset: message.offset(),
            millis: millis.and_then(|millis| millis.try_into().ok()),
            key: message.key().map(|key| self.push_bytes(key)),
            payload: message.payload().map(|payload| self.push_bytes(payload)),
            headers: Span::new(first_header, self.headers.len()),
        };
        self.entries.push(entry);
    }

    fn push_header(&mut self, headers: &impl Headers, index: usize) {
        // rdkafka panics at a name that is not UTF-8, which would stop the partition for good.
        let Ok(header) = catch_unwind(AssertUnwindSafe(|| headers.get(index))) else {
            return tracing::warn!("left out a header whose name is not UTF-8");
        };
        let name = Span::new(self.names.len(), self.names.len() + header.key.len());
        self.names.push_str(header.key);
        let value = header.value.map(|value| self.push_bytes(value));
        self.headers.push((name, value));
    }

    fn push_bytes(&mut self, bytes: &[u8]) -> Span {
        self.bytes.extend_from_slice(bytes);
        Span::new(self.bytes.len() - bytes.len(), self.bytes.len())
    }

    /// Empties it, and keeps its allocations unless a large record has stretched them.
    fn take_exact(&mut self) -> Self {
        if self.bytes.len() > PAGE_BYTES {
            return take(self);
        }
        let exact = self.clone();
        self.entries.clear();
        self.bytes.clear();
        self.headers.clear();
        self.names.clear();
        exact
    }
}
