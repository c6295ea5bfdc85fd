//! A producer, and the thread that makes it, serves its reports and drops it.

use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use futures::task::AtomicWaker;
use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::KafkaError as ClientError;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext};
use tokio::sync::oneshot;

use super::Sink;
use crate::kafka::client::{self, Log};
use crate::kafka::message::millis;
use crate::kafka::{ErrorCode, KafkaError, Message};

/// How soon the thread notices that the sink has gone.
const SERVING: Duration = Duration::from_millis(100);

/// What became of the message with this ticket.
pub(super) type Report = (usize, Result<(), KafkaError>);

pub(super) type Connecting = oneshot::Receiver<Result<Producer, KafkaError>>;

/// Nothing that it does blocks.
pub(super) struct Producer(Arc<BaseProducer<Reports>>);

struct Reports {
    topic: Arc<str>,
    log: Log,
    /// No more than are in flight.
    unread: Mutex<Vec<Report>>,
    reader: AtomicWaker,
}

impl Producer {
    pub(super) fn connect(sink: Sink) -> Result<Connecting, KafkaError> {
        let (connected, connecting) = oneshot::channel();
        client::spawn("kafka-sink", move || match open(&sink, &connected) {
            Err(error) => drop(connected.send(Err(error))),
            Ok(producer) => {
                drop(connected.send(Ok(Self(producer.clone()))));
                // Dropping it blocks, so this thread is the last to hold it.
                while Arc::strong_count(&producer) > 1 {
                    producer.poll(SERVING);
                }
            }
        })?;
        Ok(connecting)
    }

    /// Queues `message`, whose report will carry `ticket`.
    pub(super) fn send(&self, message: &Message, ticket: usize) -> Result<(), KafkaError> {
        let reports = self.0.context();
        let record = BaseRecord {
            topic: &reports.topic,
            partition: None,
            key: message.key.as_deref(),
            payload: message.payload.as_deref(),
            timestamp: message.time.map(millis),
            headers: headers(message),
            delivery_opaque: ticket,
        };
        let Err((error, _)) = self.0.send(record) else {
            return Ok(());
        };
        match (error.rdkafka_error_code(), &message.stand_in) {
            (Some(ErrorCode::MessageSizeTooLarge), Some(stand_in)) => {
                tracing::warn!(
                    topic = &*reports.topic,
                    "a dead letter is too large to keep whole"
                );
                self.send(stand_in, ticket)
            }
            _ => Err(reports.failure(message.size(), error)),
        }
    }

    /// Trades an `empty` list for the reports so far, and wakes `waker` at the next.
    pub(super) fn take_reports(&self, empty: &mut Vec<Report>, waker: &Waker) {
        let reports = self.0.context();
        reports.reader.register(waker);
        std::mem::swap(empty, &mut reports.unread.lock());
    }
}

fn open<T>(
    sink: &Sink,
    waiting: &oneshot::Sender<T>,
) -> Result<Arc<BaseProducer<Reports>>, KafkaError> {
    let reports = Reports {
        topic: sink.topic.clone(),
        log: Log::default(),
        unread: Mutex::default(),
        reader: AtomicWaker::new(),
    };
    let producer: BaseProducer<_> = (sink.config.create_with_context(reports))
        .map_err(KafkaError::during("make a producer"))?;
    let (topics, log) = ([sink.topic.clone()], &producer.context().log);
    client::connect(&sink.kafka, producer.client(), log, &topics, |rest| {
        producer.poll(rest);
        !waiting.is_closed()
    })?;
    Ok(Arc::new(producer))
}

fn headers(message: &Message) -> Option<OwnedHeaders> {
    let count = message.headers.len();
    let empty = (count > 0).then(|| OwnedHeaders::new_with_capacity(count))?;
    Some(message.headers.iter().fold(empty, |headers, (key, value)| {
        let value = value.as_deref();
        headers.insert(Header { key, value })
    }))
}

impl Reports {
    #[cold]
    fn failure(&self, bytes: usize, error: ClientError) -> KafkaError {
        let action = format!("send a message of {bytes} bytes to `{}`", self.topic);
        self.log.explain(&action, error)
    }
}

impl ClientContext for Reports {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.log.log(level, facility, message);
    }

    fn error(&self, error: ClientError, reason: &str) {
        self.log.error(error, reason);
    }
}

impl ProducerContext for Reports {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, ticket: usize) {
        let result = result.as_ref().map(drop).map_err(|(error, message)| {
            self.failure(message.key_len() + message.payload_len(), error.clone())
        });
        let mut unread = self.unread.lock();
        unread.push((ticket, result));
        let is_first = unread.len() == 1;
        drop(unread);
        if is_first {
            self.reader.wake();
        }
    }
}
