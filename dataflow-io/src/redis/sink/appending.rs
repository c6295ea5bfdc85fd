//! The consumer in front of a writer, which keeps the receipts.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use dataflow_ops::{Accept, Consumer, Error, Outcome, Reason, Receipt, Scope, Signals, Stage};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::Sink;
use super::writer::{Write, Writer};
use crate::redis::error::{RedisError, Result};
use crate::redis::link::Ending;
use crate::redis::server::Streams;

const TRIM_EVERY: Duration = Duration::from_secs(1);

/// Makes an entry of an item and picks its stream, or says why it cannot.
type Address<T> = fn(T, &[Arc<str>]) -> Result<Write, String>;

/// See [`into_redis`](super::RedisExt::into_redis).
pub struct Appending<T, R> {
    settings: Sink,
    streams: Streams,
    address: Address<T>,
    /// What has come since the writer began its job.
    arrivals: VecDeque<Write>,
    /// One for each entry that is unwritten, wherever it is.
    receipts: VecDeque<R>,
    written: u64,
    /// The writer is here, or else in its job.
    idle: Option<Box<Writer>>,
    job: Option<BoxFuture<'static, (Box<Writer>, Result<usize>)>>,
    trim_timer: Option<Interval>,
    /// Why an item could not be written, which ends the stream behind those before it.
    bad_item: Option<Error>,
    ending: Ending,
    signals: Signals,
    stage: Stage,
}

enum Job {
    Connect,
    Trim,
    Write,
}

impl<T, R: Receipt> Appending<T, R> {
    pub(super) fn new(settings: Sink, address: Address<T>) -> Self {
        Self {
            streams: settings.streams.clone().unwrap_or_default(),
            settings,
            address,
            arrivals: VecDeque::new(),
            receipts: VecDeque::new(),
            written: 0,
            idle: None,
            job: None,
            trim_timer: None,
            bad_item: None,
            ending: Ending::default(),
            signals: Signals::default(),
            stage: Stage::new("into_redis"),
        }
    }

    fn begin(&mut self, mut writer: Box<Writer>, job: Job) {
        writer.queue.append(&mut self.arrivals);
        self.job = Some(Box::pin(async move {
            let written = match job {
                Job::Connect => writer.connect().await.map(|()| 0),
                Job::Trim => writer.trim().await.map(|()| 0),
                Job::Write => writer.write().await,
            };
            (writer, written)
        }));
    }

    fn is_trim_due(&mut self, cx: &mut Context<'_>) -> bool {
        let timer = || {
            let mut timer = interval(TRIM_EVERY);
            timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
            timer
        };
        let timer = self
            .settings
            .trims
            .then(|| self.trim_timer.get_or_insert_with(timer));
        timer.is_some_and(|timer| timer.poll_tick(cx).is_ready())
    }

    /// Ready once all has been written, or it has failed.
    fn poll_written(&mut self, cx: &mut Context<'_>) -> Poll<Outcome> {
        loop {
            if let Some(job) = &mut self.job {
                let (writer, written) = ready!(job.poll_unpin(cx));
                (self.job, self.idle) = (None, Some(writer));
                let written = written.map_err(|failure| self.stage.error(failure))?;
                // A trim that takes long is not followed by another.
                if let (0, Some(timer)) = (written, &mut self.trim_timer) {
                    timer.reset();
                }
                self.receipts.drain(..written).for_each(Receipt::settle);
                self.written += written as u64;
            }
            let job = match self.receipts.is_empty() {
                _ if self.is_trim_due(cx) => Job::Trim,
                false => Job::Write,
                true => return Poll::Ready(self.bad_item.clone().map_or(Ok(()), Err)),
            };
            let writer = self.idle.take().expect("it has been started");
            self.begin(writer, job);
        }
    }
}

impl<T, R: Receipt> Accept<T, R> for Appending<T, R> {
    #[inline]
    fn room(&self) -> usize {
        match self.bad_item {
            None => self.settings.max_unwritten.get() - self.receipts.len(),
            Some(_) => 0,
        }
    }

    #[inline]
    fn accept(&mut self, item: T, receipt: R) {
        match (self.address)(item, &self.streams) {
            Ok(write) => {
                self.arrivals.push_back(write);
                self.receipts.push_back(receipt);
            }
            Err(fault) => {
                self.stage.count(Reason::Failed, 1);
                self.bad_item = Some(self.stage.error(RedisError::Invalid(fault)));
            }
        }
    }
}

impl<T, R: Receipt> Consumer<T, R> for Appending<T, R> {
    type Output = u64;

    fn holds(&self) -> usize {
        self.settings.max_unwritten.get()
    }

    fn start(&mut self, stage: &Stage, scope: &mut Scope) {
        (self.stage, self.signals) = (stage.clone(), scope.signals());
        let has_receipts = size_of::<R>() > 0;
        let writer = Writer::new(self.settings.clone(), has_receipts, self.ending.clone());
        self.begin(Box::new(writer), Job::Connect);
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        if self.signals.stop().is_some() {
            self.ending.begin();
        }
        match self.poll_written(cx) {
            Poll::Ready(failed @ Err(_)) => ControlFlow::Break(failed),
            _ => ControlFlow::Continue(()),
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, _: &Outcome) -> Poll<Outcome> {
        self.ending.begin();
        self.poll_written(cx)
    }

    fn finish(self, outcome: Outcome) -> Result<u64, Error> {
        self.stage
            .count(Reason::Cancelled, self.receipts.len() as u64);
        outcome.map(|()| self.written)
    }
}
