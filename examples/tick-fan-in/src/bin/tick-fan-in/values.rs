//! Parsers for the values of options.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use tick_fan_in::feed::MAX_LINE_BYTES;

const YEAR: Duration = Duration::from_hours(365 * 24);

/// Such as `250ms`.
pub fn period(text: &str) -> Result<Duration> {
    let period = humantime::parse_duration(text)?;
    ensure!(!period.is_zero(), "it must be longer than zero");
    ensure!(period <= YEAR, "it must be no longer than a year");
    Ok(period)
}

/// Such as `64KiB`, up to the longest frame that can be decoded.
pub fn message_size(text: &str) -> Result<usize> {
    let size: ByteSize = text.parse().map_err(|cause: String| anyhow!(cause))?;
    let most = ByteSize(MAX_LINE_BYTES as u64);
    let fits = (ByteSize(1)..=most).contains(&size);
    ensure!(fits, "it must be from 1 B to {most}");
    Ok(size.0 as usize)
}

/// `HOST:PORT`, or a port alone, which is on loopback.
pub fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.trim_start_matches(':').parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let first = text.to_socket_addrs().ok().and_then(|mut all| all.next());
    first.context("it must be a port, or HOST:PORT such as 127.0.0.1:8080")
}
