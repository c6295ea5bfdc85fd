//! Finds the frames in a WebSocket message or a request's body.

use serde::de::IgnoredAny;

/// Each line that is not blank, with its number. One JSON value that is spread over several lines
/// is one frame.
pub fn frames(message: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let is_one = memchr::memchr(b'\n', message.trim_ascii()).is_none()
        || serde_json::from_slice::<IgnoredAny>(message).is_ok();
    let lines = message.splitn(if is_one { 1 } else { usize::MAX }, |&byte| byte == b'\n');
    let lines = lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    let lines = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    (1..)
        .zip(lines)
        .filter(|(_, it)| !it.trim_ascii().is_empty())
}
