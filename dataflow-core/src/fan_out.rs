//! One task into many edges, each of which gets every item.

use std::mem::take;
use std::task::Context;

use crate::edge::{Outlet, Outlets, Staging, Standing, outputs};
use crate::policy::Overflow;
use crate::rings::Watch;
use crate::{Accept, Name, Outcome, Publisher, Receipt, Unbounded, kind};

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
    })
}

struct Broadcast<T, R> {
    /// Staged once and cloned in bulk. It fits the grant of every branch.
    staging: Staging<T, R>,
    branches: Vec<Outlet<T, R>>,
}

impl<T: Clone, R: Receipt> Broadcast<T, R> {
    fn distribute(&mut self) {
        let burst = self.staging.burst();
        let is_coupled = |branch: &Outlet<T, R>| branch.policy().is_some_and(Overflow::waits);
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
        self.branches.retain(|branch| !branch.is_closed());
        let grant = self.branches.iter().map(Accept::room).min();
        self.staging.allow(grant.unwrap_or(0));
        standing
    }

    fn end(&mut self, outcome: &Outcome) {
        if let Some(branch) = self.branches.first_mut() {
            // Left only by a panic in `clone`. The branch counts them as cancelled.
            branch.staging.items.append(&mut self.staging.items);
        }
        self.branches.end(outcome);
    }
}
