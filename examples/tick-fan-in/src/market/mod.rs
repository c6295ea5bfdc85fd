//! What every feed is normalised to.

mod book_entry;
mod currency;
pub(crate) mod decimal;
mod instruments;
mod listing;
mod symbol;
mod tick;
mod time;

pub use book_entry::{BasePrices, BookEntry};
pub use currency::{Currency, InvalidCurrency, QUOTE_CURRENCIES};
pub use instruments::Instruments;
pub(crate) use listing::check_name;
pub use listing::{Listing, ListingId, MAX_NAME_BYTES};
pub use rust_decimal::Decimal;
pub use tick::{Level, Quote, Side, Stamp, Tick, Trade};
pub use time::UnixNanos;
