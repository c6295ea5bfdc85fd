//! A connection that outlasts outages.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Cmd, FromRedisValue, Pipeline, Value};
use tokio::time::{Instant, sleep};

use super::error::{RedisError, Result};
use super::fitness;
use super::server::{Redis, Streams};

/// The longest that a read waits for entries, and so that it holds up a drain or a claim.
pub(super) const BLOCK: Duration = Duration::from_millis(100);

/// The wait after `failures` in a row.
pub(super) fn backoff(failures: u32) -> Duration {
    Duration::from_millis(1 << failures.min(7))
}

/// Set once a stream has to end, after which its links no longer wait for ever.
#[derive(Clone, Default)]
pub(super) struct Ending(Arc<AtomicBool>);

impl Ending {
    pub(super) fn begin(&self) {
        self.0.store(true, Relaxed);
    }
}

pub(super) struct Link {
    redis: Redis,
    /// The streams that the server must not evict, if it is to be checked on each connection.
    guarded: Option<Streams>,
    ending: Ending,
    connection: Option<MultiplexedConnection>,
    has_answered: bool,
    /// Requests that have failed in a row, and when the first of them was made.
    failures: Option<(u32, Instant)>,
    /// When the last outage ended, and how long it was.
    last_outage: Option<(Instant, Duration)>,
    may_have_lost_a_reply: bool,
}

impl Link {
    pub(super) fn new(redis: &Redis, guarded: Option<Streams>, ending: Ending) -> Self {
        Self {
            redis: redis.clone(),
            guarded: guarded.filter(|_| redis.checks_server),
            ending,
            connection: None,
            has_answered: false,
            failures: None,
            last_outage: None,
            may_have_lost_a_reply: false,
        }
    }

    /// Another connection to a server that has answered this one.
    pub(super) fn sibling(&self) -> Self {
        Self {
            has_answered: true,
            ..Self::new(&self.redis, self.guarded.clone(), self.ending.clone())
        }
    }

    /// Sends `command` until it is answered, so it may run more than once.
    pub(super) async fn query<T: FromRedisValue>(&mut self, command: Cmd) -> Result<T> {
        let replies = self.query_all(redis::pipe().add_command(command)).await?;
        parse(replies.into_iter().next())
    }

    /// Like [`query`](Self::query), with a reply for each of several commands.
    pub(super) async fn query_all(&mut self, commands: &Pipeline) -> Result<Vec<Value>> {
        loop {
            if let Some(replies) = self.attempt(commands).await? {
                return Ok(replies);
            }
        }
    }

    /// Sends `commands` once. `None` in an outage, when they may or may not have run.
    pub(super) async fn attempt(&mut self, commands: &Pipeline) -> Result<Option<Vec<Value>>> {
        if let Some((failures, _)) = self.failures {
            sleep(backoff(failures)).await;
        }
        let sent = Instant::now();
        match self.exchange(commands).await {
            Err(RedisError::Command(cause)) if self.will_pass(&cause) => {
                self.note_failure(sent, cause).map(|()| None)
            }
            Err(RedisError::Command(cause)) if !self.has_answered => {
                let address = self.redis.address();
                Err(RedisError::Connect { address, cause })
            }
            answer => {
                self.note_answer();
                answer.map(Some)
            }
        }
    }

    /// Whether a request has failed since this was last asked.
    pub(super) fn take_interruption(&mut self) -> bool {
        std::mem::take(&mut self.may_have_lost_a_reply)
    }

    /// Whether an outage ended less than its own length ago, and less than `limit`.
    pub(super) fn is_just_back(&self, limit: Duration) -> bool {
        let is_recent = |(end, length): (Instant, _)| end.elapsed() < limit.min(length);
        self.last_outage.is_some_and(is_recent)
    }

    async fn exchange(&mut self, commands: &Pipeline) -> Result<Vec<Value>> {
        // Out of its place meanwhile, so that a request that is dropped takes its connection along.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let replies = connection.send_packed_commands(commands, 0, commands.len());
        let replies = replies.await?;
        self.connection = Some(connection);
        let refusal = replies.iter().find_map(|reply| match reply {
            Value::ServerError(refusal) => Some(redis::RedisError::from(refusal.clone())),
            _ => None,
        });
        refusal.map_or(Ok(replies), |refusal| Err(refusal.into()))
    }

    async fn connect(&self) -> Result<MultiplexedConnection> {
        // Redis looks at its blocked clients only ten times a second.
        let timeout = Some(self.redis.timeout.saturating_add(2 * BLOCK));
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(timeout)
            .set_response_timeout(timeout);
        let client = &self.redis.client;
        let connecting = client.get_multiplexed_async_connection_with_config(&config);
        let mut connection = connecting.await?;
        if let Some(streams) = &self.guarded {
            fitness::check(&mut connection, streams).await?;
        }
        Ok(connection)
    }

    /// At the start, only a server that says so itself is waited for.
    fn will_pass(&self, failure: &redis::RedisError) -> bool {
        let is_crowded = |detail: &str| detail.starts_with("max number of clients");
        match failure.code() {
            Some("LOADING" | "BUSY") => true,
            _ if !self.has_answered => false,
            Some("MASTERDOWN" | "MISCONF" | "NOREPLICAS" | "READONLY" | "UNBLOCKED") => true,
            _ => failure.is_io_error() || failure.detail().is_some_and(is_crowded),
        }
    }

    fn note_failure(&mut self, sent: Instant, cause: redis::RedisError) -> Result<()> {
        (self.connection, self.may_have_lost_a_reply) = (None, true);
        let (failures, since) = self.failures.get_or_insert((0, sent));
        *failures = failures.saturating_add(1);
        let (address, outage) = (self.redis.address(), since.elapsed());
        if *failures == 1 {
            tracing::warn!(address, %cause, "lost Redis, reconnecting");
        }
        if self.ending.0.load(Relaxed) && outage >= self.redis.timeout {
            return Err(RedisError::Down {
                address,
                outage,
                cause,
            });
        }
        Ok(())
    }

    fn note_answer(&mut self) {
        self.has_answered = true;
        if let Some((_, since)) = self.failures.take() {
            let outage = since.elapsed();
            tracing::info!(address = self.redis.address(), ?outage, "Redis is back");
            self.last_outage = Some((Instant::now(), outage));
        }
    }
}

/// The next reply, as a `T`.
pub(super) fn parse<T: FromRedisValue>(reply: Option<Value>) -> Result<T> {
    Ok(T::from_redis_value(reply.unwrap_or(Value::Nil))?)
}

/// `time` as Redis takes it.
pub(super) fn millis(time: Duration) -> i64 {
    time.as_millis().try_into().unwrap_or(i64::MAX)
}
