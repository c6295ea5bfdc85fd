//! Acknowledges the entries that are settled, and keeps the others from looking abandoned.

use std::time::Duration;

use redis::pipe;
use tokio::time::{MissedTickBehavior, interval};

use super::member::{Member, Position};
use crate::redis::EntryId;
use crate::redis::error::Result;
use crate::redis::link::{Link, millis};
use crate::redis::script::{TOUCH, TRIM};

/// How long a settled entry waits for others to be acknowledged with.
const LINGER: Duration = Duration::from_millis(2);

/// Reading a consumer's history from here gives nothing, and shows that it is alive. Redis takes
/// the greatest id to mean new entries.
const PAST_ALL_ENTRIES: EntryId = EntryId::new(u64::MAX, u64::MAX - 1);

/// Runs until the fate of every entry is known.
pub(super) async fn run(member: &Member, link: &mut Link) -> Result<()> {
    let mut heartbeat = interval(member.beat());
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = heartbeat.tick() => show_life(member, link).await?,
            settled = member.feeder.settled(LINGER) => match settled {
                Some(mut settled) => acknowledge(member, link, &mut settled).await?,
                None => break,
            },
        }
    }
    // What the pipeline has dropped can be claimed at once.
    let dropped = member.held_for(Duration::ZERO);
    set_idle(member, link, &dropped, member.settings.claim_after).await
}

async fn acknowledge(member: &Member, link: &mut Link, settled: &mut [Position]) -> Result<()> {
    settled.sort_unstable();
    let mut commands = pipe();
    for (origin, ids) in member.pages(settled) {
        commands
            .cmd("XACK")
            .arg((&*origin.stream, &origin.group, ids));
    }
    if member.settings.trims {
        let runs = settled.chunk_by(|a, b| a.shard == b.shard);
        let streams: Vec<_> = runs
            .map(|run| &member.shards[run[0].shard].stream)
            .collect();
        commands.add_command(TRIM.on(&streams));
    }
    link.query_all(&commands).await?;
    member.release(settled);
    Ok(())
}

async fn show_life(member: &Member, link: &mut Link) -> Result<()> {
    let mut commands = pipe();
    for origin in &member.shards {
        commands
            .cmd("XREADGROUP")
            .arg(("GROUP", &origin.group, &origin.consumer))
            .arg(("STREAMS", &*origin.stream, PAST_ALL_ENTRIES));
    }
    link.query_all(&commands).await?;
    let ageing = member.held_for(member.beat() / 2);
    set_idle(member, link, &ageing, Duration::ZERO).await
}

async fn set_idle(
    member: &Member,
    link: &mut Link,
    held: &[Position],
    idle: Duration,
) -> Result<()> {
    for (origin, ids) in member.pages(held) {
        let mut touch = TOUCH.on(&[&origin.stream]);
        touch.arg((&origin.group, &origin.consumer, millis(idle), ids));
        link.query::<()>(touch).await?;
    }
    Ok(())
}
