use std::time::Duration;

use super::ErrorCode;

/// Why a Kafka source or sink was refused, or has failed. It never holds a secret setting's value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KafkaError {
    /// A setting is unknown or malformed, or would break a guarantee.
    #[error("the Kafka setting `{name}` is refused: {why}")]
    Setting {
        /// Its name, as it was given.
        name: String,
        /// What is wrong with it.
        why: String,
    },
    /// No topic can have this name.
    #[error("{0:?} is no topic name, which is 1 to 249 letters, digits, `.`, `_` or `-`")]
    TopicName(String),
    /// The topic does not exist.
    #[error("the topic `{0}` does not exist")]
    NoTopic(String),
    /// No broker answered at the start, or none accepted the client.
    #[error("cannot connect to Kafka at `{brokers}`: {why}")]
    Connect {
        /// The brokers that were tried.
        brokers: String,
        /// What happened last.
        why: String,
    },
    /// The last commit or the last messages got no answer, so records may be delivered again.
    #[error("the brokers did not confirm {what} within {timeout:?}")]
    Unconfirmed {
        /// What was waited for.
        what: &'static str,
        /// For how long.
        timeout: Duration,
    },
    /// The source has ended, so it cannot skip.
    #[error("the source has ended")]
    Ended,
    /// The client or a broker gave an error that waiting does not cure.
    #[error("cannot {action}: {why}")]
    Client {
        /// What was being done.
        action: String,
        /// librdkafka's code, if it gave one.
        code: Option<ErrorCode>,
        /// Its words.
        why: String,
    },
}

impl KafkaError {
    /// For `map_err` on a call to librdkafka.
    pub(super) fn during(action: &str) -> impl Fn(rdkafka::error::KafkaError) -> Self {
        move |error| {
            let code = error.rdkafka_error_code();
            let why = code.map_or_else(|| error.to_string(), |code| code.to_string());
            let action = action.to_owned();
            Self::Client { action, code, why }
        }
    }

    /// A failure that has no code.
    pub(super) fn cannot(action: &str, why: impl ToString) -> Self {
        Self::Client {
            action: action.to_owned(),
            code: None,
            why: why.to_string(),
        }
    }
}

/// Whether the group is changing, after which each partition has an owner again.
pub(super) fn is_rebalance(code: ErrorCode) -> bool {
    use ErrorCode::*;
    matches!(
        code,
        RebalanceInProgress
            | IllegalGeneration
            | UnknownMemberId
            | StaleMemberEpoch
            | FencedMemberEpoch
            | AssignmentLost
            | PollExceeded
    )
}

/// Whether librdkafka gets over it by itself. Any other error ends the stream, so that one which
/// nobody foresaw is no silent stall.
pub(super) fn is_passing(code: ErrorCode) -> bool {
    use ErrorCode::*;
    is_rebalance(code)
        || matches!(
            code,
            AllBrokersDown
                | Authentication
                | BrokerDestroy
                | BrokerNotAvailable
                | BrokerTransportFailure
                | CoordinatorLoadInProgress
                | CoordinatorNotAvailable
                | DestroyBroker
                | FencedLeaderEpoch
                | KafkaStorageError
                | LeaderNotAvailable
                | NetworkException
                | NoOffset
                | NotCoordinator
                | NotLeaderForPartition
                | OffsetNotAvailable
                | OperationTimedOut
                | ReplicaNotAvailable
                | RequestTimedOut
                | Resolve
                | SSL
                | TimedOutQueue
                | Unknown
                | UnknownLeaderEpoch
                | UnstableOffsetCommit
                | WaitingForCoordinator
        )
}
