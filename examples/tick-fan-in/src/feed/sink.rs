//! Where every format puts what it has decoded.

use std::collections::VecDeque;

use smol_str::SmolStr;

use super::error::Reject;
use super::listings::Listings;
use super::{Cause, Counters, FeedError, Outcome};
use crate::market::{MAX_NAME_BYTES, Quote, Tick, Trade};

pub(super) struct Sink {
    pub listings: Listings,
    pub counters: Counters,
    /// Whether the last message was a delta that left part of its quote unknown.
    pub lacks_base: bool,
    ready: VecDeque<Tick>,
}

impl Sink {
    pub fn new(listings: Listings, counters: Counters) -> Self {
        Self {
            listings,
            counters,
            lacks_base: false,
            ready: VecDeque::new(),
        }
    }

    pub fn quote(&mut self, quote: Quote) {
        self.ready.push_back(Tick::Quote(quote));
    }

    pub fn trade(&mut self, trade: Trade) {
        self.ready.push_back(Tick::Trade(trade));
    }

    pub fn pop(&mut self) -> Option<Tick> {
        self.ready.pop_front()
    }

    /// Decodes and counts the message on `line`. It yields all of its ticks or none.
    #[inline]
    pub fn message(
        &mut self,
        line: u64,
        decode: impl FnOnce(&mut Self) -> Result<(), Reject>,
    ) -> Result<Outcome, FeedError> {
        let earlier = self.ready.len();
        self.lacks_base = false;
        let outcome = match decode(self) {
            Ok(()) if self.ready.len() == earlier => Outcome::Skipped,
            Ok(()) if self.ready.range(earlier..).all(is_quote) => Outcome::Quote,
            Ok(()) => Outcome::Trade,
            Err(reject) => {
                self.ready.truncate(earlier);
                match reject {
                    Reject::Malformed(reason) => Outcome::Malformed(reason),
                    Reject::Fatal(cause) => return Err(self.error(Some(line), *cause)),
                }
            }
        };
        self.counters.record(&outcome, line);
        Ok(outcome)
    }

    #[cold]
    pub fn error(&self, line: Option<u64>, cause: Cause) -> FeedError {
        let line = match (&cause, line) {
            (Cause::Table(error), Some(current)) => error.line(current),
            _ => line,
        };
        FeedError {
            feed: self.counters.feed().clone(),
            line,
            cause,
        }
    }
}

/// A queue of trades is bounded by their number, so each has to be small.
#[inline]
pub(super) fn trade_id(text: Option<&str>) -> Result<Option<SmolStr>, Reject> {
    match text {
        Some(id) if id.len() > MAX_NAME_BYTES => Err(Reject::malformed(format_args!(
            "the trade id is longer than {MAX_NAME_BYTES} bytes"
        ))),
        id => Ok(id.map(Into::into)),
    }
}

fn is_quote(tick: &Tick) -> bool {
    matches!(tick, Tick::Quote(_))
}
