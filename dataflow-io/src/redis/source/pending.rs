//! The group's pending list, and the entries that are taken off it as dead letters.

use std::ops::RangeInclusive;
use std::time::Duration;

use bytes::Bytes;
use dataflow_ops::Bypassed;
use redis::{Value, cmd};

use super::member::{Member, Position};
use crate::redis::dead_letter::letter;
use crate::redis::error::Result;
use crate::redis::link::{Link, millis};
use crate::redis::script::BURY;
use crate::redis::{Entry, EntryId};

/// An entry that has been delivered and not acknowledged.
pub(super) struct Pending {
    pub(super) at: Position,
    owner: Bytes,
    idle: Duration,
    pub(super) deliveries: u64,
}

/// Which pending entries to list.
#[derive(Clone, Copy)]
pub(super) enum Whose {
    Own,
    /// Those whose owners have been silent for long enough to lose them.
    Abandoned,
}

/// The first `count` pending entries among `ids`.
pub(super) async fn list(
    member: &Member,
    link: &mut Link,
    whose: Whose,
    shard: usize,
    ids: RangeInclusive<EntryId>,
    count: usize,
) -> Result<Vec<Pending>> {
    let (origin, claim_after) = (&member.shards[shard], member.settings.claim_after);
    let (idle, owner) = match whose {
        Whose::Own => (0, Some(&member.name)),
        Whose::Abandoned => (millis(claim_after), None),
    };
    let command = cmd("XPENDING")
        .arg((&*origin.stream, &origin.group, "IDLE", idle))
        .arg((ids.start(), ids.end(), count, owner))
        .take();
    let rows: Vec<(EntryId, Bytes, u64, u64)> = link.query(command).await?;
    // The others have had no chance to show that they are alive.
    if owner.is_none() && link.is_just_back(claim_after / 2) {
        return Ok(Vec::new());
    }
    let pending = |(id, owner, idle, deliveries)| Pending {
        at: Position { shard, id },
        owner,
        idle: Duration::from_millis(idle),
        deliveries,
    };
    Ok(rows.into_iter().map(pending).collect())
}

impl Pending {
    /// Dead-letters it if it is past a limit, and says whether it is.
    pub(super) async fn bury_if_due(&self, member: &Member, link: &mut Link) -> Result<bool> {
        let settings = &member.settings;
        let error = match settings.max_pending {
            _ if self.deliveries >= settings.max_deliveries.get() as u64 => {
                format!("not settled after delivery {}", self.deliveries)
            }
            Some(limit) if self.idle >= limit => overdue(limit),
            _ => return Ok(false),
        };
        self.bury(member, link, &error, self.idle).await?;
        Ok(true)
    }

    /// Dead-letters it for having been in this member's own pipeline for longer than `limit`.
    pub(super) async fn bury_stuck(
        &self,
        member: &Member,
        link: &mut Link,
        limit: Duration,
    ) -> Result<()> {
        self.bury(member, link, &overdue(limit), Duration::ZERO)
            .await
    }

    async fn bury(
        &self,
        member: &Member,
        link: &mut Link,
        error: &str,
        idle: Duration,
    ) -> Result<()> {
        let (origin, id) = (&member.shards[self.at.shard], self.at.id);
        let fetch = cmd("XRANGE").arg((&*origin.stream, id, id)).take();
        let found = link.query::<Vec<Value>>(fetch).await?.pop();
        let entry = found.map(|reply| Entry::parse(reply, origin, self.deliveries, None));
        let entry = entry.transpose()?;
        let letter = entry.map(|entry| letter(&entry, &self.owner, error, self.deliveries));
        let bury = BURY
            .on(&[&origin.stream, &origin.dead_letters])
            .arg((&origin.group, id, &self.owner[..], self.deliveries))
            .arg((millis(idle), &letter))
            .take();
        match (link.query(bury).await?, letter) {
            (false, _) => {}
            (true, None) => member.count_lost(self.at.shard, 1),
            (true, Some(_)) => {
                tracing::warn!(stream = &*origin.stream, %id, error, "dead-lettered an entry");
                member.feeder.count(Bypassed::DeadLettered, 1);
            }
        }
        Ok(())
    }
}

fn overdue(limit: Duration) -> String {
    format!("pending for more than {limit:?}")
}
