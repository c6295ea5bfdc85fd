//! What every client has in common: its thread, its log, and its first contact with the brokers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel as Level;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::KafkaError as ClientError;

use super::error::is_passing;
use super::{ErrorCode, Kafka, KafkaError};

/// How long one attempt at first contact takes, and so how long a refusal can go unnoticed.
const ATTEMPT: Duration = Duration::from_secs(1);
/// The rest between two attempts, in which the client's events are served.
const REST: Duration = Duration::from_millis(50);
/// An outage fails every attempt to connect, and is warned of only so often.
const REPEAT_AFTER: Duration = Duration::from_secs(10);

/// Runs `work` on a thread that nothing joins, so that no runtime waits for a broker to shut down.
pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), KafkaError> {
    let thread = std::thread::Builder::new().name(name.to_owned());
    match thread.spawn(work) {
        Ok(_) => Ok(()),
        Err(error) => Err(KafkaError::cannot("start a thread", error)),
    }
}

/// The error of a thread that has gone without a word.
pub(super) fn panicked() -> KafkaError {
    KafkaError::cannot("go on", "the Kafka client's thread panicked")
}

/// Passes a client's log to `tracing`, and keeps its last error.
#[derive(Default)]
pub(super) struct Log {
    last_error: Mutex<Option<(ErrorCode, String)>>,
    last_warning: Mutex<Option<(ErrorCode, Instant)>>,
}

impl Log {
    /// `error`, in the fuller words that librdkafka had for it.
    pub(super) fn explain(&self, action: &str, error: ClientError) -> KafkaError {
        let mut error = KafkaError::during(action)(error);
        if let KafkaError::Client { code, why, .. } = &mut error
            && let Some((last, reason)) = self.last_error.lock().take()
            && *code == Some(last)
        {
            *why = reason;
        }
        error
    }

    fn is_news(&self, code: ErrorCode) -> bool {
        let mut last = self.last_warning.lock();
        let is_news = last.is_none_or(|(last, at)| last != code || at.elapsed() >= REPEAT_AFTER);
        if is_news {
            *last = Some((code, Instant::now()));
        }
        is_news
    }
}

impl ClientContext for Log {
    fn log(&self, level: Level, facility: &str, message: &str) {
        match level {
            Level::Debug => tracing::debug!(facility, "{message}"),
            // Each of these comes as an error too.
            _ if facility == "FAIL" => tracing::debug!(facility, "{message}"),
            Level::Info | Level::Notice => tracing::info!(facility, "{message}"),
            _ => tracing::warn!(facility, "{message}"),
        }
    }

    fn error(&self, error: ClientError, reason: &str) {
        // That one only sums up the others, which say why.
        let code = error.rdkafka_error_code();
        if let Some(code) = code.filter(|&code| code != ErrorCode::AllBrokersDown) {
            if self.is_news(code) {
                tracing::warn!(?code, "{reason}");
            }
            *self.last_error.lock() = Some((code, reason.to_owned()));
        }
    }
}

impl ConsumerContext for Log {}

/// Waits until the brokers have shown that `topics` exist. `rest` serves the client's events for so
/// long, and says whether anyone still waits.
pub(super) fn connect(
    kafka: &Kafka,
    client: &Client<impl ClientContext>,
    log: &Log,
    topics: &[Arc<str>],
    mut rest: impl FnMut(Duration) -> bool,
) -> Result<(), KafkaError> {
    let deadline = Instant::now() + kafka.timeout;
    for topic in topics {
        while let Some(code) = look_up(client, topic)? {
            if !rest(REST) {
                return Ok(());
            }
            let silence = || (code, format!("no answer in {:?}: {code}", kafka.timeout));
            let (code, why) = log.last_error.lock().clone().unwrap_or_else(silence);
            if code == ErrorCode::Authentication || Instant::now() >= deadline {
                let brokers = kafka.brokers.clone();
                return Err(KafkaError::Connect { brokers, why });
            }
        }
    }
    Ok(())
}

/// `None` if `topic` exists, and otherwise a reason to ask again.
fn look_up(
    client: &Client<impl ClientContext>,
    topic: &str,
) -> Result<Option<ErrorCode>, KafkaError> {
    let metadata = match client.fetch_metadata(Some(topic), ATTEMPT) {
        Ok(metadata) => metadata,
        Err(error) => return Ok(error.rdkafka_error_code().or(Some(ErrorCode::Fail))),
    };
    let error = metadata.topics().iter().find_map(|topic| topic.error());
    match error.map(ErrorCode::from) {
        Some(ErrorCode::UnknownTopicOrPartition) => Err(KafkaError::NoTopic(topic.to_owned())),
        Some(code) if !is_passing(code) => {
            let action = format!("use the topic `{topic}`");
            Err(KafkaError::during(&action)(ClientError::Global(code)))
        }
        code => Ok(code),
    }
}
