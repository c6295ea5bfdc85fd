use std::fmt;
use std::num::NonZeroU64;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::{Serialize, Serializer};

const NANOS_PER_SECOND: u64 = 1_000_000_000;
const NANOS_PER_DAY: u64 = 86_400 * NANOS_PER_SECOND;

/// An instant after 1970, shown as RFC 3339 in UTC.
///
/// Venues send zero for "no time", so zero is not an instant, and an `Option` of this is one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnixNanos(NonZeroU64);

impl UnixNanos {
    /// `None` for zero.
    pub fn new(nanos: u64) -> Option<Self> {
        NonZeroU64::new(nanos).map(Self)
    }

    /// The system clock.
    pub fn now() -> Self {
        Self::from_timestamp(Timestamp::now()).unwrap_or(Self(NonZeroU64::MIN))
    }

    /// Nanoseconds since 1970-01-01T00:00:00Z.
    pub fn get(self) -> u64 {
        self.0.get()
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn saturating_duration_since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.get().saturating_sub(earlier.get()))
    }

    /// The day in UTC.
    pub fn date(self) -> Date {
        Offset::UTC.to_datetime(self.timestamp()).date()
    }

    pub(crate) fn days_since_epoch(self) -> i64 {
        (self.get() / NANOS_PER_DAY).cast_signed()
    }

    pub(crate) fn from_timestamp(timestamp: Timestamp) -> Option<Self> {
        Self::new(timestamp.as_nanosecond().try_into().ok()?)
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_nanosecond(self.get().into()).expect("64 bits end before the year 9999")
    }

    /// Reads a Unix time or an ISO 8601 one.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::parse_unix(text).or_else(|| Self::parse_iso(text))
    }

    /// From a count of seconds, milli-, micro- or nanoseconds.
    pub(crate) fn from_unix(count: u64) -> Option<Self> {
        Self::new(count.checked_mul(unit_of(count)?)?)
    }

    /// Reads such a count, with or without a fraction.
    pub(crate) fn parse_unix(text: &str) -> Option<Self> {
        if let Ok(count) = text.parse() {
            return Self::from_unix(count);
        }
        let (whole, fraction) = text.split_once('.')?;
        let whole = whole.parse().ok()?;
        let (mut nanos, mut unit) = (Self::from_unix(whole)?.get(), unit_of(whole)?);
        for digit in fraction.chars() {
            unit /= 10;
            nanos = nanos.checked_add(u64::from(digit.to_digit(10)?) * unit)?;
        }
        Self::new(nanos)
    }

    /// A time without an offset is in UTC.
    pub(crate) fn parse_iso(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
        Self::from_timestamp(offset.to_timestamp(civil).ok()?)
    }
}

/// In nanoseconds. From 1973 to 2554, no Unix time is plausible in two units.
fn unit_of(count: u64) -> Option<u64> {
    match count.checked_ilog10()? {
        ..8 => None,
        8..11 => Some(NANOS_PER_SECOND),
        11..14 => Some(1_000_000),
        14..17 => Some(1_000),
        17.. => Some(1),
    }
}

impl fmt::Display for UnixNanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp().fmt(f)
    }
}

impl Serialize for UnixNanos {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
