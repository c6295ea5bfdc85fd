use std::sync::Arc;

use super::csv::CsvFeed;
use super::databento::DbnFeed;
use super::diagnosis::Head;
use super::error::Reject;
use super::listings::Listings;
use super::sink::Sink;
use super::venue::VenueFeed;
use super::{Cause, Counters, FeedError, Format, Options, Outcome};
use crate::lines::{self, Lines};
use crate::market::{Tick, UnixNanos};

/// Decodes one feed from bytes that are pushed to it. It never blocks.
///
/// Push a chunk, then call [`next_tick`](Self::next_tick) until it gives `None`. Used so, a decoder
/// holds one chunk, one unfinished line and its listings. Where chunks end makes no difference.
pub struct Decoder {
    format: Format,
    options: Options,
    reader: Reader,
    sink: Sink,
    phase: Phase,
    frames: u64,
    /// `None` once a tick has shown the format to be right, and for a feed of single frames.
    head: Option<Head>,
}

/// A line of a feed, with what it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The line without its end. Empty for DBN.
    pub bytes: Vec<u8>,
    /// At least one.
    pub ticks: Vec<Tick>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// The input has ended, but some of it is still to be decoded.
    Draining,
    Finished,
}

enum Reader {
    Text(Lines, TextFeed),
    Dbn(Box<DbnFeed>),
}

enum TextFeed {
    Venue(VenueFeed),
    Csv(Box<CsvFeed>),
}

impl Decoder {
    /// A decoder for the feed called `name`. Feeds that meet in one book need different `index`es.
    pub fn new(format: Format, index: u32, name: impl Into<Arc<str>>, options: Options) -> Self {
        let name = name.into();
        let listings = Listings::new(index, Arc::clone(&name), &options);
        Self {
            format,
            reader: Reader::new(format, &options),
            options,
            sink: Sink::new(listings, Counters::new(name)),
            phase: Phase::Open,
            frames: 0,
            head: Some(Head::default()),
        }
    }

    /// A handle on the counts, which cover what has been decoded so far.
    pub fn counters(&self) -> Counters {
        self.sink.counters.clone()
    }

    /// Adds input. Ignored after [`end_of_input`](Self::end_of_input) or an error.
    pub fn push(&mut self, chunk: &[u8]) {
        if self.phase != Phase::Open {
            return;
        }
        if let Some(head) = &mut self.head {
            head.extend(chunk);
        }
        match &mut self.reader {
            Reader::Text(lines, _) => lines.push(chunk),
            Reader::Dbn(feed) => feed.push(chunk),
        }
    }

    /// Marks the end of the input. Keep calling [`next_tick`](Self::next_tick) for what remains.
    pub fn end_of_input(&mut self) {
        if self.phase == Phase::Open {
            self.phase = Phase::Draining;
        }
    }

    /// Decodes as far as the next tick. `None` asks for more input or, after its end, is the end.
    ///
    /// # Errors
    ///
    /// If the feed cannot go on, or has ended with nothing understood. After that it gives `None`.
    /// A sound recording of only heartbeats or depth is no error: see
    /// [`Counts::has_ticks`](super::Counts::has_ticks).
    pub fn next_tick(&mut self) -> Result<Option<Tick>, FeedError> {
        loop {
            if let Some(tick) = self.sink.pop() {
                self.head = None;
                return Ok(Some(tick));
            }
            if self.phase == Phase::Finished {
                return Ok(None);
            }
            let ended = self.phase == Phase::Draining;
            match self.reader.advance(ended, &mut self.sink) {
                Ok(true) => {}
                Ok(false) if !ended => return Ok(None),
                last => return self.finish(last.err()).map_or(Ok(None), Err),
            }
        }
    }

