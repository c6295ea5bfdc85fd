//! Redis Streams with backpressure and at-least-once delivery, and a token bucket that processes
//! share. It needs Redis 7.0 or later. `docs/redis.md` is the guide.
//!
//! | to | see |
//! |---|---|
//! | name a server | [`Redis`] |
//! | read streams as a member of a group | [`Redis::source`], [`Entry`] |
//! | write streams, or dead letters | [`RedisExt`], [`Redis::sink`], [`NewEntry`] |
//! | limit a rate across processes | [`GlobalBucket`], [`GlobalKeyedBuckets`] |

mod bucket;
mod dead_letter;
mod entry;
mod error;
mod fitness;
mod link;
mod new_entry;
mod script;
mod server;
mod sink;
mod source;
mod trim;

pub use bucket::{GlobalBucket, GlobalKeyedBuckets, WhenDown};
pub use entry::{Entry, EntryId, ParseEntryIdError};
pub use error::RedisError;
pub use new_entry::NewEntry;
pub use server::Redis;
pub use sink::{Appending, RedisExt, Sink};
pub use source::Source;
