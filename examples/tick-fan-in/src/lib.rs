//! Market-data feeds fanned into one fresh book on flat memory.
//!
//! Start at [`graph`]: it is the whole pipeline, and the other modules are its parts.
//!
//! - [`feed`] turns the bytes of seven formats into the ticks of [`market`].
//! - [`fx`] converts their prices to a base currency.
//! - [`book`] keeps the last quote of each listing, and [`record`] writes what is delivered.
//! - [`table`] reads CSV for feeds, rates and instruments alike.
//! - [`wire`] writes frames as the venues do.

pub mod book;
pub mod feed;
pub mod fx;
pub mod graph;
pub mod market;
pub mod record;
pub mod table;
pub mod wire;

mod input;
mod lines;