    /// Like [`next_tick`](Self::next_tick), but gives a whole line that has any.
    ///
    /// # Errors
    ///
    /// As there.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, FeedError> {
        let Some(first) = self.next_tick()? else {
            return Ok(None);
        };
        let rest = std::iter::from_fn(|| self.sink.pop());
        let ticks = [first].into_iter().chain(rest).collect();
        let bytes = match &self.reader {
            Reader::Text(lines, _) => lines.last().to_vec(),
            Reader::Dbn(_) => Vec::new(),
        };
        Ok(Some(Frame { bytes, ticks }))
    }

    /// Decodes one whole message, as a socket or a broker delivers it, and counts it. Its ticks
    /// come from [`next_tick`](Self::next_tick). For CSV, a frame is one line.
    ///
    /// `received` is the receive time, unless the frame starts with its own.
    ///
    /// # Errors
    ///
    /// If the frame would take the feed past a limit, or the format is DBN. The decoder can still
    /// be used.
    pub fn push_frame(
        &mut self,
        frame: &[u8],
        received: Option<UnixNanos>,
    ) -> Result<Outcome, FeedError> {
        let Reader::Text(_, feed) = &mut self.reader else {
            return Err(self.sink.error(None, Cause::NotFramed));
        };
        self.frames += 1;
        self.head = None;
        self.sink.message(self.frames, |sink| {
            feed.decode(lines::within_limit(frame)?, received, sink)
        })
    }

    /// Whether the last frame was a delta on a quote that this decoder has not seen whole. What it
    /// has not seen is then empty in the quote, though it may not be at the venue.
    pub fn lacks_base(&self) -> bool {
        self.sink.lacks_base
    }

    /// Starts on the same input again, or on a new connection. Listings and counts carry over;
    /// undecoded input and the state that deltas build on do not.
    pub fn restart(&mut self) {
        self.reader = Reader::new(self.format, &self.options);
        self.phase = Phase::Open;
        self.head = self.head.as_ref().map(|_| Head::default());
    }

    /// Ends the pass. With no tick to go by, the wrong kind of file explains any other `error`.
    #[cold]
    fn finish(&mut self, error: Option<FeedError>) -> Option<FeedError> {
        self.phase = Phase::Finished;
        let Some(head) = &self.head else { return error };
        match head.mismatch(self.format) {
            Some(cause) => Some(self.sink.error(None, cause)),
            None => error.or_else(|| self.explain_silence(head)),
        }
    }

    /// `None` if the feed is sound and merely has no ticks.
    fn explain_silence(&self, head: &Head) -> Option<FeedError> {
        if let Reader::Text(_, TextFeed::Csv(feed)) = &self.reader
            && let Err(error) = feed.check_header()
        {
            return Some(self.sink.error(None, Cause::Table(error)));
        }
        if let Some(first) = self.sink.counters.samples().into_iter().next() {
            return Some(
                self.sink
                    .error(Some(first.line), Cause::NothingReadable(first.reason)),
            );
        }
        let is_foreign = self.format.venue().is_some() && head.resemblance(self.format).is_none();
        is_foreign.then(|| self.sink.error(None, Cause::Unrecognised(self.format)))
    }
}

impl Reader {
    fn new(format: Format, options: &Options) -> Self {
        let text = |feed| Self::Text(Lines::default(), feed);
        match format.venue() {
            Some(venue) => text(TextFeed::Venue(VenueFeed::new(venue))),
            None if format == Format::Csv => text(TextFeed::Csv(Box::new(CsvFeed::new(options)))),
            None => Self::Dbn(Box::new(DbnFeed::new(options))),
        }
    }

    /// Decodes one message, if a whole one is there.
    fn advance(&mut self, ended: bool, sink: &mut Sink) -> Result<bool, FeedError> {
        match self {
            Self::Text(lines, feed) => {
                let Some(line) = lines.next(ended) else {
                    return Ok(false);
                };
                sink.message(line.number, |sink| feed.decode(line.bytes?, None, sink))?;
                Ok(true)
            }
            Self::Dbn(feed) => feed.advance(ended, sink),
        }
    }
}

impl TextFeed {
    fn decode(
        &mut self,
        line: &[u8],
        received: Option<UnixNanos>,
        sink: &mut Sink,
    ) -> Result<(), Reject> {
        match self {
            Self::Venue(feed) => feed.decode(line, received, sink),
            Self::Csv(feed) => feed.decode(line, received, sink),
        }
    }
}
