//! How far one partition has been read, and how far it can be committed.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rdkafka::{Offset, TopicPartitionList};

use super::OffsetRange;
use super::unsettled::Unsettled;

/// Past this many gaps between two checks, the last one stands for the rest.
const MAX_GAPS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PartitionId {
    pub(super) topic: Arc<str>,
    pub(super) number: i32,
}

impl fmt::Display for PartitionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.topic, self.number)
    }
}

/// librdkafka's form of partitions with offsets.
pub(super) fn list<'a>(
    entries: impl IntoIterator<Item = (&'a PartitionId, Offset)>,
) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (id, offset) in entries {
        let added = list.add_partition_offset(&id.topic, id.number, offset);
        added.expect("no offset is negative");
    }
    list
}

/// The offset of `id` in an answer of librdkafka's, which need not keep the order of the question.
pub(super) fn offset_in(list: &TopicPartitionList, id: &PartitionId) -> Option<i64> {
    match list.find_partition(&id.topic, id.number)?.offset() {
        Offset::Offset(offset) if offset >= 0 => Some(offset),
        _ => None,
    }
}

/// A partition, for as long as this member holds it and its offsets rise.
pub(super) struct Partition {
    pub(super) id: PartitionId,
    /// Tells its records from those that were read when the member held it before.
    pub(super) lease: u64,
    /// Whether the group's committed offset has been looked up.
    pub(super) is_placed: bool,
    /// The offset that librdkafka was last given to commit, or that the group had committed.
    pub(super) stored: Option<i64>,
    /// It has been skipped to `next`, and librdkafka has yet to follow.
    pub(super) must_seek: bool,
    /// The offset after the last one read. `None` in a new group that has read nothing.
    next: Option<i64>,
    unsettled: Unsettled,
    /// Offsets that had no record. Transactions and compaction leave such gaps, but so does
    /// retention, so no commit passes one until the start of the log has been checked.
    gaps: Vec<Range<i64>>,
}

impl Partition {
    pub(super) fn new(id: PartitionId, lease: u64) -> Self {
        Self {
            id,
            lease,
            is_placed: false,
            stored: None,
            must_seek: false,
            next: None,
            unsettled: Unsettled::default(),
            gaps: Vec::new(),
        }
    }

    pub(super) fn place(&mut self, committed: Option<i64>) {
        (self.is_placed, self.next, self.stored) = (true, committed, committed);
    }

    /// The same partition once its log has gone back, so that nothing read so far counts.
    pub(super) fn rewound(self, lease: u64) -> Self {
        Self {
            is_placed: true,
            stored: self.stored,
            ..Self::new(self.id, lease)
        }
    }

    #[inline]
    pub(super) fn next(&self) -> Option<i64> {
        self.next
    }

    /// Takes note of a record at `offset`, which is not below `next`.
    #[inline]
    pub(super) fn read(&mut self, offset: i64) {
        self.pass_to(offset);
        self.unsettled.push(offset);
        (self.next, self.must_seek) = (Some(offset + 1), false);
    }

    #[inline]
    pub(super) fn settle(&mut self, offset: i64) {
        self.unsettled.settle(offset);
    }

    /// Takes note that no more records below `offset` will come.
    #[inline]
    pub(super) fn pass_to(&mut self, offset: i64) {
        let next = *self.next.get_or_insert(offset);
        if next < offset {
            match self.gaps.get_mut(MAX_GAPS - 1) {
                Some(last) => last.end = offset,
                None => self.gaps.push(next..offset),
            }
            self.next = Some(offset);
        }
    }

    /// Gives up the rest of `log`. What lies before its start was not skipped, but lost.
    pub(super) fn skip(&mut self, log: Range<i64>) -> Option<OffsetRange> {
        self.pass_to(log.start);
        let skipped = self.range(self.next?..log.end)?;
        (self.next, self.must_seek) = (Some(log.end), true);
        Some(skipped)
    }

    pub(super) fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// Clears the gaps, and gives the parts of them that lie before `log_start`.
    pub(super) fn check_gaps(&mut self, log_start: i64) -> Vec<OffsetRange> {
        let gaps = std::mem::take(&mut self.gaps).into_iter();
        gaps.filter_map(|gap| self.range(gap.start..gap.end.min(log_start)))
            .collect()
    }

    /// The lowest offset that the group is not done with.
    pub(super) fn commit_point(&self) -> Option<i64> {
        let gap = self.gaps.first().map(|gap| gap.start);
        let points = [self.unsettled.lowest(), gap, self.next];
        points.into_iter().flatten().min()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.unsettled.lowest().is_none()
    }

    fn range(&self, offsets: Range<i64>) -> Option<OffsetRange> {
        (!offsets.is_empty()).then(|| OffsetRange {
            topic: self.id.topic.to_string(),
            partition: self.id.number,
            offsets,
        })
    }
}
