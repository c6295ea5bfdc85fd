use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use redis::{Client, IntoConnectionInfo, ProtocolVersion};

use super::error::{RedisError, Result};

/// Where a Redis server is. Each source, sink and bucket opens its own connections when it starts,
/// and fails if it cannot. From then on it waits out any outage.
#[derive(Clone)]
pub struct Redis {
    pub(super) client: Client,
    pub(super) timeout: Duration,
    pub(super) checks_server: bool,
    /// Whether a source was made from this handle or a clone, so that a sink may be its output.
    pub(super) has_source: Arc<AtomicBool>,
}

impl Redis {
    /// The server at a URL such as `redis://user:password@host:6379/0`, or at the `redis` crate's
    /// own `ConnectionInfo`. For `rediss://`, turn on one of that crate's TLS features.
    ///
    /// # Errors
    ///
    /// If the URL is malformed.
    pub fn new(url: impl IntoConnectionInfo) -> Result<Self> {
        let info = url.into_connection_info().map_err(RedisError::Url)?;
        // The shapes of replies differ between protocols.
        let settings = info.redis_settings().clone();
        let settings = settings.set_protocol(ProtocolVersion::RESP2);
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        let info = info.set_redis_settings(settings).set_tcp_settings(tcp);
        Ok(Self {
            client: Client::open(info).map_err(RedisError::Url)?,
            timeout: Duration::from_secs(10),
            checks_server: true,
            has_source: Arc::default(),
        })
    }

    /// How long a reply may take before its connection is replaced, and how long an outage may last
    /// before a stream that has to end fails. The default is 10 s.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Does not check the server's version and eviction policy, for one that refuses `INFO`.
    pub fn without_server_check(mut self) -> Self {
        self.checks_server = false;
        self
    }

    pub(super) fn address(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }
}

impl fmt::Debug for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redis")
            .field("address", &self.address())
            .finish_non_exhaustive()
    }
}

/// The keys of the streams that a source reads or a sink writes.
pub(super) type Streams = Arc<[Arc<str>]>;

pub(super) fn streams(names: impl IntoIterator<Item: AsRef<str>>) -> Streams {
    names.into_iter().map(|name| name.as_ref().into()).collect()
}

pub(super) fn check_streams(streams: &Streams) -> Result<()> {
    let mut seen = HashSet::new();
    let fault = match streams.iter().find(|&stream| !seen.insert(stream)) {
        Some(twice) => format!("the stream `{twice}` is named twice"),
        None if streams.is_empty() => "no stream is named".to_owned(),
        None => return Ok(()),
    };
    Err(RedisError::Invalid(fault))
}

/// A name that no other client has, with the id of this process for people to go by.
pub(super) fn unique_name() -> String {
    let random = RandomState::new().hash_one(());
    format!("{}-{random:016x}", std::process::id())
}
