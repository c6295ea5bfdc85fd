//! One task into many edges, each of which gets every item.

use std::mem::take;
use std::task::Context;

use crate::edge::{Burst, Outlet, Outlets, Standing, Upstream, transfer};
use crate::policy::Overflow;
use crate::{Accept, Name, Outcome, Publisher, Receipt, Unbounded, kind};

/// A branch for each of `names`, each of which gets a clone of every item of `input`.
pub fn fan_out<P>(
    input: P,
    names: impl IntoIterator<Item: Into<Name>>,
) -> Vec<Unbounded<P::Item, P::Receipt, kind::Branch>>
where
    P: Publisher<Item: Clone + Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    let names: Vec<Name> = names.into_iter().map(Into::into).collect();
    let (branches, sockets): (_, Vec<_>) = names.iter().map(|_| Outlet::new()).unzip();
    let broadcast = Broadcast {
        burst: Burst::new(),
        grant: 0,
        branches,
    };
    let upstream = Upstream::new(names.join(", ").into(), [(input, broadcast)]);
    let branch = |(name, socket)| Unbounded::new(name, Some(upstream.clone()), vec![socket]);
    names.into_iter().zip(sockets).map(branch).collect()
}

struct Broadcast<T, R> {
    /// Staged once and cloned in bulk. It fits the grant of every branch.
    burst: Burst<T, R>,
    grant: usize,
    branches: Vec<Outlet<T, R>>,
}

impl<T: Clone, R: Receipt> Broadcast<T, R> {
    fn distribute(&mut self) {
        let is_coupled = |branch: &Outlet<T, R>| branch.policy().is_some_and(Overflow::waits);
        // The originals go to the last coupled branch, or else to the last branch.
        let heir = self.branches.iter().rposition(is_coupled);
        let heir = heir.unwrap_or_else(|| {
            self.burst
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
                branch
                    .staged
                    .extend(self.burst.make_contiguous().iter_mut().map(copy));
            }
        }
        transfer(&mut self.burst, &mut self.branches[heir].staged);
    }
}

impl<T, R> Accept<T, R> for Broadcast<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.grant - self.burst.len()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.burst.push_back((item, receipt));
    }
}

impl<T: Clone, R: Receipt> Outlets for Broadcast<T, R> {
    fn publish(&mut self, cx: &mut Context<'_>) -> Standing {
        if !self.burst.is_empty() {
            self.distribute();
        }
        let standings = self.branches.iter_mut().map(|branch| branch.publish(cx));
        let standing = standings.fold(Standing::NONE, Standing::and);
        self.branches.retain(|branch| !branch.is_closed());
        self.grant = self.branches.iter().map(Accept::room).min().unwrap_or(0);
        standing
    }

    fn end(&mut self, outcome: &Outcome) {
        if let Some(branch) = self.branches.first_mut() {
            // Left only by a panic in `clone`. The branch counts them as cancelled.
            transfer(&mut self.burst, &mut branch.staged);
        }
        for branch in &mut self.branches {
            branch.end(outcome);
        }
    }
}
