//! Market-data feeds fanned into one fresh book on flat memory.
//!
//! - [`feed`] turns the bytes of seven formats into the ticks of [`market`].
//! - [`fx`] converts their prices to a base currency.
//! - [`table`] reads CSV for feeds, rates and instruments alike.
//! - [`wire`] writes frames as the venues do.

pub mod feed;
pub mod fx;
pub mod market;
pub mod table;
pub mod wire;

mod input;
mod lines;
