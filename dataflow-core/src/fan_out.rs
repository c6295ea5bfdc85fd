//! One task into many edges, each of which gets every item.

use std::mem::take;
use std::task::Context;

use crate::edge::{Ending, Outlet, Outlets, Staging, Standing, outputs};
use crate::policy::Overflow;
use crate::rings::Watch;
use crate::{Accept, Name, Publisher, Receipt, Unbounded, kind};

/// A burst is copied to every branch before the task can yield, so it is kept to so many copies.
/// They then stay in the processor's cache until they are read.
const MOST_COPIES: usize = 1 << 16;
/// Below this, waking each branch would cost more than its items.
const SHORTEST_BURST: usize = 64;

/// A branch for each of `names`, each of which gets a clone of every item of `input`.
pub fn fan_out<P>(
    input: P,
    names: impl IntoIterator<Item: Into<Name>>,
) -> Vec<Unbounded<P::Item, P::Receipt, kind::Branch>>
where
    P: Publisher<Item: Clone + Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    outputs(input, names, |branches| Broadcast {
        staging: Staging::new(),
        branches,
        has_lost_a_coupled_branch: false,
    })
}

struct Broadcast<T, R> {
    /// Staged once and cloned in bulk. It fits the grant of every branch.
    staging: Staging<T, R>,
    branches: Vec<Outlet<T, R>>,
    has_lost_a_coupled_branch: bool,
}

fn is_coupled<T, R>(branch: &Outlet<T, R>) -> bool {
    branch.policy().is_some_and(Overflow::waits)
}

impl<T: Clone, R: Receipt> Broadcast<T, R> {
    fn distribute(&mut self) {
        let burst = self.staging.burst();
        if self.has_lost_a_coupled_branch {
            // It was to get every record, so the others must not acknowledge any without it.
            burst
                .iter_mut()
                .for_each(|(_, receipt)| drop(receipt.split()));
        }
        // The originals go to the last coupled branch, or else to the last branch.
        let heir = self.branches.iter().rposition(is_coupled);
        let heir = heir.unwrap_or_else(|| {
            burst
                .iter_mut()
                .for_each(|(_, receipt)| take(receipt).settle());
            self.branches.len() - 1
        });
        for (index, branch) in self.branches.iter_mut().enumerate() {
            let share = is_coupled(branch);
            let copy = |(item, receipt): &mut (T, R)| {
                (
                    item.clone(),
                    if share { receipt.split() } else { R::default() },
                )
            };
            if index != heir {
                branch.staging.items.extend(burst.iter_mut().map(copy));
            }
        }
        // A branch that keeps items back grants no room, so there is a burst only if it has none.
        std::mem::swap(burst, &mut self.branches[heir].staging.items);
    }
}

impl<T, R> Accept<T, R> for Broadcast<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.staging.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.staging.accept(item, receipt);
    }
}

impl<T: Clone, R: Receipt> Outlets for Broadcast<T, R> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        if !self.staging.items.is_empty() {
            self.distribute();
        }
        let standing = self.branches.publish(cx, watch);
        for closed in self.branches.extract_if(.., |branch| branch.is_closed()) {
            self.has_lost_a_coupled_branch |= is_coupled(&closed);
        }
        let grant = self.branches.iter().map(Accept::room).min();
        let longest = (MOST_COPIES / self.branches.len().max(1)).max(SHORTEST_BURST);
        self.staging.allow(grant.unwrap_or(0).min(longest));
        standing
    }

    fn end(&mut self, ending: &Ending) {
        if !self.staging.items.is_empty() {
            // A `clone` has panicked. The first branch counts the originals as cancelled.
            for branch in &mut self.branches {
                branch.staging.items.clear();
            }
            self.branches[0]
                .staging
                .items
                .append(&mut self.staging.items);
        }
        self.branches.end(ending);
    }
}
