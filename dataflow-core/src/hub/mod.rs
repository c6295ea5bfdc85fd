//! A hub: one stream in, and subscribers that join and leave while it runs.
//!
//! [`hub()`] gives a [`Hub`], which any task can join, and a [`Feed`], which ends the stream that
//! fills it. There are two forms: [`bounded`](Builder::bounded) passes on every item, and
//! [`latest_by_key`](Builder::latest_by_key) keeps each key's last value.

// The feed stores each item once, and pushes to nobody. Each subscriber has a view of the store,
// which is a cursor and what it has found behind that, and copies items out when it has demand. So
// a subscriber that stalls makes no work for anyone.
//
// Waking is the job of a task of its own, the herald, so that the feed wakes one task for each
// burst however many sleep. A subscriber goes to sleep while it holds the read lock that showed it
// nothing, and the herald looks at each burst after it was written, so no wake-up is lost.
//
// Locks are taken in this order: a seat, the store, the roster.

mod bits;
mod builder;
mod feed;
mod handle;
mod herald;
mod latest;
mod latest_view;
mod occupant;
mod recent;
mod roster;
mod seat;
mod shared;
mod store;
mod subscriber;
mod told;

pub use builder::{Builder, hub};
pub use feed::{Feed, Feeding, Intake};
pub use handle::{Hub, HubFull, HubSnapshot, KeyedHub};
pub use latest::{Latest, Update};
pub use recent::Recent;
pub use seat::{Evicted, Seat};
pub(crate) use shared::Census;
pub use store::Store;
pub use subscriber::HubSubscriber;

/// The most items that the feed writes under one lock.
const STAGING: usize = 256;
/// The most items that a subscriber copies under one lock.
const HAND: usize = 32;
/// The most changes that anyone looks through under one lock, which the feed may be waiting for.
const SCAN: usize = 1024;
