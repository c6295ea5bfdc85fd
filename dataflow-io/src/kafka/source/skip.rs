use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::OffsetRange;
use crate::kafka::KafkaError;

/// A request to skip, which is where its answer goes.
pub(super) type Request = oneshot::Sender<Result<Vec<OffsetRange>, KafkaError>>;

/// Makes a [`Source`](super::Source) give up its backlog.
#[derive(Clone, Debug)]
pub struct Skipper(mpsc::Sender<Request>);

impl Skipper {
    /// Moves each partition that the source holds to its present end, and gives the ranges passed
    /// over, which the snapshot counts as `skipped`. Other members keep their backlogs.
    ///
    /// Records that are in the pipeline go on, and the new offsets are committed behind them. If
    /// the source is not in its group yet, it skips on joining, before it reads anything.
    ///
    /// # Errors
    ///
    /// If the source has ended, or the brokers do not say where the ends are. Nothing is skipped.
    ///
    /// # Cancel safety
    ///
    /// A request that is dropped before the source has taken it up is withdrawn.
    pub async fn skip_to_end(&self) -> Result<Vec<OffsetRange>, KafkaError> {
        let (request, answer) = oneshot::channel();
        self.0.send(request).await.or(Err(KafkaError::Ended))?;
        answer.await.unwrap_or(Err(KafkaError::Ended))
    }
}

/// The requests for a source and its clones, so that a skipper outlasts a restart.
#[derive(Clone)]
pub(super) struct Skips {
    skipper: Skipper,
    requests: Arc<Mutex<mpsc::Receiver<Request>>>,
}

impl Skips {
    pub(super) fn new() -> Self {
        let (sender, requests) = mpsc::channel(1);
        Self {
            skipper: Skipper(sender),
            requests: Arc::new(Mutex::new(requests)),
        }
    }

    pub(super) fn skipper(&self) -> Skipper {
        self.skipper.clone()
    }

    pub(super) fn next(&self) -> Option<Request> {
        let request = self.requests.lock().try_recv().ok();
        request.filter(|request| !request.is_closed())
    }
}
