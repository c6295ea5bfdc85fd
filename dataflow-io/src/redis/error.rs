use std::time::Duration;

/// Why a source, a sink or a bucket could not go on. None shows a password.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RedisError {
    /// The URL names no server.
    #[error("not a usable Redis URL, such as redis://localhost:6379: {0}")]
    Url(redis::RedisError),
    /// A setting or an entry cannot work.
    #[error("{0}")]
    Invalid(String),
    /// The first connection failed, as with a wrong address or password.
    #[error("cannot use Redis at {address}: {cause}")]
    Connect {
        /// The server's host and port.
        address: String,
        /// What went wrong.
        cause: redis::RedisError,
    },
    /// The server is older than 7.0.
    #[error("Redis {0} is too old: 7.0 or later is needed")]
    TooOld(String),
    /// The server could evict a stream.
    #[error(
        "`maxmemory-policy` is `{0}`, under which Redis can delete a whole stream with its groups: \
         set it to `noeviction`"
    )]
    Eviction(String),
    /// The server does not tell its eviction policy.
    #[error(
        "cannot read `maxmemory-policy` with INFO ({0}): allow that command, or make sure of \
         `noeviction` and use `without_server_check`"
    )]
    Unchecked(String),
    /// A stream or a group is gone, or has lost entries that it had.
    #[error("a stream or its group has vanished, as after a restart without persistence: {0}")]
    Vanished(String),
    /// The server was still down when the stream had to end.
    #[error(
        "Redis at {address} has been down for {outage:.1?}, so the stream cannot end cleanly: {cause}"
    )]
    Down {
        /// The server's host and port.
        address: String,
        /// For how long it has not answered.
        outage: Duration,
        /// The last failure.
        cause: redis::RedisError,
    },
    /// The server refused a command, or gave an answer that makes no sense.
    #[error("a Redis command failed: {0}")]
    Command(redis::RedisError),
}

impl RedisError {
    pub(super) fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Command(cause) if cause.code() == Some("OOM"))
    }
}

impl From<redis::RedisError> for RedisError {
    fn from(cause: redis::RedisError) -> Self {
        match (cause.code(), cause.detail()) {
            (Some("NOGROUP" | "VANISHED"), Some(detail)) => {
                let place_in_script = detail.rfind(" script: ").unwrap_or(detail.len());
                Self::Vanished(detail[..place_in_script].to_owned())
            }
            _ => Self::Command(cause),
        }
    }
}

impl From<redis::ParsingError> for RedisError {
    fn from(cause: redis::ParsingError) -> Self {
        Self::Command(cause.into())
    }
}

pub(super) type Result<T, E = RedisError> = std::result::Result<T, E>;
