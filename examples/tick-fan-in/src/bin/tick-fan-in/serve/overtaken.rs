//! Posts overtake each other, as when one is tried again after a 429.

use std::cmp::Ordering;
use std::time::Duration;

use foldhash::HashMap;
use tick_fan_in::market::{ListingId, Stamp, Tick, UnixNanos};

/// The stage at which such quotes are counted.
pub const OVERTAKEN: &str = "overtaken";

/// A quote from further in the future has a broken time, which must not silence its listing.
const MAX_CLOCK_LEAD: Duration = Duration::from_secs(60);

/// The stamp of each listing's newest quote. The limit on listings bounds it.
#[derive(Default)]
pub struct Newest(HashMap<ListingId, Stamp>);

impl Newest {
    /// Whether `tick` is a trade, or a quote that is not known to be older than the last one.
    pub fn admits(&mut self, tick: &Tick) -> bool {
        let Tick::Quote(quote) = tick else {
            return true;
        };
        let (mut stamp, newest) = (quote.stamp, self.0.entry(quote.listing.id).or_default());
        let lead = |sent| {
            Some(UnixNanos::saturating_duration_since(
                sent,
                quote.stamp.receive_time?,
            ))
        };
        stamp.venue_time = stamp
            .venue_time
            .filter(|&sent| lead(sent) <= Some(MAX_CLOCK_LEAD));
        let by_time = compare(stamp.venue_time, newest.venue_time);
        let is_older = by_time
            .then(compare(stamp.sequence, newest.sequence))
            .is_lt();
        if !is_older {
            *newest = stamp;
        }
        !is_older
    }
}

/// What only one of them has decides nothing.
fn compare<T: Ord>(own: Option<T>, other: Option<T>) -> Ordering {
    own.zip(other)
        .map_or(Ordering::Equal, |(own, other)| own.cmp(&other))
}
