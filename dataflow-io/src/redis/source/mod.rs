//! A member of a consumer group. Three loops run side by side, each on a connection of its own:
//! the reader, the keeper, which acknowledges, and the janitor.

mod audit;
mod janitor;
mod keeper;
mod member;
mod pending;
mod reader;
mod recovery;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dataflow_ops::{Acknowledged, Capacity, acknowledged, capacity};
use futures::future::{Either, select};

use self::janitor::Janitor;
use self::member::Member;
use self::reader::Reader;
use super::Entry;
use super::error::{RedisError, Result};
use super::link::{Ending, Link};
use super::script::JOIN;
use super::server::{self, Redis, Streams};

/// Below this, no consumer could show in time that it is alive.
const MIN_CLAIM_AFTER: Duration = Duration::from_millis(100);

/// The settings of a source, from [`Redis::source`]. [`entries`](Self::entries) makes the publisher.
#[derive(Clone, Debug)]
#[must_use = "call `entries` to get the publisher"]
pub struct Source {
    redis: Redis,
    streams: Streams,
    group: String,
    max_unsettled: Capacity,
    consumer: Option<String>,
    claim_after: Duration,
    max_deliveries: Capacity,
    max_pending: Option<Duration>,
    dead_letters: Option<Arc<str>>,
    trims: bool,
    detects_gaps: bool,
    creates_group: bool,
}

impl Redis {
    /// A member of `group` on one stream or several, with at most `max_unsettled` entries read and
    /// not yet acknowledged.
    pub fn source(
        &self,
        group: impl Into<String>,
        streams: impl IntoIterator<Item: AsRef<str>>,
        max_unsettled: Capacity,
    ) -> Source {
        self.has_source.store(true, Relaxed);
        Source {
            redis: self.clone(),
            streams: server::streams(streams),
            group: group.into(),
            max_unsettled,
            consumer: None,
            claim_after: Duration::from_secs(30),
            max_deliveries: capacity!(5),
            max_pending: None,
            dead_letters: None,
            trims: false,
            detects_gaps: false,
            creates_group: true,
        }
    }
}

impl Source {
    /// Its name in the group, which no other running member may have. It then takes up at once what
    /// an earlier run left pending. By default each run has a new name.
    pub fn with_consumer(mut self, name: impl Into<String>) -> Self {
        self.consumer = Some(name.into());
        self
    }

    /// How long a member must be silent before its entries are claimed: 30 s by default, and at
    /// least 100 ms. A member that is backpressured is not silent. Give all members the same.
    pub fn with_claim_after(mut self, silence: Duration) -> Self {
        self.claim_after = silence;
        self
    }

    /// How often an entry is delivered before it is dead-lettered, 5 by default. Unless that is 1,
    /// the last time it goes alone, so that an entry that kills its worker takes no others along.
    pub fn with_max_deliveries(mut self, deliveries: Capacity) -> Self {
        self.max_deliveries = deliveries;
        self
    }

    /// Dead-letters an entry that this member has held for this long, whatever the reason, or that
    /// has waited this long to be claimed. By default there is no limit.
    pub fn with_max_pending(mut self, limit: Duration) -> Self {
        self.max_pending = Some(limit);
        self
    }

    /// The stream for the dead letters of all its streams. By default, `NAME` has `NAME.dead`.
    pub fn with_dead_letters(mut self, stream: impl AsRef<str>) -> Self {
        self.dead_letters = Some(stream.as_ref().into());
        self
    }

    /// Removes the entries that every group of their stream has settled.
    pub fn with_trimming(mut self) -> Self {
        self.trims = true;
        self
    }

    /// Gives each new entry its [`previous`](Entry::previous), so that state built from a stream
    /// can be dropped when another member has had an entry in between. Each read then takes three
    /// round trips instead of one.
    pub fn with_gap_detection(mut self) -> Self {
        self.detects_gaps = true;
        self
    }

    /// Fails if a stream or its group is missing at the start, and does not create it.
    pub fn with_existing_group(mut self) -> Self {
        self.creates_group = false;
        self
    }

    /// The publisher, which is called `redis` until it is `named`.
    ///
    /// - **Emits** new entries in the order of their stream. Those that were pending come first at
    ///   the start, and later whenever they are claimed.
    /// - **Backpressures** by reading no more than is in demand.
    /// - **Completes** only after a drain, once all that it read has been acknowledged.
    /// - **Fails** with a [`RedisError`]. An outage is no failure, unless it outlasts a drain.
    pub fn entries(self) -> Acknowledged<Entry> {
        acknowledged("redis", self.max_unsettled, |feeder| async move {
            self.check()?;
            Ok(run(&Member::new(self, feeder)).await?)
        })
    }

    fn dead_letters_of(&self, stream: &str) -> Arc<str> {
        let its_own = || format!("{stream}.dead").into();
        self.dead_letters.clone().unwrap_or_else(its_own)
    }

    fn check(&self) -> Result<()> {
        server::check_streams(&self.streams)?;
        let mut dead_letters = self.streams.iter().map(|it| self.dead_letters_of(it));
        let fault = match dead_letters.find(|dead| self.streams.contains(dead)) {
            Some(dead) => format!("the source would read its own dead letters from `{dead}`"),
            None if self.claim_after < MIN_CLAIM_AFTER => {
                format!("entries cannot be claimed after less than {MIN_CLAIM_AFTER:?}")
            }
            None => return Ok(()),
        };
        Err(RedisError::Invalid(fault))
    }
}

async fn run(member: &Member) -> Result<()> {
    let (settings, ending) = (&member.settings, Ending::default());
    let dead_letters = member.shards.iter().map(|it| it.dead_letters.clone());
    let guarded = settings.streams.iter().cloned().chain(dead_letters);
    let link = Link::new(&settings.redis, Some(guarded.collect()), ending.clone());
    let watch = async {
        member.feeder.stopped().await;
        ending.begin();
        std::future::pending().await
    };
    tokio::select! {
        outcome = work(member, link) => outcome,
        never = watch => never,
    }
}

async fn work(member: &Member, mut link: Link) -> Result<()> {
    let settings = &member.settings;
    let join = match settings.creates_group {
        true => JOIN.on(&settings.streams).arg(&settings.group).take(),
        false => redis::cmd("PING"),
    };
    link.query::<()>(join).await?;
    let mut janitor = Janitor::new(member, link.sibling());
    janitor.survey().await?;

    // A failure ends the stream, and what is settled until then is still acknowledged.
    let end = |outcome: Result<()>| {
        member.feeder.end(outcome.clone().map_err(Into::into));
        outcome
    };
    let mut reader = Reader::new(member, link.sibling());
    let flow = async {
        let read = async { Ok(end(reader.run().await)) };
        tokio::try_join!(read, keeper::run(member, &mut link))?.0
    };
    match select(Box::pin(flow), Box::pin(janitor.run())).await {
        Either::Left((outcome, _)) => outcome?,
        Either::Right((failure, flow)) => return end(Err(failure)).and(flow.await),
    }
    janitor.leave().await
}
