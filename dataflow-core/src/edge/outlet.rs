//! A task's staging buffer in front of an edge.

use std::mem::take;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::channel::oneshot;
use tokio::time::Sleep;

use super::STAGING;
use super::ends::Port;
use super::staging::Staging;
use crate::policy::Overflow;
use crate::rings::{Wait, Watch};
use crate::{Accept, Consumer, Error, Outcome, Scope, Stage};

/// Hands an outlet its port, once the edge has a bound and a policy.
pub(crate) type Socket<T, R> = oneshot::Sender<Box<dyn Port<T, R>>>;

pub(crate) struct Outlet<T, R> {
    pub(crate) staging: Staging<T, R>,
    link: Link<T, R>,
    closed: bool,
    /// When the staged items that are waiting for room are shed.
    deadline: Option<Pin<Box<Sleep>>>,
}

enum Link<T, R> {
    Awaited(oneshot::Receiver<Box<dyn Port<T, R>>>),
    Connected(Box<dyn Port<T, R>>),
    /// The edge was dropped before it had a bound.
    Abandoned,
}

impl<T, R> Outlet<T, R> {
    pub(crate) fn new() -> (Self, Socket<T, R>) {
        let (socket, port) = oneshot::channel();
        let outlet = Self {
            staging: Staging::new(),
            link: Link::Awaited(port),
            closed: false,
            deadline: None,
        };
        (outlet, socket)
    }

    /// Whether its edge has gone. It still accepts items, to count them as cancelled.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed
    }

    pub(crate) fn policy(&self) -> Option<Overflow> {
        match &self.link {
            Link::Connected(port) => Some(port.bounds().policy),
            _ => None,
        }
    }

    fn exchange(&mut self, cx: &mut Context<'_>, watch: &Watch) {
        if let Link::Awaited(port) = &mut self.link
            && let Poll::Ready(port) = Pin::new(port).poll(cx)
        {
            port.iter().for_each(|port| watch.writes(port.edge()));
            self.link = port.map_or(Link::Abandoned, Link::Connected);
        }
        let staged = self.staging.burst();
        let grant = match &mut self.link {
            Link::Awaited(_) => Some(0),
            Link::Abandoned => None,
            Link::Connected(port) => {
                let mut grant = port.publish(staged, false, watch.waker(cx));
                if !staged.is_empty()
                    && let Some(patience) = port.bounds().policy.patience()
                {
                    let sleep = || Box::pin(tokio::time::sleep(patience));
                    if self
                        .deadline
                        .get_or_insert_with(sleep)
                        .as_mut()
                        .poll(cx)
                        .is_ready()
                    {
                        grant = port.publish(staged, true, watch.waker(cx));
                    }
                }
                watch.note(Wait::ForRoom(port.edge()), grant == Some(0));
                grant
            }
        };
        self.closed = grant.is_none();
        if self.closed {
            staged.clear();
        }
        if staged.is_empty() {
            self.deadline = None;
        }
        self.staging.allow(grant.unwrap_or(STAGING));
    }

    fn finish(&mut self, outcome: Option<Outcome>) {
        if let Link::Connected(port) = &mut self.link {
            port.finish(take(&mut self.staging.items), outcome);
        }
    }
}

impl<T, R> Drop for Outlet<T, R> {
    fn drop(&mut self) {
        self.finish(None);
    }
}

impl<T, R> Accept<T, R> for Outlet<T, R> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.staging.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.staging.accept(item, receipt);
    }
}

/// One or more outlets at the end of a task. The task ends when all of their edges have gone.
pub(crate) trait Outlets {
    /// Publishes to every edge, and says where they stand.
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing;

    fn end(&mut self, outcome: &Outcome);
}

#[derive(Clone, Copy)]
pub(crate) struct Standing {
    closed: bool,
    flushed: bool,
}

impl Standing {
    /// The standing of no outlets at all.
    const NONE: Self = Self {
        closed: true,
        flushed: true,
    };

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            closed: self.closed && other.closed,
            flushed: self.flushed && other.flushed,
        }
    }
}

impl<T, R> Outlets for Outlet<T, R> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        self.exchange(cx, watch);
        Standing {
            closed: self.closed,
            flushed: self.staging.items.is_empty() && !matches!(self.link, Link::Awaited(_)),
        }
    }

    fn end(&mut self, outcome: &Outcome) {
        self.finish(Some(outcome.clone()));
    }
}

impl<T, R> Outlets for Vec<Outlet<T, R>> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        let standings = self.iter_mut().map(|outlet| outlet.publish(cx, watch));
        standings.fold(Standing::NONE, Standing::and)
    }

    fn end(&mut self, outcome: &Outcome) {
        self.iter_mut().for_each(|outlet| outlet.end(outcome));
    }
}

/// [`Outlets`] as the consumer of a task.
pub(super) struct Writer<O>(pub(super) O, pub(super) Watch);

impl<T, R, O: Accept<T, R>> Accept<T, R> for Writer<O> {
    #[inline(always)]
    fn room(&self) -> usize {
        self.0.room()
    }

    #[inline(always)]
    fn accept(&mut self, item: T, receipt: R) {
        self.0.accept(item, receipt);
    }
}

impl<T, R, O: Outlets + Accept<T, R>> Consumer<T, R> for Writer<O> {
    type Output = ();

    /// Its edges count what it stages.
    fn holds(&self) -> usize {
        0
    }

    fn start(&mut self, _: &Stage, scope: &mut Scope) {
        self.1 = scope.watch.clone();
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        if self.0.publish(cx, &self.1).closed {
            ControlFlow::Break(Ok(()))
        } else {
            ControlFlow::Continue(())
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        if self.0.publish(cx, &self.1).flushed {
            Poll::Ready(Ok(()))
        } else {
            Poll::Pending
        }
    }

    fn finish(mut self, outcome: Outcome) -> Result<(), Error> {
        self.0.end(&outcome);
        Ok(())
    }
}
