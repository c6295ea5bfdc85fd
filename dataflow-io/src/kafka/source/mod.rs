//! The source. A [`member`] thread reads for the group, and keeps an [`assignment`] of
//! [`partition`]s, whose commit points it stores in librdkafka. That commits them each second and
//! at a revocation, and never for a partition that has gone. A second client, the [`probe`], asks
//! where partitions start and end.

mod assignment;
mod books;
mod driver;
mod group;
mod member;
mod partition;
mod probe;
mod skip;
mod unsettled;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use dataflow_ops::{Acknowledged, Capacity, acknowledged};
use rdkafka::ClientConfig;
pub use skip::Skipper;
use skip::Skips;

use super::settings::{Rule, refusal, topic_name};
use super::{Kafka, KafkaError, Record, Statistics};

/// The bytes to prefetch for each record of the bound, unless the user knows better.
const RECORD_BYTES: usize = 256;
const DEFAULT_PREFETCH: Range<usize> = 16 << 10..64 << 20;
/// What librdkafka accepts.
const PREFETCH: Range<usize> = 1 << 10..1 << 30;

const RULES: &[Rule] = &[
    Rule::reserved(&["group.id"], "give the group to `Kafka::source`"),
    Rule::reserved(
        &["enable.auto.commit", "auto.commit.enable"],
        "the source commits by itself, and only what has been settled",
    ),
    Rule::one_of(
        &["enable.auto.offset.store"],
        &["false", "f", "0"],
        "a record would count as done once it was read",
    ),
    Rule::one_of(
        &["auto.offset.reset"],
        &["earliest", "smallest", "beginning"],
        "the source goes on from the oldest record that is left, and skips only by `skip_to_end`",
    ),
    Rule::reserved(&["offset.store.method"], "the brokers keep the offsets"),
    Rule::reserved(&["enable.partition.eof"], "a partition's end ends nothing"),
    Rule::reserved(
        &[
            "queued.min.messages",
            "queued.max.messages.kbytes",
            "fetch.max.bytes",
        ],
        "the client's buffer follows from `max_unsettled` and `with_prefetch_bytes`",
    ),
    Rule::preferring(&["auto.commit.interval.ms"], "1000"),
    // A small buffer has to be refilled at once, and not after a wait on a partition that is idle.
    Rule::preferring(&["fetch.queue.backoff.ms"], "1"),
    Rule::preferring(&["fetch.wait.max.ms"], "50"),
];

type Hook<T> = Arc<dyn Fn(&T) + Send + Sync>;

/// A place in a consumer group, which [`records`](Self::records) takes up. Clone it for each run
/// under [`restart`](dataflow_ops::restart).
#[derive(Clone)]
#[must_use = "a source does nothing until its records are consumed"]
pub struct Source {
    kafka: Kafka,
    config: ClientConfig,
    group: String,
    topics: Vec<Arc<str>>,
    max_unsettled: Capacity,
    prefetch_bytes: usize,
    reads_headers: bool,
    on_loss: Option<Hook<OffsetRange>>,
    on_statistics: Option<Hook<Statistics>>,
    skips: Skips,
}

/// Offsets of one partition that the group has passed unread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OffsetRange {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// The offsets. On a compacted or transactional topic, not each of them was a record.
    pub offsets: Range<i64>,
}

impl OffsetRange {
    /// The number of offsets.
    pub fn count(&self) -> u64 {
        self.offsets.end.abs_diff(self.offsets.start)
    }
}

