use std::collections::VecDeque;
use std::mem::take;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use dataflow_core::{
    Accept, BoxError, Capacity, Consumer, Error, Outcome, Reason, Receipt, Scope, Stage,
};
use futures::Sink;

/// See [`forward`](super::SinkExt::forward).
#[derive(Debug)]
pub struct Forward<S, T, R> {
    sink: Pin<Box<S>>,
    bound: Capacity,
    unsent: VecDeque<(T, R)>,
    /// Items that the sink has been given, and whose receipts are joined in `receipt`.
    sent: usize,
    receipt: R,
    /// Once the sink has failed, it is not used again.
    failure: Option<Error>,
    /// Stays set after a panic in `accept`, whose item the task has counted as failed.
    is_accepting: bool,
    stage: Stage,
}

impl<S: Sink<T, Error: Into<BoxError>>, T, R: Receipt> Forward<S, T, R> {
    pub(super) fn new(bound: Capacity, sink: S) -> Self {
        Self {
            sink: Box::pin(sink),
            bound,
            unsent: VecDeque::new(),
            sent: 0,
            receipt: R::default(),
            failure: None,
            is_accepting: false,
            stage: Stage::new("forward"),
        }
    }

    #[inline]
    fn held(&self) -> usize {
        self.unsent.len() + self.sent
    }

    /// Ready once all that it holds has been flushed, or the sink has failed.
    fn poll_flushed(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        if self.failure.is_none()
            && let Err(cause) = ready!(self.send_and_flush(cx))
        {
            self.stage
                .count(Reason::Failed, take(&mut self.sent) as u64);
            self.failure = Some(self.stage.error(cause));
        }
        Poll::Ready(self.failure.clone().map_or(Ok(()), Err))
    }

    fn send_and_flush(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        while self.held() > 0 {
            while !self.unsent.is_empty()
                && self.sink.as_mut().poll_ready(cx)?.is_ready()
                && let Some((item, receipt)) = self.unsent.pop_front()
            {
                self.sent += 1;
                self.receipt.join(receipt);
                self.sink.as_mut().start_send(item)?;
            }
            if self.sent == 0 {
                return Poll::Pending;
            }
            ready!(self.sink.as_mut().poll_flush(cx))?;
            self.sent = 0;
            take(&mut self.receipt).settle();
        }
        Poll::Ready(Ok(()))
    }
}

impl<T, R: Receipt, S: Sink<T, Error: Into<BoxError>>> Accept<T, R> for Forward<S, T, R> {
    #[inline]
    fn room(&self) -> usize {
        match self.failure {
            None => self.bound.get() - self.held(),
            Some(_) => 0,
        }
    }

    /// A sink that keeps up does not end the burst. Any other gets the task's waker from the
    /// refresh that follows.
    #[inline]
    fn accept(&mut self, item: T, receipt: R) {
        self.unsent.push_back((item, receipt));
        if self.held() == self.bound.get() {
            self.is_accepting = true;
            let _ = self.poll_flushed(&mut Context::from_waker(Waker::noop()));
            self.is_accepting = false;
        }
    }
}

impl<T, R: Receipt, S: Sink<T, Error: Into<BoxError>>> Consumer<T, R> for Forward<S, T, R> {
    type Output = ();

    fn holds(&self) -> usize {
        self.bound.get()
    }

    fn start(&mut self, stage: &Stage, _: &mut Scope) {
        self.stage = stage.clone();
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        match self.poll_flushed(cx) {
            Poll::Ready(failed @ Err(_)) => ControlFlow::Break(failed),
            _ => ControlFlow::Continue(()),
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, outcome: &Outcome) -> Poll<Outcome> {
        ready!(self.poll_flushed(cx))?;
        match outcome {
            Ok(()) => self
                .sink
                .as_mut()
                .poll_close(cx)
                .map_err(|cause| self.stage.error(cause)),
            Err(_) => Poll::Ready(Ok(())),
        }
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        let held = self.held().saturating_sub(self.is_accepting.into());
        self.stage.count(Reason::Cancelled, held as u64);
        outcome
    }
}
