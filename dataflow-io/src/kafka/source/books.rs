//! What a member does with its offsets: it finds, checks, stores, skips and reports them.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use dataflow_ops::{Bypassed, Feeder, PartitionReading};
use rdkafka::Offset;
use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::error::KafkaResult;

use super::assignment::{Assignment, Position};
use super::group::Group;
use super::partition::{Partition, PartitionId, list, offset_in};
use super::probe::{Probe, Survey};
use super::{Hook, OffsetRange, Source};
use crate::kafka::{KafkaError, Record};

pub(super) struct Books {
    pub(super) assignment: Assignment,
    pub(super) feeder: Feeder<Record, Position>,
    probe: Arc<Probe>,
    surveys: Receiver<Survey>,
    /// The longest wait for an answer.
    timeout: Duration,
    on_loss: Option<Hook<OffsetRange>>,
}

impl Books {
    pub(super) fn open(
        source: &Source,
        feeder: Feeder<Record, Position>,
        probe: Probe,
        timeout: Duration,
    ) -> Result<Self, KafkaError> {
        let probe = Arc::new(probe);
        Ok(Self {
            assignment: Assignment::default(),
            feeder,
            surveys: probe.clone().watch(source)?,
            probe,
            timeout,
            on_loss: source.on_loss.clone(),
        })
    }

    /// Looks up where new partitions will be read from, to know a gap before their first records.
    pub(super) fn place(&mut self) -> KafkaResult<()> {
        let is_new = |held: &Partition| !held.is_placed;
        let committed = self.probe.committed(&self.ids(is_new), self.timeout)?;
        let new = self.assignment.iter_mut().filter(|held| is_new(held));
        new.zip(committed).for_each(|(held, at)| held.place(at));
        Ok(())
    }

    /// Gives librdkafka each partition's commit point. If the gaps cannot be checked, that is as
    /// far as the first of them.
    pub(super) fn store(&mut self, group: &Group) -> KafkaResult<()> {
        // Only the client sees the markers that end transactions.
        let positions = group.position()?;
        for held in self.assignment.iter_mut().filter(|held| held.is_placed) {
            if let Some(position) = offset_in(&positions, &held.id) {
                held.pass_to(position);
            }
        }
        let checked = self.check_gaps();
        for held in self.assignment.iter_mut() {
            let point = held.commit_point();
            if let Some(offset) = point.filter(|_| point != held.stored) {
                let offsets = list([(&held.id, Offset::Offset(offset))]);
                group.store_offsets(&offsets)?;
                // Of its own accord librdkafka only commits forward.
                if point < held.stored {
                    group.commit(&offsets, CommitMode::Async)?;
                }
                held.stored = point;
            }
        }
        checked
    }

    pub(super) fn skip_to_end(&mut self) -> KafkaResult<Vec<OffsetRange>> {
        let logs = self.probe.logs(&self.ids(|_| true), self.timeout)?;
        let partitions = self.assignment.iter_mut().zip(logs);
        let skipped: Vec<_> = partitions
            .filter_map(|(held, log)| held.skip(log))
            .collect();
        for range in &skipped {
            tracing::info!(source = %self.feeder.name(), ?range, "skipped to the end");
            self.feeder.count(Bypassed::Skipped, range.count());
        }
        Ok(skipped)
    }

    /// Reports the lag, if it has been surveyed anew. While the client's buffer `is_dry`, what has
    /// been deleted is known to be lost without a later record to show it.
    pub(super) fn report(&mut self, is_dry: bool) {
        let Ok(survey) = self.surveys.try_recv() else {
            return;
        };
        let readings = survey.partitions.into_iter().map(|standing| {
            let mut held = self.assignment.get_mut(&standing.id);
            if let Some(held) = held.as_mut().filter(|held| is_dry && held.is_placed) {
                held.pass_to(standing.log.start);
            }
            let own = held.as_ref().and_then(|held| held.commit_point());
            let done = own.or(standing.committed).unwrap_or(0);
            let done = done.max(standing.log.start);
            PartitionReading {
                name: standing.id.to_string(),
                is_assigned: held.is_some(),
                lag: u64::try_from(standing.log.end - done).unwrap_or(0),
                done: done.unsigned_abs(),
            }
        });
        self.feeder.report_partitions(readings);
        self.feeder.report_consumers(survey.members);
    }

    fn check_gaps(&mut self) -> KafkaResult<()> {
        let ids = self.ids(Partition::has_gaps);
        let starts = self.probe.starts(&ids, self.timeout)?;
        let partitions = self.assignment.iter_mut().filter(|held| held.has_gaps());
        let partitions = partitions.zip(starts);
        for range in partitions.flat_map(|(held, start)| held.check_gaps(start)) {
            tracing::warn!(source = %self.feeder.name(), ?range, "records were deleted unread");
            self.feeder.count(Bypassed::Lost, range.count());
            if let Some(hook) = &self.on_loss {
                hook(&range);
            }
        }
        Ok(())
    }

    fn ids(&self, is_meant: impl Fn(&Partition) -> bool) -> Vec<PartitionId> {
        let meant = self.assignment.iter().filter(|held| is_meant(held));
        meant.map(|held| held.id.clone()).collect()
    }
}
