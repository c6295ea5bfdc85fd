use std::pin::Pin;
use std::task::{Context, Poll, ready};

use dataflow_core::{Inlet, SendError};
use futures::Sink;
use tokio_util::sync::ReusableBoxFuture;

type Sent<T> = Result<(), SendError<T>>;

/// An [`Inlet`] as a [`Sink`].
///
/// It **holds** one item until the edge has room. Closing it drops the inlet, which completes the
/// stream unless there are clones. An item that the edge's policy discards is counted there and
/// is no error; one that is handed back is.
///
/// ```
/// # use dataflow_ops::prelude::*;
/// use dataflow_ops::sink::InletSink;
/// use futures::stream::{self, StreamExt};
///
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let (sender, numbers) = inlet("numbers").bounded(capacity!(4), Wait);
/// tokio::spawn(stream::iter(0..100).map(Ok).forward(InletSink::new(sender)));
/// assert_eq!(numbers.count().await?, 100);
/// # Ok(()) }
/// ```
pub struct InletSink<T> {
    state: State<T>,
    /// Has the inlet while it sends. One allocation serves every item.
    send: ReusableBoxFuture<'static, (Inlet<T>, Sent<T>)>,
}

enum State<T> {
    Idle(Inlet<T>),
    Sending,
    Closed,
}

impl<T: Send + 'static> InletSink<T> {
    /// Wraps `inlet`.
    pub fn new(inlet: Inlet<T>) -> Self {
        Self {
            state: State::Idle(inlet),
            send: ReusableBoxFuture::new(std::future::pending()),
        }
    }
}

impl<T: Send + 'static> Sink<T> for InletSink<T> {
    type Error = SendError<T>;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Sent<T>> {
        self.poll_flush(cx)
    }

    fn start_send(mut self: Pin<&mut Self>, item: T) -> Sent<T> {
        match std::mem::replace(&mut self.state, State::Sending) {
            State::Idle(inlet) => {
                self.send.set(async move {
                    let sent = inlet.send(item).await;
                    (inlet, sent)
                });
                Ok(())
            }
            State::Sending => Err(SendError::Full(item)),
            State::Closed => {
                self.state = State::Closed;
                Err(SendError::Closed(item))
            }
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Sent<T>> {
        let State::Sending = self.state else {
            return Poll::Ready(Ok(()));
        };
        let (inlet, sent) = ready!(self.send.poll(cx));
        self.state = State::Idle(inlet);
        Poll::Ready(match sent {
            Err(SendError::Discarded(_)) => Ok(()),
            sent => sent,
        })
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Sent<T>> {
        let sent = ready!(self.as_mut().poll_flush(cx));
        self.state = State::Closed;
        Poll::Ready(sent)
    }
}
