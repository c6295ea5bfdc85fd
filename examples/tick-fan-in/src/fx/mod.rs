//! Converts quotes to a base currency at the ECB's reference rates.

mod convert;
mod pricer;
mod rates;

pub use convert::{Conversion, MAX_AGE_DAYS, SIGNIFICANT_DIGITS, Unconverted};
pub use jiff::civil::Date;
pub use pricer::{Priced, Pricer};
pub use rates::Rates;
