use std::sync::Arc;

use serde::Serialize;
use smol_str::SmolStr;

use super::Currency;
use crate::lines::excerpt;

/// The longest symbol, venue, instrument or trade id, in bytes.
pub const MAX_NAME_BYTES: usize = 128;

/// Identifies a [`Listing`] across all feeds. Sorts by feed, then by first appearance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListingId(u64);

impl ListingId {
    pub(crate) fn new(feed: u32, index: u32) -> Self {
        Self(u64::from(feed) << 32 | u64::from(index))
    }

    /// The index that the feed's decoder was given.
    pub fn feed(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// How many listings the feed showed before this one.
    pub fn index(self) -> u32 {
        self.0 as u32
    }
}

/// One symbol on one venue in one feed: what the book has an entry for.
///
/// It is made on first sight and shared by every tick after that.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Listing {
    /// The key to conflate by.
    #[serde(skip)]
    pub id: ListingId,
    /// The name of the feed.
    pub feed: Arc<str>,
    /// The exchange or DBN publisher. A CSV file may name none.
    pub venue: Option<SmolStr>,
    /// The symbol as the venue spells it.
    pub symbol: SmolStr,
    /// The number that DBN records carry in place of the symbol.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instrument_id: Option<u32>,
    /// `BASE/QUOTE`, then `-PERP` or `-YYMMDD` for a future. `None` where it would be a guess.
    pub instrument: Option<SmolStr>,
    /// The currency of the prices. `None` where it would be a guess.
    pub currency: Option<Currency>,
}

/// Names are kept for good and printed on terminals. The error says what is wrong with this one.
pub(crate) fn check_name(what: &str, name: &str) -> Result<(), String> {
    let flaw = if name.is_empty() {
        "is empty".to_owned()
    } else if name.len() > MAX_NAME_BYTES {
        format!("is longer than {MAX_NAME_BYTES} bytes")
    } else if name.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
        "has control characters or is not UTF-8".to_owned()
    } else {
        return Ok(());
    };
    Err(format!("the {what} {} {flaw}", excerpt(name)))
}
