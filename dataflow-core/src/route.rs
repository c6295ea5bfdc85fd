//! One task into many edges, of which each item goes to one.

use std::task::Context;

use crate::edge::{Ending, Outlet, Outlets, Standing, outputs};
use crate::rings::Watch;
use crate::{Accept, Name, Publisher, Unbounded};

/// An edge for each of `names`. `choose` gives the position of the one that gets an item.
///
/// `input` waits while any edge that waits is full. A position out of range is a panic.
pub fn partition<P>(
    input: P,
    names: impl IntoIterator<Item: Into<Name>>,
    choose: impl FnMut(&P::Item) -> usize + Send + 'static,
) -> Vec<Unbounded<P::Item, P::Receipt>>
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    outputs(input, names, |outlets| Partition {
        outlets,
        choose,
        room: 0,
    })
}

/// An edge for each of `names`. Each item goes to the next that has room.
///
/// `input` waits only while every edge is full.
pub fn balance<P>(
    input: P,
    names: impl IntoIterator<Item: Into<Name>>,
) -> Vec<Unbounded<P::Item, P::Receipt>>
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    outputs(input, names, |outlets| Balance {
        outlets,
        next: 0,
        room: 0,
    })
}

struct Partition<T, R, F> {
    outlets: Vec<Outlet<T, R>>,
    choose: F,
    /// The least room of any outlet.
    room: usize,
}

impl<T, R, F: FnMut(&T) -> usize> Accept<T, R> for Partition<T, R, F> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.room
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        let outlet = &mut self.outlets[(self.choose)(&item)];
        outlet.accept(item, receipt);
        self.room = self.room.min(outlet.room());
    }
}

impl<T, R, F> Outlets for Partition<T, R, F> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        let staged = self.outlets.iter().map(|outlet| outlet.staging.items.len());
        let longest = staged.max().unwrap_or(0);
        for outlet in &mut self.outlets {
            outlet.staging.expect(longest);
        }
        let standing = self.outlets.publish(cx, watch);
        self.room = self.outlets.iter().map(Accept::room).min().unwrap_or(0);
        standing
    }

    fn end(&mut self, ending: &Ending) {
        self.outlets.end(ending);
    }
}

struct Balance<T, R> {
    outlets: Vec<Outlet<T, R>>,
    next: usize,
    /// The room of all outlets together.
    room: usize,
}

impl<T, R> Accept<T, R> for Balance<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.room
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.room -= 1;
        loop {
            let turn = if self.next < self.outlets.len() {
                self.next
            } else {
                0
            };
            self.next = turn + 1;
            if self.outlets[turn].room() > 0 {
                return self.outlets[turn].accept(item, receipt);
            }
        }
    }
}

impl<T, R> Outlets for Balance<T, R> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        let standing = self.outlets.publish(cx, watch);
        self.outlets.retain(|outlet| !outlet.is_closed());
        self.room = self.outlets.iter().map(Accept::room).sum();
        standing
    }

    fn end(&mut self, ending: &Ending) {
        self.outlets.end(ending);
    }
}
