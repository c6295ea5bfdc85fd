//! A client that asks questions. On the member's connections they would wait behind its fetches.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError as ClientError, KafkaResult};
use rdkafka::{Offset, TopicPartitionList};

use super::Source;
use super::partition::{PartitionId, list, offset_in};
use crate::kafka::client::{self, Log};
use crate::kafka::{ErrorCode, KafkaError};

const BETWEEN_SURVEYS: Duration = Duration::from_secs(1);
const SURVEY_TIMEOUT: Duration = Duration::from_secs(5);
/// Counting members makes every broker list its groups.
const SURVEYS_FOR_EACH_COUNT: usize = 5;

/// It has the group's name, but never joins. All that it does blocks.
pub(super) struct Probe(BaseConsumer<Log>);

/// Where the whole group stands.
pub(super) struct Survey {
    pub(super) partitions: Vec<Standing>,
    pub(super) members: Option<usize>,
}

pub(super) struct Standing {
    pub(super) id: PartitionId,
    pub(super) log: Range<i64>,
    pub(super) committed: Option<i64>,
}

impl Probe {
    /// Checks the brokers and the topics, for as long as that `is_wanted`.
    pub(super) fn connect(
        source: &Source,
        is_wanted: impl Fn() -> bool,
    ) -> Result<Self, KafkaError> {
        let mut config = source.consumer_config();
        config.remove("statistics.interval.ms");
        let client = config.create_with_context(Log::default());
        let probe = Self(client.map_err(KafkaError::during("make a consumer"))?);
        let (client, log) = (probe.0.client(), probe.0.context());
        client::connect(&source.kafka, client, log, &source.topics, |rest| {
            probe.serve_events(rest);
            is_wanted()
        })?;
        Ok(probe)
    }

    /// Surveys the group each second, on a thread that ends when nothing else holds the probe.
    pub(super) fn watch(self: Arc<Self>, source: &Source) -> Result<Receiver<Survey>, KafkaError> {
        let (group, topics) = (source.group.clone(), source.topics.clone());
        let (sender, surveys) = sync_channel(1);
        client::spawn("kafka-lag", move || {
            let mut members = None;
            for round in 0.. {
                if Arc::strong_count(&self) == 1 {
                    return;
                }
                match self.standings(&topics) {
                    Err(error) => tracing::debug!(%error, "cannot measure the lag"),
                    Ok(partitions) => {
                        let survey = Survey {
                            partitions,
                            members,
                        };
                        let _ = sender.try_send(survey);
                    }
                }
                self.serve_events(BETWEEN_SURVEYS);
                if round % SURVEYS_FOR_EACH_COUNT == 0 {
                    members = self.members(&group);
                }
            }
        })?;
        Ok(surveys)
    }

    /// The offset at which each of `ids` starts.
    pub(super) fn starts(&self, ids: &[PartitionId], timeout: Duration) -> KafkaResult<Vec<i64>> {
        self.ends(ids, Offset::Beginning, timeout)
    }

    /// The offsets that each of `ids` holds.
    pub(super) fn logs(
        &self,
        ids: &[PartitionId],
        timeout: Duration,
    ) -> KafkaResult<Vec<Range<i64>>> {
        let starts = self.starts(ids, timeout)?.into_iter();
        let logs = starts.zip(self.ends(ids, Offset::End, timeout)?);
        Ok(logs.map(|(start, end)| start..end).collect())
    }

    /// What the group has committed on each of `ids`.
    pub(super) fn committed(
        &self,
        ids: &[PartitionId],
        timeout: Duration,
    ) -> KafkaResult<Vec<Option<i64>>> {
        ask(ids, Offset::Invalid, |list| {
            self.0.committed_offsets(list, timeout)
        })
    }

    fn ends(&self, ids: &[PartitionId], end: Offset, timeout: Duration) -> KafkaResult<Vec<i64>> {
        let offsets = ask(ids, end, |list| self.0.offsets_for_times(list, timeout))?;
        let offsets: Option<_> = offsets.into_iter().collect();
        offsets.ok_or(ClientError::OffsetFetch(ErrorCode::OffsetNotAvailable))
    }

    fn standings(&self, topics: &[Arc<str>]) -> KafkaResult<Vec<Standing>> {
        let mut ids = Vec::new();
        for topic in topics {
            let metadata = self.0.fetch_metadata(Some(topic), SURVEY_TIMEOUT)?;
            let partitions = metadata.topics().iter().flat_map(|one| one.partitions());
            // One with no leader would fail the questions about all the others.
            let led = partitions.filter(|partition| partition.leader() >= 0);
            ids.extend(led.map(|partition| PartitionId {
                topic: topic.clone(),
                number: partition.id(),
            }));
        }
        ids.sort();
        let committed = self.committed(&ids, SURVEY_TIMEOUT)?;
        let logs = self.logs(&ids, SURVEY_TIMEOUT)?;
        let standings = ids.into_iter().zip(logs).zip(committed);
        let standings = standings.map(|((id, log), committed)| Standing { id, log, committed });
        Ok(standings.collect())
    }

    /// A group that seems to have none is of a kind that this request does not describe.
    fn members(&self, group: &str) -> Option<usize> {
        let groups = self.0.fetch_group_list(Some(group), BETWEEN_SURVEYS).ok()?;
        Some(groups.groups().first()?.members().len()).filter(|&members| members > 0)
    }

    fn serve_events(&self, time: Duration) {
        let deadline = Instant::now() + time;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            self.0.poll(left.max(Duration::from_millis(1)));
        }
    }
}

/// Puts one `question` about all of `ids`.
fn ask(
    ids: &[PartitionId],
    offset: Offset,
    question: impl FnOnce(TopicPartitionList) -> KafkaResult<TopicPartitionList>,
) -> KafkaResult<Vec<Option<i64>>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let answer = question(list(ids.iter().map(|id| (id, offset))))?;
    answer.elements().iter().try_for_each(|one| one.error())?;
    Ok(ids.iter().map(|id| offset_in(&answer, id)).collect())
}
