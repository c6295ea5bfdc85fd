//! A task's staging buffer in front of an edge.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::channel::oneshot;

use super::ends::{Ending, Port};
use super::staging::Staging;
use crate::Accept;
use crate::policy::Overflow;
use crate::rings::{Wait, Watch};
use crate::sync::{Sleep, sleep};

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

    fn exchange(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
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
                    let timer = || Box::pin(sleep(patience));
                    if self
                        .deadline
                        .get_or_insert_with(timer)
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
        // An edge counts what is left for it. These had none.
        let strays = if self.closed {
            staged.drain(..).count()
        } else {
            0
        };
        if staged.is_empty() {
            self.deadline = None;
        }
        let flushed = staged.is_empty() && !matches!(self.link, Link::Awaited(_));
        self.staging
            .allow(grant.unwrap_or_else(|| match &self.link {
                Link::Connected(port) => port.bounds().grant_when_closed(),
                _ => 1,
            }));
        Standing {
            closed: self.closed,
            flushed,
            strays,
        }
    }

    fn finish(&mut self, ending: Ending) {
        if let Link::Connected(port) = &mut self.link {
            port.finish(take(&mut self.staging.items), ending);
        }
    }
}

impl<T, R> Drop for Outlet<T, R> {
    fn drop(&mut self) {
        // A hook's panic that left a drop could meet another, and abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| self.finish(Ending::CutShort)));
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

    fn end(&mut self, ending: &Ending);
}

#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(super) closed: bool,
    pub(super) flushed: bool,
    /// Items just given up because their edge was dropped before it had a bound.
    pub(super) strays: usize,
}

impl Standing {
    /// The standing of no outlets at all.
    const NONE: Self = Self {
        closed: true,
        flushed: true,
        strays: 0,
    };

    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            closed: self.closed && other.closed,
            flushed: self.flushed && other.flushed,
            strays: self.strays + other.strays,
        }
    }
}

impl<T, R> Outlets for Outlet<T, R> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        self.exchange(cx, watch)
    }

    fn end(&mut self, ending: &Ending) {
        self.finish(ending.clone());
    }
}

impl<T, R> Outlets for Vec<Outlet<T, R>> {
    fn publish(&mut self, cx: &mut Context<'_>, watch: &Watch) -> Standing {
        let standings = self.iter_mut().map(|outlet| outlet.publish(cx, watch));
        standings.fold(Standing::NONE, Standing::and)
    }

    fn end(&mut self, ending: &Ending) {
        self.iter_mut().for_each(|outlet| outlet.end(ending));
    }
}
