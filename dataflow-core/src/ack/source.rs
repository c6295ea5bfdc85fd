//! The publisher of a broker's records.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;
use std::time::Duration;

use super::claim::Ack;
use super::driver::{self, Work};
use super::exchange::{Exchange, Records};
use super::feeder::Feeder;
use super::line::SourceLine;
use crate::sync::{Sleep, sleep};
use crate::{
    Accept, BoxError, Capacity, Demand, Name, Node, NodeId, Outcome, Plan, Progress, Publisher,
    Scope, Signals, Stage,
};

/// A stream that fails or is cancelled drops its records before the source hears why. So long is
/// left for that news, so that a dropped record is not taken for the cause.
const TIME_TO_HEAR_WHY: Duration = Duration::from_secs(1);

/// A source whose records are acknowledged to their broker once the pipeline is done with them.
/// `dataflow-io` builds its Kafka and Redis sources on it, and so can you for another broker.
///
/// `driver` runs as a task of the graph, which finishes only when that has returned. It reads what
/// its [`Feeder`] wants, and commits what has been settled. At most `max_unsettled` records are
/// between the two, and a pipeline whose batches could wait for more than that is refused.
///
/// - **Emits** the driver's records in order, each with an [`Ack`] beside it.
/// - **Backpressures** by wanting no more than downstream does.
/// - **Completes** when the driver says so, which it must after a drain.
/// - **Fails** with the driver, or if a record is dropped unsettled while the stream goes on.
/// - **Cancels** by stopping the driver, which still commits what has been settled. A cancelled
///   graph drops it at once.
///
/// ```
/// # use std::sync::{Arc, Mutex};
/// # use std::time::Duration;
/// # use dataflow_ops::prelude::*;
/// # #[tokio::main] async fn main() -> Result<(), Error> {
/// let committed = Arc::new(Mutex::new(Vec::new()));
/// let broker = committed.clone();
/// let source = dataflow_ops::acknowledged("log", capacity!(4), |feeder| async move {
///     let read = async {
///         let mut log = ["a", "b", "c", "d", "e"].into_iter().zip(0..5);
///         while log.len() > 0 && let Some(wanted) = feeder.demand().await {
///             feeder.deliver(log.by_ref().take(wanted));
///         }
///         feeder.end(Ok(()));
///     };
///     let commit = async {
///         while let Some(offsets) = feeder.settled(Duration::from_millis(10)).await {
///             broker.lock().unwrap().extend_from_slice(&offsets);
///         }
///     };
///     tokio::join!(read, commit);
///     Ok(())
/// });
/// source.map(str::to_uppercase).chunks(capacity!(2)).count().await?;
/// assert_eq!(*committed.lock().unwrap(), [0, 1, 2, 3, 4]);
/// # Ok(()) }
/// ```
pub fn acknowledged<T, K, F>(
    name: impl Into<Name>,
    max_unsettled: Capacity,
    driver: impl FnOnce(Feeder<T, K>) -> F + Send + 'static,
) -> Acknowledged<T>
where
    T: Send + 'static,
    K: Send + 'static,
    F: Future<Output = Result<(), BoxError>> + Send + 'static,
{
    let exchange = Arc::new(Exchange::new(max_unsettled));
    let shared = exchange.clone();
    let launch = move |line, stage| -> Work {
        Box::pin(async move { driver(Feeder::new(shared, line, stage)).await })
    };
    Acknowledged {
        exchange,
        hand: Records::new(),
        launch: Some(Box::new(launch)),
        max_unsettled,
        client_buffer: 0,
        stop: None,
        patience: None,
        signals: Signals::default(),
        stage: Stage::new(name),
    }
}

type Launch = Box<dyn FnOnce(Arc<SourceLine>, Stage) -> Work + Send>;

/// See [`acknowledged`].
#[must_use = "a publisher does nothing until a sink runs it"]
pub struct Acknowledged<T> {
    exchange: Arc<Exchange<T>>,
    hand: Records<T>,
    launch: Option<Launch>,
    max_unsettled: Capacity,
    client_buffer: u64,
    /// How the graph has told it to end.
    stop: Option<Outcome>,
    patience: Option<Pin<Box<Sleep>>>,
    signals: Signals,
    stage: Stage,
}

impl<T> Acknowledged<T> {
    /// Tells the plan that the broker's client buffers up to `bytes` besides.
    pub fn with_client_buffer(mut self, bytes: u64) -> Self {
        self.client_buffer = bytes;
        self
    }

    /// Fails, since a record was dropped and the stream has gone on.
    #[cold]
    fn poll_abandoned(&mut self, cx: &mut Context<'_>) -> Progress {
        let timer = || Box::pin(sleep(TIME_TO_HEAR_WHY));
        let patience = self.patience.get_or_insert_with(timer);
        if patience.as_mut().poll(cx).is_pending() {
            return Progress::Pending;
        }
        Progress::Done(Err(self.stage.error(
            "a record was dropped unsettled while the stream went on, so it cannot be committed \
             and will be delivered again: if a stage is restarted, restart this source with it",
        )))
    }
}

impl<T: Send + 'static> Publisher for Acknowledged<T> {
    type Item = T;
    type Receipt = Ack;

    fn poll_emit<S: Accept<T, Ack>>(
        &mut self,
        cx: &mut Context<'_>,
        out: &mut Demand<S>,
    ) -> Progress {
        if self.stop.is_none()
            && let Some(outcome) = self.signals.stop()
        {
            self.stop = Some(outcome);
            self.exchange.stop();
        }
        let budget = out.budget();
        let news = loop {
            while let Some(permit) = out.permit()
                && let Some((record, slot)) = self.hand.pop_front()
            {
                permit.emit(record, Ack::new(self.exchange.clone(), slot));
            }
            let news = self.exchange.fetch(&mut self.hand, out.room(), cx.waker());
            if self.hand.is_empty() || out.permit().is_none() {
                break news;
            }
        };
        match news.end {
            Some(Err(error)) if self.hand.is_empty() => return Progress::Done(Err(error)),
            Some(Err(error)) => self.signals.fail(&error),
            _ if news.has_abandoned && self.stop.is_none() => return self.poll_abandoned(cx),
            Some(Ok(())) if self.hand.is_empty() => {
                return Progress::Done(self.stop.take().unwrap_or(Ok(())));
            }
            _ => {}
        }
        let progress = out.paused();
        // Downstream has more room once it has passed these on, and the next read should know.
        if progress == Progress::Pending && out.budget() < budget {
            cx.waker().wake_by_ref();
        }
        progress
    }

    fn describe(&self, plan: &mut Plan) -> NodeId {
        let mut node = Node::of(&self.stage).holding::<T>(self.max_unsettled.get());
        node.max_unsettled = Some(self.max_unsettled.get());
        node.bytes = node.bytes.saturating_add(self.client_buffer);
        plan.add(node)
    }

    fn start(&mut self, scope: &mut Scope) {
        self.stage.start_unlisted(scope);
        self.signals = scope.signals();
        let line = scope.source_line(self.stage.name(), self.max_unsettled);
        let launch = self.launch.take().expect("a publisher is started once");
        let work = launch(line, self.stage.clone());
        driver::spawn(work, self.exchange.clone(), self.stage.clone(), scope);
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl<T> Drop for Acknowledged<T> {
    fn drop(&mut self) {
        self.exchange.close(self.hand.len());
    }
}
