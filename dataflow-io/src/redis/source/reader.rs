//! Reads as many entries as there is demand for.

use std::collections::VecDeque;
use std::time::Duration;

use redis::{Cmd, Value, cmd, pipe};
use tokio::time::Instant;

use super::audit::Auditor;
use super::member::{Member, PAGE};
use super::recovery::Recovery;
use crate::redis::error::Result;
use crate::redis::link::{BLOCK, Link, millis, parse};
use crate::redis::script::READ;
use crate::redis::{Entry, EntryId};

/// A read hides from an audit the entries that it skips, so one goes ahead of each. But a reader
/// that was at the end of its streams this recently is not taken to have been overtaken.
const AUDIT_WHEN_CAUGHT_UP: Duration = Duration::from_millis(10);

pub(super) struct Reader<'a> {
    member: &'a Member,
    link: Link,
    recovery: Recovery<'a>,
    auditor: Auditor,
    audit_due: Instant,
    /// The streams that have new entries and have yet to get their turn.
    ready: VecDeque<usize>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(member: &'a Member, link: Link) -> Self {
        Self {
            member,
            link,
            recovery: Recovery::new(member),
            auditor: Auditor::default(),
            audit_due: Instant::now(),
            ready: VecDeque::new(),
        }
    }

    pub(super) async fn run(&mut self) -> Result<()> {
        // One read can be under way while the pipeline works on another.
        let half = self.member.settings.max_unsettled.get().div_ceil(2);
        let all: Vec<usize> = (0..self.member.shards.len()).collect();
        while let Some(wanted) = self.member.feeder.demand().await {
            let wanted = wanted.min(half.min(PAGE).max(all.len()));
            if self.link.take_interruption() {
                self.recovery.look_for_own_entries();
                self.audit_due = Instant::now();
            }
            if self.recovery.advance(&mut self.link, wanted).await? {
                continue;
            }
            // `COUNT` is for each stream, so a small demand cannot be spread over them all.
            if !self.ready.is_empty() {
                let turn: Vec<_> = self.ready.drain(..wanted.min(self.ready.len())).collect();
                self.read(&turn, wanted, None).await?;
            } else if wanted >= all.len() && !self.member.settings.detects_gaps {
                self.read(&all, wanted, Some(BLOCK)).await?;
            } else {
                self.find_ready().await?;
            }
        }
        Ok(())
    }

    async fn read(
        &mut self,
        shards: &[usize],
        wanted: usize,
        block: Option<Duration>,
    ) -> Result<()> {
        let (member, count, now) = (self.member, wanted / shards.len(), Instant::now());
        let (mut commands, audits) = (pipe(), now >= self.audit_due);
        if audits {
            commands.add_command(Auditor::command(member));
            self.audit_due = now + AUDIT_WHEN_CAUGHT_UP;
        }
        commands.add_command(self.command(shards, count, block));
        // Never sent again: if its reply is lost, those entries come before any newer ones.
        let Some(replies) = self.link.attempt(&commands).await? else {
            return Ok(());
        };
        let mut replies = replies.into_iter();
        if audits {
            self.auditor.review(member, replies.next())?;
        }
        let mut cursors: Vec<EntryId> = Vec::new();
        if member.settings.detects_gaps {
            replies = list(replies.next()).into_iter();
            cursors = parse(replies.next())?;
        }
        for (shard, entries) in self.by_shard(replies.next())? {
            if entries.len() == count {
                self.audit_due = now;
                // The busy streams share the next demand, so that quiet ones do not slow them.
                if block.is_some() && shards.len() > 1 {
                    self.ready.push_back(shard);
                }
            }
            let mut cursors = shards.iter().zip(&cursors);
            let mut previous = cursors.find(|it| *it.0 == shard).map(|it| *it.1);
            let entry = |reply| {
                let entry = Entry::parse(reply, &member.shards[shard], 1, previous);
                entry.inspect(|entry| previous = previous.and(Some(entry.id())))
            };
            let entries: Result<_, _> = entries.into_iter().map(entry).collect();
            member.deliver(shard, entries?);
        }
        Ok(())
    }

    fn command(&self, shards: &[usize], count: usize, block: Option<Duration>) -> Cmd {
        let Member { settings, name, .. } = self.member;
        let streams = Vec::from_iter(shards.iter().map(|&shard| &*settings.streams[shard]));
        if settings.detects_gaps {
            return READ.on(&streams).arg((&settings.group, name, count)).take();
        }
        cmd("XREADGROUP")
            .arg(("GROUP", &settings.group, name))
            .arg(("COUNT", count))
            .arg(block.map(|time| ("BLOCK", millis(time))))
            .arg(("STREAMS", streams))
            .arg(vec![">"; shards.len()])
            .take()
    }

    /// Waits for new entries in any stream, and takes none.
    async fn find_ready(&mut self) -> Result<()> {
        let audit = self.link.query(Auditor::command(self.member)).await?;
        let readings = self.auditor.review(self.member, Some(audit))?;
        let cursors: Vec<EntryId> = readings.iter().map(|reading| reading.cursor).collect();
        let mut peek = cmd("XREAD");
        peek.arg(("COUNT", 1, "BLOCK", millis(BLOCK), "STREAMS"));
        for origin in &self.member.shards {
            peek.arg(&*origin.stream);
        }
        let found = self.link.query(peek.arg(cursors).take()).await?;
        let found = self.by_shard(Some(found))?;
        self.ready.extend(found.into_iter().map(|(shard, _)| shard));
        Ok(())
    }

    fn by_shard(&self, reply: Option<Value>) -> Result<Vec<(usize, Vec<Value>)>> {
        let streams = &self.member.settings.streams;
        let mut found = Vec::new();
        for part in list(reply) {
            let mut part = list(Some(part)).into_iter();
            let name: String = parse(part.next())?;
            let shard = streams.iter().position(|stream| **stream == name);
            found.extend(shard.map(|shard| (shard, list(part.next()))));
        }
        Ok(found)
    }
}

/// The elements of a reply, without a copy. Nil has none.
fn list(reply: Option<Value>) -> Vec<Value> {
    match reply {
        Some(Value::Array(elements)) => elements,
        _ => Vec::new(),
    }
}
