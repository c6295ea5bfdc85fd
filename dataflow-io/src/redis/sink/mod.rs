//! Sinks that add entries to streams.

mod appending;
mod writer;

use std::fmt::Display;

pub use appending::Appending;
use dataflow_ops::resilience::DeadLetter;
use dataflow_ops::{Capacity, Publisher, Terminal};

use self::writer::Write;
use super::dead_letter::letter;
use super::server::{self, Redis, Streams};
use super::{Entry, NewEntry};

/// The settings of a sink, from [`Redis::sink`], for [`into_redis`](RedisExt::into_redis).
#[derive(Clone, Debug)]
#[must_use = "give it to `into_redis`"]
pub struct Sink {
    redis: Redis,
    /// `None` for dead letters, each of which knows its own.
    streams: Option<Streams>,
    max_unwritten: Capacity,
    trims: bool,
    overdraft: Option<u64>,
}

impl Redis {
    /// A writer to one stream or several, which holds at most `max_unwritten` entries. With
    /// several, each entry chooses by [`keyed`](NewEntry::keyed) or [`in_shard`](NewEntry::in_shard).
    pub fn sink(
        &self,
        streams: impl IntoIterator<Item: AsRef<str>>,
        max_unwritten: Capacity,
    ) -> Sink {
        Sink {
            redis: self.clone(),
            streams: Some(server::streams(streams)),
            max_unwritten,
            trims: false,
            overdraft: None,
        }
    }
}

impl Sink {
    /// Removes the entries that every group of their stream has settled, about once a
    /// second. A stream with no group is left whole.
    pub fn with_trimming(mut self) -> Self {
        self.trims = true;
        self
    }

    /// Goes on writing until Redis is `bytes` above `maxmemory`.
    ///
    /// A worker needs this when its input has filled Redis: that input can be trimmed only once its
    /// output has been written. So the default is 16 MiB if the sink's items carry receipts and a
    /// source was made from the same [`Redis`], and otherwise none.
    pub fn with_overdraft(mut self, bytes: u64) -> Self {
        self.overdraft = Some(bytes);
        self
    }
}

type Writing<P> = Terminal<P, Appending<<P as Publisher>::Item, <P as Publisher>::Receipt>>;

/// Ends a stream in Redis. Each sink gives the number of entries that it wrote.
pub trait RedisExt: Publisher + Sized {
    /// Adds each item to a stream, in order, and settles its receipt when Redis has confirmed it.
    ///
    /// - **Backpressures** while it **holds** its bound, as when Redis is full or down.
    /// - **Completes** once all has been written.
    /// - **Fails** with a [`RedisError`](super::RedisError), as when a stream that it has written
    ///   to is gone, or an outage outlasts a drain or the end of its input.
    fn into_redis(self, sink: Sink) -> Writing<Self>
    where
        Self::Item: Into<NewEntry>,
    {
        let address = |item: Self::Item, streams: &[_]| {
            let entry: NewEntry = item.into();
            let stream = entry.choose(streams).cloned()?;
            Ok(Write { stream, entry })
        };
        Terminal::new("into_redis", self, Appending::new(sink, address))
    }

    /// Adds each letter to the dead-letter stream of its entry's source, with the same fields as the
    /// janitor's, even when Redis is full. Otherwise it is like [`into_redis`](Self::into_redis).
    fn into_redis_dead_letters<E: Display>(
        self,
        redis: &Redis,
        max_unwritten: Capacity,
    ) -> Writing<Self>
    where
        Self: Publisher<Item = DeadLetter<Entry, E>>,
    {
        let sink = Sink {
            redis: redis.clone(),
            streams: None,
            max_unwritten,
            trims: false,
            overdraft: Some(u64::MAX),
        };
        let address = |dead: DeadLetter<Entry, E>, _: &[_]| {
            let (origin, attempts) = (dead.item.origin(), dead.attempts as u64);
            Ok(Write {
                stream: origin.dead_letters.clone(),
                entry: letter(&dead.item, origin.consumer.as_bytes(), dead.error, attempts),
            })
        };
        Terminal::new(
            "into_redis_dead_letters",
            self,
            Appending::new(sink, address),
        )
    }
}

impl<P: Publisher> RedisExt for P {}
