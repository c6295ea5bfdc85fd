use std::path::PathBuf;
use std::time::Duration;

use crate::reference;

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

    /// The symbol of CSV feeds that have no such column
    #[arg(long, help_heading = "Reading")]
    pub symbol: Option<String>,
    #[command(flatten)]
    pub reference: reference::Options,
}
