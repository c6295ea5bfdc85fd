//! How a dead letter is stored. Readers depend on these names: `docs/kafka.md` lists them.

use std::fmt::Display;

use dataflow_ops::resilience::DeadLetter;

use super::message::millis;
use super::{Message, Record};

const PREFIX: &str = "dataflow.dead.";
/// An error that quotes its input must not double a letter's size.
const MAX_ERROR_BYTES: usize = 1024;

/// The record's key, payload and headers, and then headers with the error, the attempts and the
/// origin. Its time is that of sending, so that retention counts from then.
///
/// If that is over the size limit, only the new headers are sent, and one more that says so.
impl<E: Display> From<DeadLetter<Record, E>> for Message {
    fn from(letter: DeadLetter<Record, E>) -> Self {
        let record = letter.item;
        let mut error = letter.error.to_string();
        error.truncate(error.floor_char_boundary(MAX_ERROR_BYTES));
        let mut account = Message::default()
            .with_header("dataflow.dead.error", error)
            .with_header("dataflow.dead.attempts", letter.attempts.to_string())
            .with_header("dataflow.dead.topic", record.topic().to_owned())
            .with_header("dataflow.dead.partition", record.partition().to_string())
            .with_header("dataflow.dead.offset", record.offset().to_string());
        if let Some(time) = record.time() {
            account = account.with_header("dataflow.dead.time", millis(time).to_string());
        }

        let mut message = Message::from(record);
        let omitted = message.size().to_string();
        // A letter that is tried again and dies again tells of its last death.
        message
            .headers
            .retain(|(name, _)| !name.starts_with(PREFIX));
        message.headers.extend_from_slice(&account.headers);
        message.time = None;
        message.stand_in = Some(account.with_header("dataflow.dead.omitted", omitted).into());
        message
    }
}
