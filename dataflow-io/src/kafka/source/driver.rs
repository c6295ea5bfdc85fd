//! The source's task, which waits for its thread.

use std::time::Instant;

use dataflow_ops::{BoxError, Feeder};
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use super::Source;
use super::assignment::Position;
use super::member::Member;
use crate::kafka::client::{self, panicked};
use crate::kafka::{KafkaError, Record};

pub(super) async fn drive(
    source: Source,
    feeder: Feeder<Record, Position>,
) -> Result<(), BoxError> {
    let timeout = source.kafka.timeout;
    let (tell_settled, settled) = oneshot::channel::<()>();
    let (tell_committed, committed) = oneshot::channel();
    let (tell_left, left) = oneshot::channel::<()>();
    client::spawn("kafka-source", move || {
        let mut member = match Member::join(source, feeder) {
            Ok(Some(member)) => member,
            unjoined => return drop(tell_committed.send(unjoined.map(drop))),
        };
        member.run(|| tell_committed.is_closed());
        drop(tell_settled);
        let deadline = Instant::now() + timeout;
        let (group, stored) = member.finish();
        let _ = tell_committed.send(group.commit_finally(deadline).and(stored));
        drop(group);
        drop(tell_left);
    })?;

    let _ = settled.await;
    // librdkafka takes no timeout for either step, so the thread may be left behind.
    let deadline = tokio::time::Instant::now() + timeout;
    let what = "the last commit";
    let committed = timeout_at(deadline, committed).await;
    let committed = committed.or(Err(KafkaError::Unconfirmed { what, timeout }))?;
    let _ = timeout_at(deadline, left).await;
    Ok(committed.unwrap_or_else(|_| Err(panicked()))?)
}
