//! The stored format of a dead letter, which `docs/redis.md` gives.

use std::fmt::Display;

use super::{Entry, NewEntry};

/// The letter for `entry`, on which `consumer` has failed.
pub(super) fn letter(
    entry: &Entry,
    consumer: &[u8],
    error: impl Display,
    attempts: u64,
) -> NewEntry {
    const OWN_FIELDS: usize = 7;
    let kept = NewEntry::MAX_FIELDS - OWN_FIELDS;
    let error = match entry.fields().len().saturating_sub(kept) {
        0 => error.to_string(),
        cut => format!("{error} (its last {cut} fields are left out)"),
    };
    let own: [(&str, &[u8]); OWN_FIELDS] = [
        ("dead.error", error.as_bytes()),
        ("dead.attempts", &attempts.to_string().into_bytes()),
        (
            "dead.deliveries",
            &entry.deliveries().to_string().into_bytes(),
        ),
        ("dead.stream", entry.stream().as_bytes()),
        ("dead.id", &entry.id().to_string().into_bytes()),
        ("dead.group", entry.origin().group.as_bytes()),
        ("dead.consumer", consumer),
    ];
    let own = own.map(|(name, value)| (name.as_bytes(), value));
    let fields = entry.fields().take(kept).chain(own);
    fields.fold(NewEntry::empty(), |letter, (name, value)| {
        letter.with(name, value)
    })
}
