//! The client that is in the group. Making it, dropping it and most of its methods block.

use std::ops::Deref;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError as ClientError, KafkaResult};
use rdkafka::message::BorrowedMessage;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, ClientContext, TopicPartitionList};

use super::{Hook, Source};
use crate::kafka::client::Log;
use crate::kafka::error::{is_passing, is_rebalance};
use crate::kafka::{ErrorCode, KafkaError, Statistics};

const BETWEEN_COMMITS: Duration = Duration::from_millis(100);

pub(super) struct Group(BaseConsumer<Events>);

/// A step of a rebalance. The group waits until it has been applied.
pub(super) enum Change {
    Assign(TopicPartitionList),
    Revoke(TopicPartitionList),
}

/// What librdkafka has to tell besides records, kept until the poll has returned.
#[derive(Default)]
pub(super) struct Events {
    log: Log,
    change: Mutex<Option<Change>>,
    commit_failure: Mutex<Option<ClientError>>,
    /// Changes are applied as they come, since nobody will ask for them.
    is_leaving: AtomicBool,
    on_statistics: Option<Hook<Statistics>>,
}

impl Group {
    pub(super) fn join(source: &Source, config: &ClientConfig) -> Result<Self, KafkaError> {
        let events = Events {
            on_statistics: source.on_statistics.clone(),
            ..Events::default()
        };
        let failure = KafkaError::during("join the group");
        let group = Self(config.create_with_context(events).map_err(&failure)?);
        let topics: Vec<&str> = source.topics.iter().map(|topic| &**topic).collect();
        group.subscribe(&topics).map_err(failure)?;
        Ok(group)
    }

    /// The next record. `None` if there is none within `timeout`, or an event came first.
    #[inline]
    pub(super) fn next(
        &self,
        timeout: Duration,
    ) -> Result<Option<BorrowedMessage<'_>>, KafkaError> {
        match self.0.poll(timeout) {
            Some(Ok(message)) => Ok(Some(message)),
            Some(Err(error)) => self.judge("read", error).map(|()| None),
            None => Ok(None),
        }
    }

    pub(super) fn take_change(&self) -> Option<Change> {
        self.context().change.lock().take()
    }

    pub(super) fn apply(&self, change: &Change) -> Result<(), KafkaError> {
        apply(&self.0, change).map_err(KafkaError::during("follow a rebalance"))
    }

    /// Fails if a commit was refused for a reason that will not pass.
    pub(super) fn check_commits(&self) -> Result<(), KafkaError> {
        let failure = self.context().commit_failure.lock().take();
        failure.map_or(Ok(()), |error| self.judge("commit", error))
    }

    /// Commits the stored offsets of the partitions that are still this member's.
    pub(super) fn commit_finally(&self, deadline: Instant) -> Result<(), KafkaError> {
        self.start_leaving();
        while let Err(error) = self.commit_consumer_state(CommitMode::Sync) {
            match error.rdkafka_error_code() {
                Some(ErrorCode::NoOffset) => break,
                Some(code) if is_rebalance(code) && Instant::now() < deadline => {
                    self.0.poll(BETWEEN_COMMITS);
                }
                _ => return Err(KafkaError::during("make the last commit")(error)),
            }
        }
        Ok(())
    }

    #[cold]
    fn judge(&self, action: &str, error: ClientError) -> Result<(), KafkaError> {
        if let Some((code, why)) = self.client().fatal_error() {
            let (action, code) = (action.to_owned(), Some(code));
            return Err(KafkaError::Client { action, code, why });
        }
        match error.rdkafka_error_code().is_some_and(is_passing) {
            true => Ok(()),
            false => Err(self.context().log.explain(action, error)),
        }
    }

    fn start_leaving(&self) {
        self.context().is_leaving.store(true, Relaxed);
        if let Some(change) = self.take_change() {
            let _ = apply(&self.0, &change);
        }
    }
}

fn apply(consumer: &BaseConsumer<Events>, change: &Change) -> KafkaResult<()> {
    match (change, consumer.rebalance_protocol()) {
        (Change::Assign(list), RebalanceProtocol::Cooperative) => consumer.incremental_assign(list),
        (Change::Revoke(list), RebalanceProtocol::Cooperative) => {
            consumer.incremental_unassign(list)
        }
        (Change::Assign(list), _) => consumer.assign(list),
        (Change::Revoke(_), _) => consumer.unassign(),
    }
}

impl Deref for Group {
    type Target = BaseConsumer<Events>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.start_leaving();
    }
}

impl ClientContext for Events {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.log.log(level, facility, message);
    }

    fn error(&self, error: ClientError, reason: &str) {
        self.log.error(error, reason);
    }

    fn stats(&self, statistics: Statistics) {
        // A hook that has panicked would do so again while the client closes, and abort.
        if let (Some(hook), false) = (&self.on_statistics, self.is_leaving.load(Relaxed)) {
            hook(&statistics);
        }
    }
}

impl ConsumerContext for Events {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        kind: RDKafkaRespErr,
        partitions: &mut TopicPartitionList,
    ) {
        let change = match kind {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => Change::Assign,
            _ => Change::Revoke,
        }(partitions.clone());
        match self.is_leaving.load(Relaxed) {
            true => drop(apply(consumer, &change)),
            false => *self.change.lock() = Some(change),
        }
    }

    fn commit_callback(&self, result: KafkaResult<()>, offsets: &TopicPartitionList) {
        let each = || offsets.elements().iter().try_for_each(|one| one.error());
        if let Err(error) = result.and_then(|()| each())
            && error.rdkafka_error_code() != Some(ErrorCode::NoOffset)
        {
            tracing::warn!(%error, "a commit failed, so records may be delivered again");
            *self.commit_failure.lock() = Some(error);
        }
    }
}
