//! Finds the frame in a line of a recording.

use super::error::Reject;
use crate::lines::excerpt;
use crate::market::UnixNanos;

pub(super) struct Frame<'a> {
    /// Starts with `{` or `[`.
    pub json: &'a str,
    pub received: Option<UnixNanos>,
}

/// `None` for a line that is well formed but holds no received frame.
pub(super) fn unwrap(line: &[u8]) -> Result<Option<Frame<'_>>, Reject> {
    let line = str::from_utf8(line.trim_ascii())
        .map_err(|_| Reject::malformed("the line is not UTF-8 text"))?;
    let (received, json) =
        split_receive_time(line).map_or((None, line), |(t, rest)| (Some(t), rest));
    if json.starts_with(['{', '[']) {
        Ok(Some(Frame { json, received }))
    } else if matches!(json, "" | "ping" | "pong") || is_recorder_note(line) {
        Ok(None)
    } else {
        Err(Reject::malformed(format_args!(
            "{} is not a JSON frame",
            excerpt(line)
        )))
    }
}

/// `TIME: FRAME` as cryptofeed writes, or `TIME FRAME` as hftbacktest and Tardis do.
fn split_receive_time(line: &str) -> Option<(UnixNanos, &str)> {
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (time, rest) = line.split_at(memchr::memchr2(b' ', b'\t', line.as_bytes())?);
    let time = UnixNanos::parse(time.strip_suffix(':').unwrap_or(time))?;
    Some((time, rest.trim_ascii_start()))
}

/// cryptofeed's settings, connections, sent messages and REST responses.
fn is_recorder_note(line: &str) -> bool {
    let mut words = line.split(' ');
    match (words.next(), words.next()) {
        (Some("configuration:"), _) => true,
        (Some(address), Some("<->" | "<-" | "->")) => address.contains("://"),
        _ => false,
    }
}
