//! The partitions that a member holds.

use rdkafka::message::{BorrowedMessage, Message as _};
use rdkafka::{Offset, TopicPartitionList};

use super::partition::{Partition, PartitionId, list};

/// Which record a settlement is for.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) lease: u64,
    pub(super) offset: i64,
}

#[derive(Default)]
pub(super) struct Assignment {
    /// In the order of their leases.
    partitions: Vec<Partition>,
    leases: u64,
    /// Where the last record belonged. A fetch brings many of one partition.
    recent: usize,
}

impl Assignment {
    pub(super) fn add(&mut self, assigned: &TopicPartitionList) {
        self.remove(assigned);
        for element in assigned.elements() {
            let (topic, number) = (element.topic().into(), element.partition());
            let partition = Partition::new(PartitionId { topic, number }, self.next_lease());
            self.partitions.push(partition);
        }
    }

    pub(super) fn remove(&mut self, revoked: &TopicPartitionList) {
        self.partitions.retain(|held| !is_among(held, revoked));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Partition> {
        self.partitions.iter()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Partition> {
        self.partitions.iter_mut()
    }

    pub(super) fn list(&self) -> TopicPartitionList {
        list(self.iter().map(|held| (&held.id, Offset::Invalid)))
    }

    pub(super) fn get_mut(&mut self, id: &PartitionId) -> Option<&mut Partition> {
        self.iter_mut().find(|held| held.id == *id)
    }

    /// Whether no record of the partitions in `list` is in the pipeline.
    pub(super) fn is_settled(&self, list: &TopicPartitionList) -> bool {
        self.iter()
            .all(|held| held.is_settled() || !is_among(held, list))
    }

    /// The partition of `message`, under a new lease if its log has gone back.
    #[inline]
    pub(super) fn of(&mut self, message: &BorrowedMessage<'_>) -> Option<&mut Partition> {
        let (topic, number, offset) = (message.topic(), message.partition(), message.offset());
        let is_it = |held: &Partition| held.id.number == number && *held.id.topic == *topic;
        if !self.partitions.get(self.recent).is_some_and(is_it) {
            self.recent = self.partitions.iter().position(is_it)?;
        }
        let held = &self.partitions[self.recent];
        if held.next() > Some(offset) && !held.must_seek {
            self.rewind_recent(offset);
        }
        Some(&mut self.partitions[self.recent])
    }

    /// A position whose lease is over says nothing of the same offset today, and is ignored.
    pub(super) fn settle(&mut self, positions: &[Position]) {
        for run in positions.chunk_by(|one, next| one.lease == next.lease) {
            let held = (self.partitions).binary_search_by_key(&run[0].lease, |held| held.lease);
            if let Ok(index) = held {
                let held = &mut self.partitions[index];
                run.iter().for_each(|position| held.settle(position.offset));
            }
        }
    }

    #[cold]
    fn rewind_recent(&mut self, offset: i64) {
        let held = self.partitions.remove(self.recent);
        let (partition, expected) = (held.id.to_string(), held.next());
        tracing::warn!(
            partition,
            expected,
            offset,
            "the log was truncated or made anew"
        );
        self.recent = self.partitions.len();
        let rewound = held.rewound(self.next_lease());
        self.partitions.push(rewound);
    }

    fn next_lease(&mut self) -> u64 {
        self.leases += 1;
        self.leases
    }
}

fn is_among(held: &Partition, list: &TopicPartitionList) -> bool {
    list.find_partition(&held.id.topic, held.id.number)
        .is_some()
}
