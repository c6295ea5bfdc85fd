//! Interns the listings of one feed.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::error::Reject;
use super::{Cause, Options};
use crate::market::{Instruments, Listing, ListingId, check_name};

/// What tells listings apart, borrowed from the message at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key<'a> {
    pub venue: Option<&'a str>,
    pub symbol: &'a str,
    pub instrument_id: Option<u32>,
}

impl<'a> Key<'a> {
    pub fn new(venue: Option<&'a str>, symbol: &'a str) -> Self {
        Self {
            venue,
            symbol,
            instrument_id: None,
        }
    }

    fn of(listing: &'a Listing) -> Self {
        let key = Self::new(listing.venue.as_deref(), &listing.symbol);
        Self {
            instrument_id: listing.instrument_id,
            ..key
        }
    }

    fn hash(self, hasher: &RandomState) -> u64 {
        hasher.hash_one((self.venue, self.symbol, self.instrument_id))
    }
}

pub(super) struct Listings {
    feed_index: u32,
    feed: Arc<str>,
    instruments: Arc<Instruments>,
    limit: u32,
    table: HashTable<Arc<Listing>>,
    hasher: RandomState,
}

impl Listings {
    pub fn new(feed_index: u32, feed: Arc<str>, options: &Options) -> Self {
        Self {
            feed_index,
            feed,
            instruments: Arc::clone(&options.instruments),
            limit: options.max_listings,
            table: HashTable::new(),
            hasher: RandomState::default(),
        }
    }

    #[inline]
    pub fn intern(&mut self, key: Key<'_>) -> Result<Arc<Listing>, Reject> {
        let hash = key.hash(&self.hasher);
        match self.table.find(hash, |listing| Key::of(listing) == key) {
            Some(listing) => Ok(Arc::clone(listing)),
            None => self.add(hash, key),
        }
    }

    #[cold]
    fn add(&mut self, hash: u64, key: Key<'_>) -> Result<Arc<Listing>, Reject> {
        let Key {
            venue,
            symbol,
            instrument_id,
        } = key;
        check_name("symbol", symbol)
            .and(venue.map_or(Ok(()), |venue| check_name("venue", venue)))
            .map_err(Reject::malformed)?;
        let index = u32::try_from(self.table.len())
            .ok()
            .filter(|&index| index < self.limit);
        let index = index.ok_or(Cause::TooManyListings(self.limit))?;
        let meaning = self.instruments.meaning(venue, symbol, instrument_id);
        let listing = Arc::new(Listing {
            id: ListingId::new(self.feed_index, index),
            feed: Arc::clone(&self.feed),
            venue: venue.map(Into::into),
            symbol: symbol.into(),
            instrument_id,
            instrument: meaning.instrument,
            currency: meaning.currency,
        });
        self.table.insert_unique(hash, Arc::clone(&listing), |it| {
            Key::of(it).hash(&self.hasher)
        });
        Ok(listing)
    }
}
