//! A ring of the last items, with a cursor for each subscriber.

use std::collections::VecDeque;
use std::iter::Empty;

use super::store::{Account, Form, Hand, Sieve, Sifted, Tenant, View};
use crate::{Node, Reason};

/// The [`Store`](super::Store) of a [`bounded`](super::Builder::bounded) hub.
#[derive(Debug)]
pub struct Recent<T> {
    items: VecDeque<T>,
    capacity: usize,
    position: u64,
}

impl<T> Recent<T> {
    fn oldest(&self) -> u64 {
        self.position - self.items.len() as u64
    }
}

impl<T: Clone + Send + Sync + 'static> Form for Recent<T> {
    type Item = T;
    type Place = ();
    type Index = ();
    type View = Cursor;
    type Sieve = ();

    const CONFLATES: bool = false;

    fn new(capacity: usize) -> Self {
        Self {
            items: VecDeque::new(),
            capacity,
            position: 0,
        }
    }

    #[inline(always)]
    fn place((): &mut (), _: usize, _: &T) -> Result<(), Reason> {
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, (): (), item: T) -> Option<T> {
        let is_full = self.items.len() == self.capacity;
        let oldest = self.items.pop_front_if(|_| is_full);
        self.items.push_back(item);
        self.position += 1;
        oldest
    }

    fn position(&self) -> u64 {
        self.position
    }

    fn held(&self) -> usize {
        self.items.len()
    }

    fn keys_since(&self, _: u64) -> Option<impl Iterator<Item = Tenant>> {
        None::<Empty<_>>
    }

    fn describe(node: Node, _: u64, _: u64) -> Node {
        node
    }
}

/// The positions that a subscriber has yet to take.
pub struct Cursor {
    next: u64,
    end: u64,
}

impl<T: Clone + Send + Sync + 'static> View<Recent<T>> for Cursor {
    fn new(store: &Recent<T>) -> Self {
        let (next, end) = (store.position, store.position);
        Self { next, end }
    }

    #[inline]
    fn catch_up(&mut self, store: &Recent<T>, _: u64, account: &mut Account) -> bool {
        let missed = store.oldest().saturating_sub(self.next);
        account.offered += store.position - self.end;
        account.discarded.add(Reason::Overflow, missed);
        (self.next, self.end) = (self.next + missed, store.position);
        true
    }

    #[inline]
    fn queued(&self) -> usize {
        (self.end - self.next) as usize
    }

    #[inline]
    fn take(&mut self, store: &Recent<T>, wanted: usize, hand: &mut Hand<T>, _: &mut Account) {
        let first = (self.next - store.oldest()) as usize;
        for item in store.items.range(first..).take(wanted) {
            let since = self.next + 1;
            hand.push_back((Tenant { slot: 0, since }, item.clone()));
            self.next = since;
        }
    }

    fn give_back(&mut self, tenant: Tenant, account: &mut Account) {
        if tenant.since == self.next {
            self.next -= 1;
        } else {
            // The ring has moved past it since.
            account.discarded.add(Reason::Overflow, 1);
        }
    }

    fn ignore(&mut self, _: Tenant) {}
}

impl<T> Sieve<T> for () {
    #[inline(always)]
    fn sift(&mut self, _: Tenant, _: &T) -> Sifted<T> {
        Sifted::Emit
    }
}
