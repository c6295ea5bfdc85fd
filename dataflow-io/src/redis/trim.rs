//! Frees the memory of entries that every group has settled.

use super::entry::EntryId;
use super::error::Result;
use super::link::Link;
use super::script::{COMPACT, NEED_MEMORY, TRIM};
use super::server::Streams;

/// Trims `streams`, and if Redis is still full, deletes their settled entries one by one.
///
/// A trim stops at the oldest pending entry. If that is a dead consumer's, a worker that waits for
/// memory has no demand with which to claim it, and would wait for ever.
pub(super) async fn free_settled(link: &mut Link, streams: &Streams) -> Result<()> {
    link.query::<()>(TRIM.on(streams)).await?;
    match link.query(NEED_MEMORY.on(&streams[..0])).await {
        Err(refusal) if refusal.is_out_of_memory() => {}
        has_room => return has_room,
    }
    for stream in streams.iter() {
        let mut next = Some(EntryId::MIN);
        while let Some(after) = next {
            next = link.query(COMPACT.on(&[stream]).arg(after).take()).await?;
        }
    }
    Ok(())
}
