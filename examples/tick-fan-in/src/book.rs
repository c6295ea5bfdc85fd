//! Where quotes end up.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::fx::Priced;
use crate::market::ListingId;

/// The last delivered quote of each listing. Clones share it, so it outlives the graph that fills it.
#[derive(Clone, Debug, Default)]
pub struct Book(Arc<Mutex<HashMap<ListingId, Priced>>>);

impl Book {
    /// Replaces the entry of the quote's listing.
    pub fn update(&self, priced: Priced) {
        self.0.lock().insert(priced.entry.quote.listing.id, priced);
    }

    /// A copy of every entry, by feed and then in order of first appearance.
    pub fn entries(&self) -> Vec<Priced> {
        let mut entries: Vec<_> = self.0.lock().values().cloned().collect();
        entries.sort_by_cached_key(|priced| priced.entry.quote.listing.id);
        entries
    }
}
