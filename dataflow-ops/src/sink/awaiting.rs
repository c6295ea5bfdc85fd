use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use dataflow_core::{Accept, Consumer, Outcome, Reason, Receipt, Scope, Stage};

/// See [`for_each_async`](super::SinkExt::for_each_async).
#[derive(Debug)]
pub struct Awaiting<F, Fut, R> {
    f: F,
    /// One allocation serves every item.
    future: Pin<Box<Option<Fut>>>,
    /// Present while the future is pending.
    receipt: Option<R>,
    stage: Stage,
}

impl<F, Fut: Future<Output = ()>, R: Receipt> Awaiting<F, Fut, R> {
    pub(super) fn new(f: F) -> Self {
        Self {
            f,
            future: Box::pin(None),
            receipt: None,
            stage: Stage::new("for_each_async"),
        }
    }

    fn poll_idle(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        if let Some(receipt) = self.receipt.take() {
            let resume = || drive(self.future.as_mut(), receipt, cx);
            self.receipt = self.stage.guard_item(resume);
        }
        self.receipt
            .as_ref()
            .map_or(Poll::Ready(()), |_| Poll::Pending)
    }
}

/// Settles `receipt` if `future` is ready, and otherwise gives it back.
#[inline(always)]
fn drive<R: Receipt>(
    mut future: Pin<&mut Option<impl Future>>,
    receipt: R,
    cx: &mut Context<'_>,
) -> Option<R> {
    if future.as_mut().as_pin_mut()?.poll(cx).is_pending() {
        return Some(receipt);
    }
    future.set(None);
    receipt.settle();
    None
}

impl<T, R: Receipt, Fut: Future<Output = ()>, F: FnMut(T) -> Fut> Accept<T, R>
    for Awaiting<F, Fut, R>
{
    #[inline]
    fn room(&self) -> usize {
        usize::from(self.receipt.is_none())
    }

    /// A future that is ready at once does not end the burst. Any other gets the task's waker from
    /// the refresh that follows.
    #[inline]
    fn accept(&mut self, item: T, receipt: R) {
        self.future.set(Some((self.f)(item)));
        let cx = &mut Context::from_waker(Waker::noop());
        self.receipt = drive(self.future.as_mut(), receipt, cx);
    }
}

impl<T, R: Receipt, Fut: Future<Output = ()>, F: FnMut(T) -> Fut> Consumer<T, R>
    for Awaiting<F, Fut, R>
{
    type Output = ();

    fn holds(&self) -> usize {
        1
    }

    fn start(&mut self, stage: &Stage, _: &mut Scope) {
        self.stage = stage.clone();
    }

    #[inline]
    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        let _ = self.poll_idle(cx);
        ControlFlow::Continue(())
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        ready!(self.poll_idle(cx));
        Poll::Ready(Ok(()))
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        self.stage
            .count(Reason::Cancelled, self.receipt.is_some().into());
        outcome
    }
}
