use std::borrow::Cow;
use std::time::SystemTime;

use bytes::Bytes;

use super::Record;

/// What a [`Sink`](super::Sink) sends. The default has no payload: with a key it is a tombstone.
///
/// ```
/// # use dataflow_io::kafka::Message;
/// let quote = Message::new(r#"{"bid": "58840.63"}"#).with_key("BTCUSD").with_header("venue", "x");
/// let delisting = Message::default().with_key("BTCUSD");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Message {
    pub(super) key: Option<Bytes>,
    pub(super) payload: Option<Bytes>,
    pub(super) headers: Vec<(Cow<'static, str>, Option<Bytes>)>,
    pub(super) time: Option<SystemTime>,
    /// What to send instead if it is over the size limit.
    pub(super) stand_in: Option<Box<Message>>,
}

impl Message {
    /// A message with no key.
    pub fn new(payload: impl Into<Bytes>) -> Self {
        Self {
            payload: Some(payload.into()),
            ..Self::default()
        }
    }

    /// Messages of one key go to one partition, in order.
    pub fn with_key(mut self, key: impl Into<Bytes>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Adds a header.
    pub fn with_header(
        mut self,
        name: impl Into<Cow<'static, str>>,
        value: impl Into<Bytes>,
    ) -> Self {
        self.headers.push((name.into(), Some(value.into())));
        self
    }

    /// Gives it another time than that of sending.
    pub fn with_time(mut self, time: SystemTime) -> Self {
        self.time = Some(time);
        self
    }

    /// The bytes of its key, payload and headers.
    pub(super) fn size(&self) -> usize {
        let size = |bytes: &Option<Bytes>| bytes.as_ref().map_or(0, Bytes::len);
        let headers = self.headers.iter();
        let headers = headers.map(|(name, value)| name.len() + size(value));
        size(&self.key) + size(&self.payload) + headers.sum::<usize>()
    }
}

/// A copy with the same key, payload, headers and time.
impl From<Record> for Message {
    fn from(record: Record) -> Self {
        let copy = |bytes: Option<&[u8]>| bytes.map(Bytes::copy_from_slice);
        let headers = record.headers();
        let headers = headers.map(|(name, value)| (name.to_owned().into(), copy(value)));
        Self {
            key: copy(record.key()),
            payload: copy(record.payload()),
            headers: headers.collect(),
            time: record.time(),
            stand_in: None,
        }
    }
}

/// Kafka's form of a time.
pub(super) fn millis(time: SystemTime) -> i64 {
    rdkafka::util::millis_to_epoch(time)
}
