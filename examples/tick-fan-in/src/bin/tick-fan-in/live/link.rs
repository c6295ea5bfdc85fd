//! A feed as a publisher of ticks, over one connection after another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_stream::try_stream;
use dataflow_ops::prelude::*;
use dataflow_ops::resilience::Jitter;
use futures::Stream;
use parking_lot::Mutex;
use serde::Serialize;
use tick_fan_in::book::Book;
use tick_fan_in::feed::{Decoder, FeedError, Outcome};
use tick_fan_in::market::{Quote, Tick, UnixNanos};
use tokio::time::sleep;

use super::connection::{Connection, Lost};
use super::options::{Care, Feed};
use crate::console::{self, printable};
use crate::frames::frames;

/// A connection that lasts this long starts the backoff afresh. One that drops sooner does not, or
/// a flapping venue would be hammered, and they ban for that.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const QUOTED_BYTES: usize = 200;

pub struct Link {
    pub feed: Feed,
    pub index: u32,
    pub subscriptions: Vec<String>,
    pub care: Care,
    pub decoder: Decoder,
    pub book: Book,
    pub status: Arc<Mutex<Status>>,
}

#[derive(Clone, Default, Serialize)]
pub struct Status {
    pub connected: bool,
    /// Those that were opened, the first included.
    pub connections: u64,
    /// Why the last one ended, or could not be opened.
    pub last_loss: Option<String>,
}

/// What the present connection has brought.
#[derive(Default)]
struct Heard {
    /// By listing. It keeps the book's lock off the path of all but a listing's first quote.
    is_quoted: Vec<bool>,
    has_ticks: bool,
    /// Until there is a tick: a venue that refuses a subscription says why.
    last_words: Option<String>,
}

impl Heard {
    fn is_first(&mut self, quote: &Quote) -> bool {
        let index = quote.listing.id.index() as usize;
        if index >= self.is_quoted.len() {
            self.is_quoted.resize(index + 1, false);
        }
        !std::mem::replace(&mut self.is_quoted[index], true)
    }
}

impl Link {
    pub fn play(self) -> impl Publisher<Item = Tick, Receipt = ()> + Send {
        let name = self.name();
        from_stream(self.ticks()).try_map(|tick| tick).named(name)
    }

    fn name(&self) -> String {
        self.decoder.counters().feed().to_string()
    }

    fn ticks(mut self) -> impl Stream<Item = Result<Tick, FeedError>> {
        let first = self.care.backoff;
        let retry = Retry::new(Capacity::MAX, first, LONGEST_BACKOFF.max(first));
        let (retry, mut setbacks) = (retry.with_jitter(Jitter::Equal), 0);
        try_stream! {
            loop {
                let (began, mut heard) = (Instant::now(), Heard::default());
                let lost = match self.connect().await {
                    Err(lost) => lost,
                    Ok(mut connection) => loop {
                        let message = match connection.next().await {
                            Ok(message) => message,
                            Err(lost) => break lost,
                        };
                        let received = UnixNanos::now();
                        for (_, frame) in frames(&message) {
                            self.push(frame, received)?;
                            while let Some(tick) = self.next_tick(&mut heard)? {
                                yield tick;
                            }
                        }
                        if !heard.has_ticks {
                            let start = &message[..message.len().min(QUOTED_BYTES)];
                            heard.last_words = Some(String::from_utf8_lossy(start).into_owned());
                        }
                    },
                };
                setbacks = if began.elapsed() < LONGEST_BACKOFF { setbacks + 1 } else { 1 };
                let wait = retry.backoff(setbacks).unwrap_or(LONGEST_BACKOFF);
                self.disconnect(&lost, heard, wait);
                sleep(wait).await;
            }
        }
    }

    async fn connect(&mut self) -> Result<Connection, Lost> {
        let connection = Connection::open(&self.feed, &self.subscriptions, self.care).await?;
        let mut status = self.status.lock();
        status.connected = true;
        status.connections += 1;
        drop(status);
        console::note("connected", self.name());
        Ok(connection)
    }

    fn push(&mut self, frame: &[u8], received: UnixNanos) -> Result<(), FeedError> {
        if let Outcome::Malformed(reason) = self.decoder.push_frame(frame, Some(received))?
            && self.decoder.counters().counts().malformed == 1
        {
            let (name, reason) = (self.name(), printable(reason));
            tracing::warn!("{name}: {reason}; the report will count any more malformed frames");
        }
        Ok(())
    }

    fn next_tick(&mut self, heard: &mut Heard) -> Result<Option<Tick>, FeedError> {
        let tick = self.decoder.next_tick()?;
        heard.has_ticks |= tick.is_some();
        if let Some(Tick::Quote(quote)) = &tick
            && heard.is_first(quote)
        {
            self.book.mark_fresh(quote);
        }
        Ok(tick)
    }

    fn disconnect(&mut self, lost: &Lost, heard: Heard, wait: Duration) {
        self.book.mark_stale(self.index);
        // Deltas were missed, so the next ones must not build on what is known.
        self.decoder.restart();
        let why = match heard.last_words.filter(|_| !heard.has_ticks) {
            Some(words) => format!("{lost}, with no quote or trade, after `{words}`"),
            None => lost.to_string(),
        };
        let name = self.name();
        tracing::warn!("{name}: {}; trying again in {wait:.1?}", printable(&why));
        let mut status = self.status.lock();
        (status.connected, status.last_loss) = (false, Some(why));
    }
}
