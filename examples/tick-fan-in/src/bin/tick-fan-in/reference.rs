//! The reference data that the command line names: rates, and what symbols mean.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use dataflow_ops::{BoxError, Refreshed};
use tick_fan_in::feed;
use tick_fan_in::fx::{Conversion, Date, Pricer, Rates};
use tick_fan_in::market::{Currency, Instruments};
use tick_fan_in::table::Notation;
use tokio::task::spawn_blocking;

use crate::values::period;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The ECB's rates, daily or history
    #[arg(long, value_name = "FILE", help_heading = "Conversion")]
    fx: Option<PathBuf>,
    /// The currency to convert to
    #[arg(long, value_name = "CODE", default_value = "USD")]
    #[arg(help_heading = "Conversion")]
    base: Currency,
    /// Convert as of this day, not each quote's own
    #[arg(long, value_name = "YYYY-MM-DD", requires = "fx")]
    #[arg(help_heading = "Conversion")]
    fx_date: Option<Date>,
    /// How often to read the rates again
    #[arg(long, value_name = "TIME", default_value = "1m", value_parser = period)]
    #[arg(requires = "fx", help_heading = "Conversion")]
    fx_refresh: Duration,

    /// A CSV file that gives symbols their instrument and currency
    #[arg(long, value_name = "FILE", help_heading = "Reading")]
    instruments: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Reading")]
    notation: Notation,
}

impl Options {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.fx.iter().chain(&self.instruments)
    }

    /// What the decoders need.
    pub fn reading(&self, max_listings: u32) -> Result<feed::Options> {
        let instruments = self.instruments.as_ref().map(Instruments::load);
        Ok(feed::Options {
            symbol: None,
            instruments: Arc::new(instruments.transpose()?.unwrap_or_default()),
            notation: self.notation,
            max_listings,
        })
    }

    pub fn pricer(&self) -> Result<Pricer> {
        let rates = self.fx.as_ref().map(|path| self.load_rates(path));
        Ok(Pricer {
            conversion: Conversion::new(self.base, self.fx_date),
            rates: rates.transpose()?,
        })
    }

    /// Reads the file now, and again on the blocking pool for as long as the rates are in use.
    fn load_rates(&self, path: &Path) -> Result<Refreshed<Rates>> {
        let (path, notation) = (path.to_owned(), self.notation);
        let initial = Rates::load(&path, notation)?;
        // A pipe has nothing more to give.
        let period = if path.is_file() {
            self.fx_refresh
        } else {
            Duration::MAX
        };
        Ok(Refreshed::spawn(initial, period, move || {
            let path = path.clone();
            async move { Ok::<_, BoxError>(spawn_blocking(move || Rates::load(path, notation)).await??) }
        }))
    }
}
