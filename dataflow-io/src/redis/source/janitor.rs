//! What a member does for its group whether or not it has demand: dead letters, trimming, removing
//! dead consumers, and the figures of the snapshot.

use std::time::Duration;

use bytes::Bytes;
use dataflow_ops::{PartitionReading, PendingEntries};
use redis::pipe;
use tokio::time::sleep;

use super::audit::Auditor;
use super::member::{Member, PAGE};
use super::pending::{self, Whose};
use crate::redis::EntryId;
use crate::redis::error::{RedisError, Result};
use crate::redis::link::{Link, millis, parse};
use crate::redis::script::PRUNE;
use crate::redis::trim::free_settled;

/// The reply to `XPENDING`: a count, the oldest and newest ids, and each owner's share.
type Summary = (
    u64,
    Option<EntryId>,
    Option<EntryId>,
    Option<Vec<(Bytes, u64)>>,
);

pub(super) struct Janitor<'a> {
    member: &'a Member,
    link: Link,
    auditor: Auditor,
    is_leaving: bool,
}

impl<'a> Janitor<'a> {
    pub(super) fn new(member: &'a Member, link: Link) -> Self {
        Self {
            member,
            link,
            auditor: Auditor::default(),
            is_leaving: false,
        }
    }

    /// Runs until it fails.
    pub(super) async fn run(&mut self) -> RedisError {
        loop {
            sleep(self.member.beat().min(Duration::from_secs(1))).await;
            if let Err(failure) = self.do_rounds().await {
                return failure;
            }
        }
    }

    /// Takes this member out of the group, unless it still owns entries.
    pub(super) async fn leave(mut self) -> Result<()> {
        self.is_leaving = true;
        self.survey().await
    }

    async fn do_rounds(&mut self) -> Result<()> {
        self.survey().await?;
        let (member, link) = (self.member, &mut self.link);
        bury_abandoned(member, link).await?;
        if let Some(limit) = member.settings.max_pending {
            bury_stuck(member, link, limit).await?;
        }
        if member.settings.trims {
            free_settled(link, &member.settings.streams).await?;
        }
        Ok(())
    }

    pub(super) async fn survey(&mut self) -> Result<()> {
        let (member, settings) = (self.member, &self.member.settings);
        let mut commands = pipe();
        commands
            .add_command(Auditor::command(member))
            .add_command(PRUNE.on(&settings.streams))
            .arg((&settings.group, millis(settings.claim_after)))
            .arg(self.is_leaving.then_some(&member.name))
            .cmd("TIME");
        for origin in &member.shards {
            commands
                .cmd("XPENDING")
                .arg((&*origin.stream, &origin.group));
        }
        let mut replies = self.link.query_all(&commands).await?.into_iter();

        let readings = self.auditor.review(member, replies.next())?;
        let partitions = readings
            .iter()
            .zip(&member.shards)
            .map(|(reading, origin)| {
                let lag = reading.unread() + reading.pending;
                PartitionReading {
                    name: origin.stream.to_string(),
                    is_assigned: true,
                    lag,
                    done: reading.added.saturating_sub(lag),
                }
            });
        member.feeder.report_partitions(partitions);
        member.feeder.report_consumers(parse(replies.next())?);

        let (seconds, micros) = parse(replies.next())?;
        let now = Duration::from_secs(seconds) + Duration::from_micros(micros);
        let mut pending = PendingEntries::default();
        for reply in replies {
            let (count, oldest, _, owners): Summary = parse(Some(reply))?;
            let age = oldest.map(|id| now.saturating_sub(Duration::from_millis(id.millis)));
            pending.count += count;
            pending.oldest = pending.oldest.max(age);
            for (owner, count) in owners.into_iter().flatten() {
                let owner = String::from_utf8_lossy(&owner).into_owned();
                *pending.owners.entry(owner).or_default() += count;
            }
        }
        member.feeder.report_pending(pending);
        Ok(())
    }
}

/// Dead-letters the entries of silent members that are past a limit.
pub(super) async fn bury_abandoned(member: &Member, link: &mut Link) -> Result<()> {
    for shard in 0..member.shards.len() {
        let mut next = Some(EntryId::MIN);
        while let Some(from) = next {
            let rest = from..=EntryId::MAX;
            let page = pending::list(member, link, Whose::Abandoned, shard, rest, PAGE).await?;
            next = page.get(PAGE - 1).and_then(|last| last.at.id.next());
            for entry in page {
                if !member.holds(entry.at) {
                    entry.bury_if_due(member, link).await?;
                }
            }
        }
    }
    Ok(())
}

/// Dead-letters the entries that have been in this member's pipeline for `limit`.
async fn bury_stuck(member: &Member, link: &mut Link, limit: Duration) -> Result<()> {
    let stuck = member.held_for(limit);
    let runs = stuck.chunk_by(|a, b| a.shard == b.shard);
    for page in runs.flat_map(|run| run.chunks(PAGE)) {
        let ids = page[0].id..=page[page.len() - 1].id;
        for entry in pending::list(member, link, Whose::Own, page[0].shard, ids, PAGE).await? {
            if page.binary_search(&entry.at).is_ok() {
                entry.bury_stuck(member, link, limit).await?;
            }
        }
    }
    Ok(())
}
