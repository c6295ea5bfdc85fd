//! Symbols are kept as sent, since `TPC` and `TpC` are different securities. So a slip in typing
//! makes a second book entry, and only the user can tell which it is.

use std::collections::HashMap;

use tick_fan_in::feed::MAX_SAMPLES;
use tick_fan_in::market::Listing;
use unicode_normalization::UnicodeNormalization;

use crate::console;

pub fn warn_of_lookalikes<'a>(listings: impl Iterator<Item = &'a Listing>) {
    let mut first_spellings = HashMap::new();
    let lookalikes = listings.filter_map(|listing| {
        let venue = listing.venue.as_deref().map(fold);
        let key = (
            &listing.feed,
            venue,
            fold(&listing.symbol),
            listing.instrument_id,
        );
        Some((first_spellings.insert(key, listing)?, listing))
    });
    for (one, other) in lookalikes.take(MAX_SAMPLES) {
        let (feed, one, other) = (&one.feed, spelling(one), spelling(other));
        let message = format_args!(
            "{feed}: `{one}` and `{other}` have separate book entries, but differ only in letter \
             case, Unicode form or a final full stop"
        );
        console::note("warning", message);
    }
}

fn fold(name: &str) -> String {
    name.trim_end_matches('.')
        .nfkc()
        .flat_map(char::to_lowercase)
        .collect()
}

fn spelling(listing: &Listing) -> String {
    match &listing.venue {
        Some(venue) => format!("{venue} {}", listing.symbol),
        None => listing.symbol.to_string(),
    }
}
