//! Turns a broker's records into what is written out, each with the place that it came from.

use std::sync::Arc;

use dataflow_ops::prelude::DeadLetter;
use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Serialize;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use tick_fan_in::feed::{self, Counts, Decoder, FeedError, Format, Outcome};
use tick_fan_in::fx::Pricer;
use tick_fan_in::market::Tick;

/// A record's place in its partition or stream. A later record has a greater one.
pub type Position = SmallVec<[u64; 2]>;

/// A record of either broker.
pub trait Record {
    /// Its partition or stream.
    fn source(&self) -> SmolStr;

    fn position(&self) -> Position;

    /// Whether it comes directly after the record at `previous`.
    fn follows(&self, previous: &Position) -> bool;

    fn frame(&self) -> Result<&[u8], &'static str>;

    /// The one symbol to take from the frame, if it was published once for each.
    fn only(&self) -> Option<&[u8]>;
}

/// A quote or a trade as JSON.
pub struct Normalised {
    pub is_trade: bool,
    pub symbol: SmolStr,
    pub json: Vec<u8>,
}

/// The stored format of the output, which `docs/workers.md` gives.
#[derive(Serialize)]
struct Placed<'a, T> {
    #[serde(flatten)]
    tick: T,
    source: &'a str,
    position: &'a [u64],
}

pub type Dead<R> = DeadLetter<R, Box<str>>;
type Results<R> = SmallVec<[Result<Normalised, Dead<R>>; 1]>;

const MAX_STRAYS_AT_START: u64 = 16;
const LACKS_BASE: &str = "it is a delta, and this worker has not seen all that came before it: \
                          each stream or partition of deltas needs one reader, and a snapshot";

/// The frames are not of the format that was given, so all would be dead letters.
#[derive(Debug, thiserror::Error)]
#[error("{name}: its frames look like {likely}, not {given}: try --format {likely}")]
pub struct WrongFormat {
    name: Arc<str>,
    given: Format,
    likely: Format,
}

pub struct Normaliser {
    pub format: Format,
    pub name: Arc<str>,
    pub reading: feed::Options,
    pub pricer: Pricer,
    pub counts: Arc<Mutex<Counts>>,
    pub lanes: HashMap<SmolStr, Lane>,
}

/// What has been read of one partition or stream. Deltas build on this alone.
pub struct Lane {
    decoder: Decoder,
    last: Position,
}

impl Normaliser {
    /// The quotes and trades of `record`, or its dead letter.
    pub fn normalise<R: Record>(&mut self, record: R) -> Result<Results<R>, WrongFormat> {
        let (source, position) = (record.source(), record.position());
        let (mut outcome, ticks) = self.decode(&record, &source, &position);
        if outcome == Outcome::Skipped {
            outcome = self.check_skipped(&record)?;
        }
        self.count(&outcome);
        if let Outcome::Malformed(error) = outcome {
            return Ok(smallvec![Err(DeadLetter {
                item: record,
                error,
                attempts: 1,
            })]);
        }
        let is_wanted = |tick: &Tick| {
            let symbol = tick.listing().symbol.as_bytes();
            record.only().is_none_or(|only| only == symbol)
        };
        let ticks = ticks.into_iter().filter(is_wanted);
        Ok(ticks
            .map(|tick| Ok(self.write(tick, &source, &position)))
            .collect())
    }

    fn decode(
        &mut self,
        record: &impl Record,
        source: &SmolStr,
        position: &Position,
    ) -> (Outcome, SmallVec<[Tick; 1]>) {
        let fresh = || Decoder::new(self.format, 0, self.name.clone(), self.reading.clone());
        let lane = self.lanes.entry(source.clone()).or_insert_with(|| Lane {
            decoder: fresh(),
            last: Position::new(),
        });
        // After a gap or a step back, what it knew is no longer what a delta builds on.
        if self.format.has_deltas() && !record.follows(&lane.last) {
            lane.decoder.restart();
        }
        lane.last.clone_from(position);
        let decoder = &mut lane.decoder;
        let outcome = record.frame().map_err(Box::from).and_then(|frame| {
            let pushed = decoder.push_frame(frame, None).or_else(|_: FeedError| {
                // It is full of symbols, most of which will have gone long ago.
                *decoder = fresh();
                decoder.push_frame(frame, None)
            });
            pushed.map_err(|error| error.cause.to_string().into())
        });
        let ticks = std::iter::from_fn(|| decoder.next_tick().ok()?).collect();
        let outcome = match outcome {
            Ok(Outcome::Malformed(reason)) | Err(reason) => {
                // It may have been a delta, which the next ones build on.
                decoder.restart();
                Outcome::Malformed(reason)
            }
            Ok(_) if decoder.lacks_base() => Outcome::Malformed(LACKS_BASE.into()),
            Ok(outcome) => outcome,
        };
        (outcome, ticks)
    }

    /// A frame of another venue is a dead letter. If there are only those, the format is wrong.
    fn check_skipped(&self, record: &impl Record) -> Result<Outcome, WrongFormat> {
        let Some(likely) = record.frame().ok().and_then(|it| self.format.rival(it)) else {
            return Ok(Outcome::Skipped);
        };
        let (counts, given) = (*self.counts.lock(), self.format);
        if counts.has_ticks() || counts.malformed < MAX_STRAYS_AT_START {
            return Ok(Outcome::Malformed(
                format!("it looks like {likely}, not {given}").into(),
            ));
        }
        let name = self.name.clone();
        Err(WrongFormat {
            name,
            given,
            likely,
        })
    }

    fn count(&self, outcome: &Outcome) {
        let mut counts = self.counts.lock();
        *match outcome {
            Outcome::Quote => &mut counts.quotes,
            Outcome::Trade => &mut counts.trades,
            Outcome::Skipped => &mut counts.skipped,
            Outcome::Malformed(_) => &mut counts.malformed,
        } += 1;
    }

    fn write(&self, tick: Tick, source: &str, position: &[u64]) -> Normalised {
        fn json(tick: impl Serialize, source: &str, position: &[u64]) -> Vec<u8> {
            let (mut json, placed) = (
                Vec::with_capacity(512),
                Placed {
                    tick,
                    source,
                    position,
                },
            );
            serde_json::to_writer(&mut json, &placed).expect("a tick has a JSON form");
            json
        }
        let symbol = tick.listing().symbol.clone();
        let (is_trade, json) = match tick {
            Tick::Quote(quote) => (false, json(self.pricer.price(quote), source, position)),
            Tick::Trade(trade) => (true, json(trade, source, position)),
        };
        Normalised {
            is_trade,
            symbol,
            json,
        }
    }
}
