use std::task::{Context, Poll};

use dataflow_core::{
    Accept, Capacity, Demand, Node, NodeId, Plan, Progress, Publisher, Reason, Scope, Signals,
    Stage,
};
use tokio::sync::mpsc::Receiver;

/// The items of a tokio channel, each received only when there is demand for it.
///
/// - **Completes** when every sender has gone. A drain closes the channel, and what is in it is
///   still delivered.
/// - **Holds** what the channel does.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::source::from_receiver;
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let (sender, receiver) = tokio::sync::mpsc::channel(8);
/// tokio::spawn(async move { sender.send("hello").await });
/// assert_eq!(from_receiver(receiver).last().await?, Some("hello"));
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// If the channel's capacity is above [`Capacity::MAX`], and so is no bound.
#[doc(alias = "ReceiverStream")]
pub fn from_receiver<T>(receiver: Receiver<T>) -> FromReceiver<T> {
    Capacity::try_from(receiver.max_capacity()).expect("the channel has a real bound");
    FromReceiver {
        receiver,
        stage: Stage::new("from_receiver"),
        signals: Signals::default(),
    }
}

/// See [`from_receiver`].
#[derive(Debug)]
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct FromReceiver<T> {
    receiver: Receiver<T>,
    stage: Stage,
    signals: Signals,
}

impl<T> FromReceiver<T> {
    /// A closed channel can still get an item from a sender that has reserved a place.
    fn is_exhausted(&self) -> bool {
        self.receiver.is_closed() && self.receiver.capacity() == self.receiver.max_capacity()
    }
}

impl<T> Publisher for FromReceiver<T> {
    type Item = T;
    type Receipt = ();

    fn poll_emit<S: Accept<T, ()>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        let stop = self.signals.stop();
        if stop.is_some() {
            self.receiver.close();
        }
        loop {
            match out
                .permit()
                .map(|permit| (permit, self.receiver.poll_recv(cx)))
            {
                Some((permit, Poll::Ready(Some(item)))) => permit.emit(item, ()),
                Some((_, Poll::Pending)) => return Progress::Pending,
                None if !self.is_exhausted() => return Progress::Full,
                _ => return Progress::Done(stop.unwrap_or(Ok(()))),
            }
        }
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        plan.add(Node::of(&self.stage).holding::<T>(self.receiver.max_capacity()))
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start(scope);
        self.signals = scope.signals();
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<T> Drop for FromReceiver<T> {
    fn drop(&mut self) {
        self.receiver.close();
        self.stage
            .count(Reason::Cancelled, self.receiver.len() as u64);
    }
}
