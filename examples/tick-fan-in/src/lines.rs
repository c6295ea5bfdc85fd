//! Splits pushed bytes into lines, wherever the chunks happen to end.

use std::ops::Range;

/// The longest line or frame that is read, in bytes.
pub const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)]
pub(crate) struct TooLong;

pub(crate) struct Line<'a> {
    /// Counted from 1.
    pub number: u64,
    pub bytes: Result<&'a [u8], TooLong>,
}

/// Lines end in LF, CRLF or CR.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    buffer: Vec<u8>,
    /// The last line that was given out.
    last: Range<usize>,
    /// Where the next line starts.
    start: usize,
    /// How many of its bytes are known to hold no line end.
    searched: usize,
    number: u64,
    after_cr: bool,
    /// The next line outgrew the limit, and its beginning is gone.
    overflowed: bool,
}

impl Lines {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.drain(..self.start);
        self.start = 0;
        self.buffer.extend_from_slice(chunk);
    }

    /// The next whole line. Once the input has `ended`, the last one needs no line end.
    pub fn next(&mut self, ended: bool) -> Option<Line<'_>> {
        if self.after_cr {
            self.start += usize::from(*self.buffer.get(self.start)? == b'\n');
            self.after_cr = false;
        }
        let start = self.start;
        let unsearched = start + self.searched;
        let end = match memchr::memchr2(b'\n', b'\r', &self.buffer[unsearched..]) {
            Some(offset) => unsearched + offset,
            None if ended && (start < self.buffer.len() || self.overflowed) => self.buffer.len(),
            None => {
                self.await_more();
                return None;
            }
        };
        self.after_cr = self.buffer.get(end) == Some(&b'\r');
        self.start = self.buffer.len().min(end + 1);
        self.searched = 0;
        self.number += 1;
        self.last = start..end;
        let bytes = if std::mem::take(&mut self.overflowed) {
            Err(TooLong)
        } else {
            within_limit(&self.buffer[start..end])
        };
        Some(Line {
            number: self.number,
            bytes,
        })
    }

    /// The line that [`next`](Self::next) has just given.
    pub fn last(&self) -> &[u8] {
        &self.buffer[self.last.clone()]
    }

    fn await_more(&mut self) {
        self.searched = self.buffer.len() - self.start;
        if self.overflowed || self.searched > MAX_LINE_BYTES {
            self.overflowed = true;
            self.buffer = Vec::new();
            self.start = 0;
            self.searched = 0;
        }
    }
}

pub(crate) fn within_limit(line: &[u8]) -> Result<&[u8], TooLong> {
    if line.len() > MAX_LINE_BYTES {
        Err(TooLong)
    } else {
        Ok(line)
    }
}

/// The start of `text` in quotes, safe to print on a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 48;
    let mut chars = text
        .chars()
        .map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let shown: String = chars.by_ref().take(SHOWN).collect();
    let ellipsis = if chars.next().is_some() { "..." } else { "" };
    format!("`{shown}{ellipsis}`")
}
