//! Many tasks into one edge, or into two.

use std::task::Context;

use futures::future::Either;

use crate::edge::{Ending, Outlet, Outlets, Standing, Upstream};
use crate::rings::Watch;
use crate::{Accept, Name, Publisher, Unbounded};

/// Runs each of `inputs` as a task of its own, to meet in an edge.
///
/// Inputs of different types need `boxed()`. With no inputs, the edge completes at once.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Error> {
/// let feeds = (0..40).map(|_| from_iter(0..100));
/// let ticks = fan_in(feeds).edge("ticks").bounded(capacity!(16), Wait);
/// assert_eq!(ticks.count().await?, 4000);
/// # Ok(()) }
/// ```
#[doc(alias = "merge", alias = "select_all")]
pub fn fan_in<P: Publisher>(inputs: impl IntoIterator<Item = P>) -> FanIn<P> {
    FanIn(inputs.into_iter().collect())
}

/// Publishers that are to meet, from [`fan_in`].
#[derive(Debug)]
#[must_use = "a fan-in does nothing until it has an edge"]
pub struct FanIn<P>(Vec<P>);

impl<P> FanIn<P>
where
    P: Publisher<Receipt: Send + 'static> + Send + 'static,
{
    /// The edge in which they meet. Each input's order is kept.
    pub fn edge(self, name: impl Into<Name>) -> Unbounded<P::Item, P::Receipt>
    where
        P::Item: Send + 'static,
    {
        let name = name.into();
        let (outlets, sockets): (Vec<_>, _) = self.0.iter().map(|_| Outlet::new()).unzip();
        let upstream = Upstream::new(name.clone(), self.0.into_iter().zip(outlets));
        Unbounded::new(name, Some(upstream), sockets)
    }

    /// Two edges, each with its own bound and policy: `route` sends every item to one of them.
    ///
    /// Each input writes straight into both, so quotes can be conflated and trades queued with
    /// nothing in front of either. An input waits while an edge that waits has no room for it. If
    /// one edge is dropped, the items routed to it are counted as cancelled.
    #[doc(alias = "partition_map")]
    pub fn split<A: Send + 'static, B: Send + 'static>(
        self,
        [left, right]: [impl Into<Name>; 2],
        route: impl FnMut(P::Item) -> Either<A, B> + Clone + Send + 'static,
    ) -> (Unbounded<A, P::Receipt>, Unbounded<B, P::Receipt>) {
        let (left_name, right_name) = (left.into(), right.into());
        let (mut left_sockets, mut right_sockets) = (Vec::new(), Vec::new());
        let tasks = self.0.into_iter().map(|input| {
            let ((left, left_socket), (right, right_socket)) = (Outlet::new(), Outlet::new());
            left_sockets.push(left_socket);
            right_sockets.push(right_socket);
            let route = route.clone();
            (input, Split { route, left, right })
        });
        let upstream = Upstream::new(format!("{left_name}, {right_name}").into(), tasks);
        (
            Unbounded::new(left_name, Some(upstream.clone()), left_sockets),
            Unbounded::new(right_name, Some(upstream), right_sockets),
        )
    }
}

struct Split<F, A, B, R> {
    route: F,
    left: Outlet<A, R>,
    right: Outlet<B, R>,
}

impl<T, R, A, B, F: FnMut(T) -> Either<A, B>> Accept<T, R> for Split<F, A, B, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.left.room().min(self.right.room())
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        match (self.route)(item) {
            Either::Left(item) => self.left.accept(item, receipt),
            Either::Right(item) => self.right.accept(item, receipt),
        }
    }
}

impl<F, A, B, R> Outlets for Split<F, A, B, R> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        self.left.staging.expect(self.right.staging.items.len());
        self.right.staging.expect(self.left.staging.items.len());
        self.left
            .publish(cx, watch)
            .and(self.right.publish(cx, watch))
    }

    fn end(&mut self, ending: &Ending) {
        self.left.end(ending);
        self.right.end(ending);
    }
}
