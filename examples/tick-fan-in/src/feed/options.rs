use std::sync::Arc;

use crate::market::Instruments;
use crate::table::Notation;

/// The default of [`Options::max_listings`].
pub const DEFAULT_MAX_LISTINGS: u32 = 1_000_000;

/// What a [`Decoder`](super::Decoder) cannot learn from its feed.
#[derive(Clone, Debug)]
pub struct Options {
    /// The symbol of a CSV file that has no such column.
    pub symbol: Option<String>,
    /// What symbols mean, where their spelling does not say.
    pub instruments: Arc<Instruments>,
    /// How a CSV file writes dates and numbers.
    pub notation: Notation,
    /// How many listings a feed may have. Each is kept for good, so this bounds its memory.
    pub max_listings: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            symbol: None,
            instruments: Arc::default(),
            notation: Notation::default(),
            max_listings: DEFAULT_MAX_LISTINGS,
        }
    }
}
