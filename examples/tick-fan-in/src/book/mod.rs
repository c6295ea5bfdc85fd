//! Where quotes end up.

mod undrained;

use std::sync::Arc;

use dataflow_ops::HotInlet;
use dataflow_ops::prelude::*;
use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Serialize;

use self::undrained::Undrained;
use crate::fx::Priced;
use crate::market::{ListingId, Quote, UnixNanos};

/// The last delivered quote of each listing. Clones share it, so it outlives the graph that fills it.
#[derive(Clone, Default)]
pub struct Book(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    quotes: HashMap<ListingId, Priced>,
    /// For each feed that comes over a connection: when each listing was first quoted on the present
    /// one. Quotes from the one before may still be on their way, and the time tells them apart.
    fresh_since: HashMap<u32, HashMap<ListingId, Option<UnixNanos>>>,
    changes: Option<HotInlet<ListingId>>,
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
        let (id, mut state) = (priced.entry.quote.listing.id, self.0.lock());
        state.quotes.insert(id, priced);
        state.announce(id);
    }

    /// The entries that change from now on, of at most so many `listings`, each as it is when it is
    /// taken. The book never waits for it. It goes on through a drain, until [`close`](Self::close).
    pub fn changes(
        &self,
        listings: Capacity,
    ) -> impl Publisher<Item = Entry, Receipt = ()> + Send + use<> {
        let (inlet, changes) = hot("changes").on_backpressure_latest_by(listings, Fail, |&id| id);
        self.0.lock().changes = Some(inlet);
        let book = self.clone();
        let entries = Undrained(changes).map(move |id| book.get(id).expect("none is removed"));
        entries.named("entry")
    }

    /// Ends its [`changes`](Self::changes).
    pub fn close(&self) {
        self.0.lock().changes = None;
    }

    /// Marks all that `feed` has quoted so far as stale, whether it has been delivered yet or not.
    pub fn mark_stale(&self, feed: u32) {
        let mut state = self.0.lock();
        let were_fresh = state.fresh_since.insert(feed, HashMap::default());
        for (id, _) in were_fresh.into_iter().flatten() {
            if state.quotes.contains_key(&id) {
                state.announce(id);
            }
        }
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
    fn announce(&self, listing: ListingId) {
        if let Some(changes) = &self.changes {
            changes.offer(listing);
        }
    }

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
