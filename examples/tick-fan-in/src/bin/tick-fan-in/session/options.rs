use std::path::PathBuf;
use std::time::Duration;

use tick_fan_in::fx::Date;
use tick_fan_in::market::Currency;
use tick_fan_in::table::Notation;

use crate::values::period;

/// What becomes of ticks, wherever they come from.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Make the book take this long over each quote, such as 200us
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub consumer_delay: Option<Duration>,
    /// Deliver every quote: the feeds wait for the book, and nothing is conflated
    #[arg(long)]
    pub lossless: bool,
    /// Write each delivered quote as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Write every trade as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub trades_out: Option<PathBuf>,

    /// The ECB's rates, daily or history
    #[arg(long, value_name = "FILE", help_heading = "Conversion")]
    pub fx: Option<PathBuf>,
    /// The currency to convert to
    #[arg(long, value_name = "CODE", default_value = "USD")]
    #[arg(help_heading = "Conversion")]
    pub base: Currency,
    /// Convert as of this day, not each quote's own
    #[arg(long, value_name = "YYYY-MM-DD", requires = "fx")]
    #[arg(help_heading = "Conversion")]
    pub fx_date: Option<Date>,
    /// How often to read the rates again
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period)]
    #[arg(requires = "fx", help_heading = "Conversion")]
    pub fx_refresh: Duration,

    /// The symbol of CSV feeds that have no such column
    #[arg(long, help_heading = "Reading")]
    pub symbol: Option<String>,
    /// A CSV file that gives symbols their instrument and currency
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    pub instruments: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Reading")]
    pub notation: Notation,
}
