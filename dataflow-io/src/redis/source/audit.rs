//! Where the group stands on each stream, and what the streams have lost.

use redis::{Cmd, FromRedisValue, ParsingError, Value};

use super::member::Member;
use crate::redis::EntryId;
use crate::redis::error::{RedisError, Result};
use crate::redis::link::parse;
use crate::redis::script::AUDIT;

/// One stream, at one instant.
pub(super) struct Reading {
    /// Entries that were removed unread since any member's last audit.
    lost: u64,
    pub(super) added: u64,
    length: u64,
    first: EntryId,
    last: EntryId,
    /// The newest entry that the group has been given.
    pub(super) cursor: EntryId,
    pub(super) pending: u64,
    unread: Option<i64>,
}

impl FromRedisValue for Reading {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let (lost, added, length, first, last, cursor, pending, unread) =
            FromRedisValue::from_redis_value(value)?;
        Ok(Self {
            lost,
            added,
            length,
            first,
            last,
            cursor,
            pending,
            unread,
        })
    }
}

impl Reading {
    /// Where Redis cannot tell, this is estimated as if the entries had been added evenly.
    pub(super) fn unread(&self) -> u64 {
        let unread = self.unread.and_then(|unread| unread.try_into().ok());
        let estimate = || {
            let since = |id: EntryId| self.last.millis.saturating_sub(id.millis) as f64 + 1.0;
            (self.length as f64 * since(self.cursor) / since(self.first)).ceil() as u64
        };
        unread.unwrap_or_else(estimate).min(self.length)
    }

    /// Whether adding and removing entries can have made this of `earlier`.
    fn follows(&self, earlier: &Self) -> bool {
        let removed = |reading: &Self| reading.added.saturating_sub(reading.length);
        let kept_its_first = earlier.length == 0 || self.first == earlier.first;
        self.added >= earlier.added
            && removed(self) >= removed(earlier)
            && (kept_its_first || removed(self) > removed(earlier))
    }
}

/// The audits of one connection, whose replies come in order.
#[derive(Default)]
pub(super) struct Auditor(Vec<Reading>);

impl Auditor {
    pub(super) fn command(member: &Member) -> Cmd {
        let settings = &member.settings;
        AUDIT.on(&settings.streams).arg(&settings.group).take()
    }

    /// Counts the losses in `reply`. Fails if a stream is not the one that it was: another client
    /// may have made it anew, with its group, before this one reconnected.
    pub(super) fn review(&mut self, member: &Member, reply: Option<Value>) -> Result<&[Reading]> {
        let readings: Vec<Reading> = parse(reply)?;
        for (shard, reading) in readings.iter().enumerate() {
            if self.0.get(shard).is_some_and(|it| !reading.follows(it)) {
                let stream = &member.shards[shard].stream;
                let what = format!("`{stream}` has been replaced, or rolled back");
                return Err(RedisError::Vanished(what));
            }
            member.count_lost(shard, reading.lost);
        }
        self.0 = readings;
        Ok(&self.0)
    }
}