impl Kafka {
    /// A member of `group` that reads `topics`, with at most `max_unsettled` records in the
    /// pipeline. A new group starts at the beginning.
    ///
    /// # Errors
    ///
    /// If a setting is unknown or would break the guarantee, or a name is none that Kafka allows.
    pub fn source(
        &self,
        group: &str,
        topics: impl IntoIterator<Item: AsRef<str>>,
        max_unsettled: Capacity,
    ) -> Result<Source, KafkaError> {
        if group.is_empty() || group.contains('\0') {
            return Err(refusal("group.id", "it is empty, or holds a zero byte"));
        }
        let topics = topics.into_iter().map(|topic| topic_name(topic.as_ref()));
        let mut topics = topics.collect::<Result<Vec<_>, _>>()?;
        topics.sort();
        topics.dedup();
        if topics.is_empty() {
            return Err(KafkaError::cannot("make a source", "it has no topic"));
        }
        let prefetch = max_unsettled.get().saturating_mul(RECORD_BYTES);
        Ok(Source {
            kafka: self.clone(),
            config: self.config(RULES)?,
            group: group.to_owned(),
            topics,
            max_unsettled,
            prefetch_bytes: prefetch.clamp(DEFAULT_PREFETCH.start, DEFAULT_PREFETCH.end),
            reads_headers: true,
            on_loss: None,
            on_statistics: None,
            skips: Skips::new(),
        })
    }
}

impl Source {
    /// The size of one fetch, and of the buffer at which librdkafka stops fetching: from 1 KiB to
    /// 1 GiB. By default it is 256 bytes for each of `max_unsettled`, from 16 KiB to 64 MiB.
    pub fn with_prefetch_bytes(mut self, bytes: usize) -> Self {
        self.prefetch_bytes = bytes.clamp(PREFETCH.start, PREFETCH.end);
        self
    }

    /// Gives records, and so their dead letters, none of their headers. librdkafka allocates to
    /// look for them, even in a record that has none.
    pub fn without_headers(mut self) -> Self {
        self.reads_headers = false;
        self
    }

    /// Calls `hook` with what the broker deleted before the group had read it, before any commit
    /// passes it. Such a loss is logged and counted in the snapshot either way. The hook runs on
    /// the source's thread, and must not block.
    pub fn on_loss(mut self, hook: impl Fn(&OffsetRange) + Send + Sync + 'static) -> Self {
        self.on_loss = Some(Arc::new(hook));
        self
    }

    /// Calls `hook` with librdkafka's own figures, as often as `statistics.interval.ms` is set to.
    /// It runs on the source's thread, and must not block.
    pub fn on_statistics(mut self, hook: impl Fn(&Statistics) + Send + Sync + 'static) -> Self {
        self.on_statistics = Some(Arc::new(hook));
        self
    }

    /// A handle with which to give up the backlog.
    pub fn skipper(&self) -> Skipper {
        self.skips.skipper()
    }

    /// The stream, which joins the group when it runs. It is named after its topics.
    ///
    /// - **Emits** each partition's records in order. After a crash or a rebalance, those that
    ///   were not committed come again.
    /// - **Backpressures** by reading only what is wanted. In a stall it pauses its partitions, and
    ///   stays in its group.
    /// - **Completes** at a drain, and then commits what is settled and leaves the group.
    /// - **Fails** if it cannot connect, at an error that waiting does not cure, or if its last
    ///   commit is not confirmed within [the timeout](Kafka::with_timeout).
    pub fn records(self) -> Acknowledged<Record> {
        // A buffer that is all but full still takes one more fetch.
        let buffer = 2 * self.prefetch_bytes as u64;
        let (name, max_unsettled) = (self.topics.join(","), self.max_unsettled);
        acknowledged(name, max_unsettled, |feeder| driver::drive(self, feeder))
            .with_client_buffer(buffer)
    }

    fn consumer_config(&self) -> ClientConfig {
        let (records, bytes) = (self.max_unsettled.get(), self.prefetch_bytes);
        let mut config = self.config.clone();
        config
            .set("group.id", &self.group)
            .set("enable.auto.commit", "true")
            .set("queued.min.messages", records.min(10_000_000).to_string())
            .set("queued.max.messages.kbytes", (bytes >> 10).to_string())
            .set("fetch.max.bytes", bytes.to_string())
            // It limits nothing that a consumer reads, but must not exceed the size of a fetch.
            .set("message.max.bytes", bytes.min(1_000_000).to_string());
        config
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("kafka", &self.kafka)
            .field("group", &self.group)
            .field("topics", &self.topics)
            .field("max_unsettled", &self.max_unsettled)
            .finish_non_exhaustive()
    }
}
