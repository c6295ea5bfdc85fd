use std::collections::VecDeque;
use std::mem::take;
use std::pin::Pin;
use std::task::{Context, Poll};

use dataflow_core::{BoxError, Capacity, Node, Outcome, Reason, Receipt, Stage};
use futures::Sink;

use crate::transform::{Burst, Holder};

/// See [`forward`](super::SinkExt::forward).
#[derive(Debug)]
pub struct Forward<S, T, R> {
    sink: Pin<Box<S>>,
    bound: Capacity,
    unsent: VecDeque<(T, R)>,
    /// Items that the sink has been given, and whose receipts are joined in `receipt`.
    sent: usize,
    receipt: R,
    is_flushed: bool,
    failed: u64,
}

impl<S: Sink<T>, T, R: Receipt> Forward<S, T, R> {
    pub(super) fn new(bound: Capacity, sink: S) -> Self {
        Self {
            sink: Box::pin(sink),
            bound,
            unsent: VecDeque::new(),
            sent: 0,
            receipt: R::default(),
            is_flushed: false,
            failed: 0,
        }
    }

    fn send_and_flush(&mut self, cx: &mut Context<'_>) -> Result<(), S::Error> {
        while !self.unsent.is_empty()
            && self.sink.as_mut().poll_ready(cx)?.is_ready()
            && let Some((item, receipt)) = self.unsent.pop_front()
        {
            self.sent += 1;
            self.receipt.join(receipt);
            self.sink.as_mut().start_send(item)?;
        }
        self.is_flushed = self.sent > 0 && self.sink.as_mut().poll_flush(cx)?.is_ready();
        Ok(())
    }
}

impl<T, R: Receipt, S: Sink<T, Error: Into<BoxError>>> Holder<T, R> for Forward<S, T, R> {
    type Out = ();

    #[inline]
    fn room(&self, _: bool) -> usize {
        self.bound.get() - self.held()
    }

    #[inline]
    fn put(&mut self, item: T, receipt: R, _: &Stage) -> Outcome {
        self.unsent.push_back((item, receipt));
        Ok(())
    }

    fn refresh(&mut self, cx: &mut Context<'_>, _: Burst) -> Result<(), BoxError> {
        self.send_and_flush(cx).map_err(|error| {
            self.failed = take(&mut self.sent) as u64;
            error.into()
        })
    }

    #[inline]
    fn is_ready(&self) -> bool {
        self.is_flushed
    }

    fn take(&mut self) -> Option<((), R)> {
        (self.sent, self.is_flushed) = (0, false);
        Some(((), take(&mut self.receipt)))
    }

    #[inline]
    fn held(&self) -> usize {
        self.unsent.len() + self.sent
    }

    fn describe(&self, node: Node) -> Node {
        node.holding::<T>(self.bound.get())
    }

    fn count_discards(&mut self, stage: &Stage) {
        stage.count(Reason::Failed, take(&mut self.failed));
    }

    fn poll_close(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.sink.as_mut().poll_close(cx).map_err(Into::into)
    }
}
