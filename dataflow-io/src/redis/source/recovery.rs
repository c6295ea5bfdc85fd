//! Takes up entries that were delivered before: this member's own, and those of dead ones.
//!
//! Claiming only changes an entry's owner. Its delivery count rises when it is taken up, which is
//! when the pipeline wants it, so an entry that merely waits beside a crash is not blamed for it.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use redis::{Value, cmd};
use tokio::time::{Instant, sleep};

use super::janitor::bury_abandoned;
use super::member::{Member, PAGE, Position};
use super::pending::{self, Pending, Whose};
use crate::redis::error::Result;
use crate::redis::link::{Link, millis};
use crate::redis::script::TAKE_UP;
use crate::redis::{Entry, EntryId};

pub(super) struct Recovery<'a> {
    member: &'a Member,
    /// Where this member may own entries that it does not hold, for each stream at most once.
    unlisted: VecDeque<(usize, RangeInclusive<EntryId>)>,
    /// A page of such entries, all of one stream.
    waiting: VecDeque<Pending>,
    /// Where the search for abandoned entries goes on, in each stream that it has yet to finish.
    unsearched: VecDeque<Position>,
    next_search: Instant,
    /// The last entry that was given its last delivery, and when.
    on_trial: Option<(Position, Instant)>,
    /// When the pipeline last failed to empty, as one that waits to fill a batch does.
    gave_up_waiting: Option<Instant>,
}

impl<'a> Recovery<'a> {
    pub(super) fn new(member: &'a Member) -> Self {
        let mut recovery = Self {
            member,
            unlisted: VecDeque::new(),
            waiting: VecDeque::new(),
            unsearched: VecDeque::new(),
            next_search: Instant::now(),
            on_trial: None,
            gave_up_waiting: None,
        };
        recovery.look_for_own_entries();
        recovery
    }

    pub(super) fn look_for_own_entries(&mut self) {
        let whole = |shard| (shard, EntryId::MIN..=EntryId::MAX);
        self.unlisted = (0..self.member.shards.len()).map(whole).collect();
    }

    /// Takes one step, which delivers at most `wanted` entries. `false` if new ones are to be read.
    pub(super) async fn advance(&mut self, link: &mut Link, wanted: usize) -> Result<bool> {
        let last_delivery = self.member.settings.max_deliveries.get() as u64;
        let has_chances = |entry: &&Pending| entry.deliveries + 1 < last_delivery;
        let run = self
            .waiting
            .iter()
            .take(wanted)
            .take_while(has_chances)
            .count();
        if run > 0 {
            self.take_up(link, run).await?;
        } else if !self.waiting.is_empty() {
            return self.try_alone(link).await;
        } else if let Some((shard, ids)) = self.unlisted.pop_front() {
            self.list_own(link, shard, ids).await?;
        } else if let Some(from) = self.unsearched.pop_front() {
            self.claim(link, from, wanted).await?;
            self.next_search = Instant::now() + self.member.beat();
        } else if Instant::now() >= self.next_search {
            self.begin_search(link).await?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    async fn list_own(
        &mut self,
        link: &mut Link,
        shard: usize,
        ids: RangeInclusive<EntryId>,
    ) -> Result<()> {
        let (member, end) = (self.member, *ids.end());
        let page = pending::list(member, link, Whose::Own, shard, ids, PAGE).await?;
        if let Some(next) = page.get(PAGE - 1).and_then(|last| last.at.id.next()) {
            self.unlisted.push_front((shard, next..=end));
        }
        for entry in page {
            if !member.holds(entry.at) && !entry.bury_if_due(member, link).await? {
                self.waiting.push_back(entry);
            }
        }
        Ok(())
    }

    async fn begin_search(&mut self, link: &mut Link) -> Result<()> {
        // A claim would wipe out how long they have waited.
        if self.member.settings.max_pending.is_some() {
            bury_abandoned(self.member, link).await?;
        }
        let id = EntryId::MIN;
        let shards = 0..self.member.shards.len();
        self.unsearched = shards.map(|shard| Position { shard, id }).collect();
        Ok(())
    }

    async fn claim(&mut self, link: &mut Link, from: Position, wanted: usize) -> Result<()> {
        let (member, shard) = (self.member, from.shard);
        // XAUTOCLAIM looks at few entries in a call, so it is shown where to begin.
        let rest = from.id..=EntryId::MAX;
        let first = pending::list(member, link, Whose::Abandoned, shard, rest, 1).await?;
        let Some(first) = first.first() else {
            return Ok(());
        };
        let origin = &member.shards[shard];
        let claim = cmd("XAUTOCLAIM")
            .arg((&*origin.stream, &origin.group, &member.name))
            .arg((millis(member.settings.claim_after), first.at.id))
            .arg(("COUNT", wanted, "JUSTID"))
            .take();
        let (id, claimed, deleted): (EntryId, Vec<EntryId>, Vec<EntryId>) =
            link.query(claim).await?;
        let is_lost = |&id: &EntryId| !member.holds(Position { shard, id });
        member.count_lost(shard, deleted.into_iter().filter(is_lost).count() as u64);
        if let (Some(&first), Some(&last)) = (claimed.first(), claimed.last()) {
            self.unlisted.push_back((shard, first..=last));
        }
        if id != EntryId::MIN {
            self.unsearched.push_back(Position { shard, id });
        }
        Ok(())
    }

    /// Delivers the first `count` entries that are waiting.
    async fn take_up(&mut self, link: &mut Link, count: usize) -> Result<()> {
        let run: Vec<Pending> = self.waiting.drain(..count).collect();
        let shard = run[0].at.shard;
        let origin = &self.member.shards[shard];
        let mut command = TAKE_UP.on(&[&origin.stream]);
        command.arg((&origin.group, &origin.consumer));
        for entry in &run {
            command.arg((entry.at.id, entry.deliveries + 1));
        }
        let (mut entries, mut lost) = (Vec::new(), 0);
        for (reply, entry) in link
            .query::<Vec<Value>>(command)
            .await?
            .into_iter()
            .zip(run)
        {
            match reply {
                Value::Int(deleted) => lost += deleted.unsigned_abs(),
                reply => {
                    let (reply, previous) = redis::from_redis_value(reply)?;
                    entries.push(Entry::parse(reply, origin, entry.deliveries + 1, previous)?);
                }
            }
        }
        self.member.count_lost(shard, lost);
        self.member.deliver(shard, entries);
        Ok(())
    }

    /// Gives the first waiting entry its last delivery, once the one before has been settled.
    async fn try_alone(&mut self, link: &mut Link) -> Result<bool> {
        let member = self.member;
        let is_open = |(at, since): (Position, Instant)| {
            member.holds(at) && since.elapsed() < member.settings.claim_after
        };
        if self.on_trial.is_some_and(is_open) {
            return Ok(false);
        }
        self.let_pipeline_empty().await;
        if member.feeder.wanted() > 0 {
            self.on_trial = Some((self.waiting[0].at, Instant::now()));
            self.take_up(link, 1).await?;
            self.let_pipeline_empty().await;
        }
        Ok(true)
    }

    async fn let_pipeline_empty(&mut self) {
        let member = self.member;
        let is_recent = |at: Instant| at.elapsed() < member.settings.claim_after;
        if self.gave_up_waiting.is_some_and(is_recent) {
            return;
        }
        tokio::select! {
            biased;
            () = member.holds_nothing() => {}
            () = member.feeder.stopped() => {}
            () = sleep(member.settings.claim_after / 2) => self.gave_up_waiting = Some(Instant::now()),
        }
    }
}
