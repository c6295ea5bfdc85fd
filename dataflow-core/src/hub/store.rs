//! What the two forms of a hub differ in.

use std::collections::VecDeque;

use crate::{Discards, Node, Reason};

/// What a hub keeps: [`Recent`](super::Recent) items, or the [`Latest`](super::Latest) of each
/// key. It is sealed.
pub trait Store: Form {}

impl<S: Form> Store for S {}

pub trait Form: Send + Sync + Sized + 'static {
    type Item: Clone + Send + Sync + 'static;
    /// Where the feed is to write an item.
    type Place: Send + 'static;
    /// What the feed alone knows, and so uses outside the lock.
    type Index: Default + Send + 'static;
    type View: View<Self>;
    type Sieve: Sieve<Self::Item>;

    const CONFLATES: bool;

    fn new(capacity: usize) -> Self;

    /// Finds `item` a place, or says why it has none.
    fn place(
        index: &mut Self::Index,
        capacity: usize,
        item: &Self::Item,
    ) -> Result<Self::Place, Reason>;

    /// Gives back the item that this one displaces.
    fn write(&mut self, place: Self::Place, item: Self::Item) -> Option<Self::Item>;

    /// How many items have been written.
    fn position(&self) -> u64;

    /// How many items or keys it has now.
    fn held(&self) -> usize;

    /// The keys that were written after `position`, or `None` if every subscriber has news.
    fn keys_since(&self, position: u64) -> Option<impl Iterator<Item = Tenant>>;

    /// Adds what the store and the subscribers' views take, besides the items.
    fn describe(node: Node, capacity: u64, subscribers: u64) -> Node;
}

/// One subscriber's place in a store. Whoever reads its ledger brings it up to date, so it runs no
/// code of the subscriber's.
pub trait View<S: Form>: Send + 'static {
    fn new(store: &S) -> Self;

    /// Accounts for a bounded part of what has been written, and says whether it has now accounted
    /// for all up to `position`.
    fn catch_up(&mut self, store: &S, position: u64, account: &mut Account) -> bool;

    /// Items that it knows to be waiting.
    fn queued(&self) -> usize;

    /// Copies up to `wanted` of those.
    fn take(&mut self, store: &S, wanted: usize, hand: &mut Hand<S::Item>, account: &mut Account);

    /// Takes back the last that it gave out, which was not emitted.
    fn give_back(&mut self, tenant: Tenant, account: &mut Account);

    /// Leaves out this key from now on.
    fn ignore(&mut self, tenant: Tenant);
}

/// What a subscriber alone knows, and so uses outside any lock.
pub trait Sieve<T>: Default + Send + 'static {
    /// Called only when there is a permit for the result.
    fn sift(&mut self, tenant: Tenant, item: &T) -> Sifted<T>;
}

pub enum Sifted<T> {
    Emit,
    /// Emit this first, and ask again.
    After(T),
    /// The subscriber wants nothing of this key.
    Ignore,
    /// It removes a key that the subscriber never heard of.
    Moot,
}

/// One key's stay in one slot, or one item's in a store without keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tenant {
    pub(super) slot: usize,
    /// The store's position once it had been written, so never zero.
    pub(super) since: u64,
}

/// Copies on their way from the store to a subscriber. It is empty between polls.
pub type Hand<T> = VecDeque<(Tenant, T)>;

/// The running totals of one subscriber, or of many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    pub(super) offered: u64,
    pub(super) delivered: u64,
    pub(super) discarded: Discards,
    pub(super) high_water: usize,
}

impl Account {
    pub(super) fn add(&mut self, other: &Self) {
        self.offered += other.offered;
        self.delivered += other.delivered;
        self.high_water = self.high_water.max(other.high_water);
        for (reason, items) in other.discarded.iter() {
            self.discarded.add(reason, items);
        }
    }
}
