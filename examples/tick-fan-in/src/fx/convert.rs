use jiff::civil::Date;

use super::rates::{Day, Rates, day_number};
use crate::market::{BasePrices, Currency, Decimal, Level, Quote, UnixNanos};

/// How many days older than a quote its rates may be.
pub const MAX_AGE_DAYS: i64 = 7;

/// Converted prices are rounded, half to even, to this many significant digits. Whole units are
/// never rounded away.
pub const SIGNIFICANT_DIGITS: u32 = 15;

/// Why a quote has no prices in the base currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Unconverted {
    /// The listing has no currency.
    #[error("the symbol does not show its currency (see --instruments)")]
    UnknownCurrency,
    /// There are no rates at all.
    #[error("no rates were given (see --fx)")]
    NoTable,
    /// The table starts after the quote's date, or stops too long before it.
    #[error("no rates on the quote's date or in the {MAX_AGE_DAYS} days before (see --fx-date)")]
    NoRecentRow,
    /// The day's row lacks the quote's currency or the base.
    #[error("no rate for {0}")]
    NoRate(Currency),
    /// The result does not fit a decimal.
    #[error("the converted price is out of range")]
    OutOfRange,
}

/// What to convert to, and as of when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    base: Currency,
    fixed_day: Option<i64>,
}

impl Conversion {
    /// Converts to `base` as of each quote's own date, or as of `date` if one is given.
    pub fn new(base: Currency, date: Option<Date>) -> Self {
        Self {
            base,
            fixed_day: date.map(day_number),
        }
    }

    /// The currency that it converts to.
    pub fn base(&self) -> Currency {
        self.base
    }

    /// The prices of `quote` in the base currency.
    ///
    /// It uses the newest row on or before the quote's date in UTC, or the newest of all for a
    /// quote with no time. A quote that is in the base currency needs no rates and is not rounded.
    ///
    /// # Errors
    ///
    /// With the reason, if there is no such rate.
    pub fn convert(&self, quote: &Quote, rates: Option<&Rates>) -> Result<BasePrices, Unconverted> {
        let currency = quote.listing.currency.ok_or(Unconverted::UnknownCurrency)?;
        let [bid, ask] = [quote.bid, quote.ask].map(|side| side.map(|Level { price, .. }| price));
        if currency == self.base {
            return Ok(BasePrices { bid, ask });
        }
        let rates = rates.ok_or(Unconverted::NoTable)?;
        let day = self.day(quote, rates).ok_or(Unconverted::NoRecentRow)?;
        let per_euro = |of| rates.per_euro(day, of).ok_or(Unconverted::NoRate(of));
        let (from, to) = (per_euro(currency)?, per_euro(self.base)?);
        let exchange = |price| exchange(price, from, to).ok_or(Unconverted::OutOfRange);
        Ok(BasePrices {
            bid: bid.map(exchange).transpose()?,
            ask: ask.map(exchange).transpose()?,
        })
    }

    fn day<'a>(&self, quote: &Quote, rates: &'a Rates) -> Option<&'a Day> {
        match self
            .fixed_day
            .or(quote.stamp.time().map(UnixNanos::days_since_epoch))
        {
            Some(own) => rates
                .on_or_before(own)
                .filter(|day| own - day.number <= MAX_AGE_DAYS),
            None => Some(rates.newest()),
        }
    }
}

/// Multiplies first, so that a result that can be exact is.
fn exchange(price: Decimal, from: Decimal, to: Decimal) -> Option<Decimal> {
    let value = price.checked_mul(to)?.checked_div(from)?;
    let Some(magnitude) = value.mantissa().unsigned_abs().checked_ilog10() else {
        return price.is_zero().then_some(value);
    };
    let excess_digits = (magnitude + 1).saturating_sub(SIGNIFICANT_DIGITS);
    Some(value.round_dp(value.scale().saturating_sub(excess_digits)))
}
