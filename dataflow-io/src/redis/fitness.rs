//! Whether a server is a safe place for streams.

use redis::aio::MultiplexedConnection;
use redis::{InfoDict, cmd};

use super::error::{RedisError, Result};
use super::server::Streams;

/// Asks with `INFO`, since hosted servers refuse `CONFIG`.
pub(super) async fn check(connection: &mut MultiplexedConnection, streams: &Streams) -> Result<()> {
    let info: InfoDict = match cmd("INFO").query_async(connection).await {
        Err(refusal) if is_forbidden(&refusal) => {
            return Err(RedisError::Unchecked(refusal.to_string()));
        }
        info => info?,
    };
    let field = |name| {
        let missing = || RedisError::Unchecked(format!("it gives no `{name}`"));
        info.get::<String>(name).ok_or_else(missing)
    };
    let version = field("redis_version")?;
    let major = version.split('.').next().and_then(|it| it.parse().ok());
    if major.is_some_and(|major: u32| major < 7) {
        return Err(RedisError::TooOld(version));
    }
    let policy = field("maxmemory_policy")?;
    let can_evict = match policy.as_str() {
        "noeviction" => false,
        policy if policy.starts_with("volatile-") => any_expires(connection, streams).await?,
        _ => true,
    };
    match can_evict {
        true => Err(RedisError::Eviction(policy)),
        false => Ok(()),
    }
}

fn is_forbidden(refusal: &redis::RedisError) -> bool {
    let is_unknown = |detail: &str| detail.starts_with("unknown command");
    refusal.code() == Some("NOPERM") || refusal.detail().is_some_and(is_unknown)
}

async fn any_expires(connection: &mut MultiplexedConnection, streams: &Streams) -> Result<bool> {
    for stream in streams.iter() {
        let life: i64 = cmd("PTTL").arg(&**stream).query_async(connection).await?;
        if life >= 0 {
            return Ok(true);
        }
    }
    Ok(false)
}
