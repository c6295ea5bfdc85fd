//! Turns the bytes of a feed into ticks.
//!
//! Reading and decoding are apart, so that each can run where it belongs: [`FeedSpec::open`]
//! gives a blocking reader, and a [`Decoder`] takes whatever chunks come out of it.
//!
//! ```
//! use tick_fan_in::feed::{Decoder, Format, Options};
//!
//! let mut decoder = Decoder::new(Format::Csv, 0, "fx.csv", Options::default());
//! decoder.push(b"symbol,bid,ask\nEURUSD,1.08");
//! assert_eq!(decoder.next_tick()?, None);
//!
//! decoder.push(b"41,1.0843\n");
//! let tick = decoder.next_tick()?.expect("the row is whole now");
//! assert_eq!(tick.listing().instrument.as_deref(), Some("EUR/USD"));
//! # Ok::<(), tick_fan_in::feed::FeedError>(())
//! ```

mod counts;
mod csv;
mod databento;
mod decoder;
mod diagnosis;
mod error;
mod format;
mod framing;
mod listings;
mod mappings;
mod options;
mod sink;
mod spec;
mod venue;

pub use counts::{Counters, Counts, MAX_SAMPLES, Malformed, Outcome};
pub use decoder::{Decoder, Frame};
pub use error::{Cause, FeedError};
pub use format::{Format, Venue};
pub use options::{DEFAULT_MAX_LISTINGS, Options};
pub use spec::{FeedSpec, Source, SpecError};

pub use crate::input::{Packed, Progress};
pub use crate::lines::MAX_LINE_BYTES;
