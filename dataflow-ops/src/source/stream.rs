use std::ops::ControlFlow::{Break, Continue};
use std::pin::Pin;
use std::task::{Context, Poll};

use dataflow_core::{
    Accept, Demand, Node, NodeId, Plan, Progress, Publisher, Scope, Signals, Stage,
};
use futures::Stream;

/// The items of a [`Stream`], which is polled only when there is demand, or its size hint says
/// that it has no more.
///
/// It completes when the stream ends or the graph drains. Whatever the stream buffers inside
/// itself is outside the plan and the ledger.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let sevens = from_stream(futures::stream::repeat(7));
/// assert_eq!(sevens.take(3).fold(0, |sum, n| sum + n).await?, 21);
/// # Ok(()) }
/// ```
pub fn from_stream<S: Stream>(stream: S) -> FromStream<S> {
    FromStream {
        stream: Box::pin(stream),
        stage: Stage::new("from_stream"),
        signals: Signals::default(),
    }
}

/// See [`from_stream`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct FromStream<S> {
    stream: Pin<Box<S>>,
    stage: Stage,
    signals: Signals,
}

impl<St: Stream> Publisher for FromStream<St> {
    type Item = St::Item;
    type Receipt = ();

    #[inline]
    fn poll_emit<S: Accept<St::Item, ()>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if let Some(outcome) = self.signals.stop() {
            return Progress::Done(outcome);
        }
        let next = || match self.stage.guard(|| self.stream.as_mut().poll_next(cx)) {
            Poll::Ready(Some(item)) => Continue((item, ())),
            Poll::Ready(None) => Break(Progress::Done(Ok(()))),
            Poll::Pending => Break(Progress::Pending),
        };
        if let Break(progress) = out.emit_each(next) {
            return progress;
        }
        if self.stream.size_hint().1 != Some(0) {
            return Progress::Full;
        }
        // With no more items it needs no demand to end, but like `pending()` it may never.
        match self.stage.guard(|| self.stream.as_mut().poll_next(cx)) {
            Poll::Ready(None) => Progress::Done(Ok(())),
            Poll::Ready(Some(_)) => Progress::Done(Err(self
                .stage
                .error("the stream gave more than its size hint"))),
            Poll::Pending => Progress::Pending,
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        plan.add(Node::of(&self.stage))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start_unlisted(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}
