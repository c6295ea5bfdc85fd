//! Where quotes end up.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Serialize;

use crate::fx::Priced;
use crate::market::{ListingId, Quote, UnixNanos};

/// The last delivered quote of each listing. Clones share it, so it outlives the graph that fills it.
#[derive(Clone, Debug, Default)]
pub struct Book(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    quotes: HashMap<ListingId, Priced>,
    /// For each feed that comes over a connection: when each listing was first quoted on the present
    /// one. Quotes from the one before may still be on their way, and the time tells them apart.
    fresh_since: HashMap<u32, HashMap<ListingId, Option<UnixNanos>>>,
}

/// A quote in the book. Serialises as a flat object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// The quote.
    #[serde(flatten)]
    pub priced: Priced,
    /// Whether the connection that it came over has been lost. `None` if there is no such thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<bool>,
}

impl Entry {
    /// The quote as it was sent.
    pub fn quote(&self) -> &Quote {
        &self.priced.entry.quote
    }
}

impl Book {
    /// Replaces the entry of the quote's listing.
    pub fn update(&self, priced: Priced) {
        let id = priced.entry.quote.listing.id;
        self.0.lock().quotes.insert(id, priced);
    }

    /// Marks all that `feed` has quoted so far as stale, whether it has been delivered yet or not.
    pub fn mark_stale(&self, feed: u32) {
        self.0.lock().fresh_since.insert(feed, HashMap::default());
    }

    /// Ends the staleness of a listing, from when `quote` or a later one is delivered.
    pub fn mark_fresh(&self, quote: &Quote) {
        let (id, mut state) = (quote.listing.id, self.0.lock());
        let listings = state.fresh_since.entry(id.feed()).or_default();
        listings.insert(id, quote.stamp.receive_time);
    }

    /// The listings that have an entry, by feed and then in order of first appearance.
    pub fn listings(&self) -> Vec<ListingId> {
        let mut listings: Vec<_> = self.0.lock().quotes.keys().copied().collect();
        listings.sort_unstable();
        listings
    }

    /// A copy of the entry of `listing`.
    pub fn get(&self, listing: ListingId) -> Option<Entry> {
        let state = self.0.lock();
        Some(state.entry(state.quotes.get(&listing)?))
    }

    /// A copy of every entry, in the order of [`listings`](Self::listings).
    pub fn entries(&self) -> Vec<Entry> {
        let listings = self.listings().into_iter();
        listings.filter_map(|listing| self.get(listing)).collect()
    }
}

impl State {
    fn entry(&self, priced: &Priced) -> Entry {
        let Quote { listing, stamp, .. } = &priced.entry.quote;
        let stale = self.fresh_since.get(&listing.id.feed()).map(|listings| {
            let since = listings.get(&listing.id);
            since.is_none_or(|&since| stamp.receive_time < since)
        });
        let priced = priced.clone();
        Entry { priced, stale }
    }
}
