use std::fmt;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use dataflow_ops::{Accept, Consumer, Error, Outcome, Reason, Receipt, Scope, Signals, Stage};
use futures::FutureExt;
use slab::Slab;
use tokio::time::{Sleep, sleep};

use super::Sink;
use super::producer::{Connecting, Producer, Report};
use crate::kafka::client::panicked;
use crate::kafka::{KafkaError, Message};

/// See [`into_kafka`](super::KafkaExt::into_kafka).
pub struct Sending<R> {
    sink: Sink,
    connecting: Option<Connecting>,
    producer: Option<Producer>,
    /// The receipts of the messages that have no report yet, by ticket.
    in_flight: Slab<R>,
    reports: Vec<Report>,
    confirmed: u64,
    /// The first failure, which ends the stream once the other messages have their reports.
    failure: Option<Error>,
    /// Runs while the stream is ending and no report comes.
    patience: Option<Pin<Box<Sleep>>>,
    signals: Signals,
    stage: Stage,
}

impl<R: Receipt> Sending<R> {
    pub(super) fn new(sink: Sink) -> Self {
        Self {
            sink,
            connecting: None,
            producer: None,
            in_flight: Slab::new(),
            reports: Vec::new(),
            confirmed: 0,
            failure: None,
            patience: None,
            signals: Signals::default(),
            stage: Stage::new("into_kafka"),
        }
    }

    /// Ready when it has nothing to wait for, or has given up.
    fn poll_idle(&mut self, cx: &mut Context<'_>, is_failing: bool) -> Poll<Outcome> {
        if let Some(connecting) = &mut self.connecting {
            let connected = ready!(connecting.poll_unpin(cx));
            self.connecting = None;
            match connected.unwrap_or_else(|_| Err(panicked())) {
                Ok(producer) => self.producer = Some(producer),
                Err(error) => self.fail(error),
            }
        }
        self.read_reports(cx);
        if !self.in_flight.is_empty() {
            if !(is_failing || self.failure.is_some() || self.signals.stop().is_some()) {
                return Poll::Pending;
            }
            let timeout = self.sink.kafka.timeout;
            let patience = (self.patience).get_or_insert_with(|| Box::pin(sleep(timeout)));
            ready!(patience.as_mut().poll(cx));
            let what = "the last messages";
            self.fail(KafkaError::Unconfirmed { what, timeout });
        }
        Poll::Ready(self.failure.clone().map_or(Ok(()), Err))
    }

    fn read_reports(&mut self, cx: &Context<'_>) {
        let Some(producer) = &self.producer else {
            return;
        };
        let mut reports = std::mem::take(&mut self.reports);
        producer.take_reports(&mut reports, cx.waker());
        for (ticket, result) in reports.drain(..) {
            self.patience = None;
            let receipt = self.in_flight.remove(ticket);
            match result {
                Ok(()) => {
                    self.confirmed += 1;
                    receipt.settle();
                }
                Err(error) => self.fail_item(error),
            }
        }
        self.reports = reports;
    }

    #[cold]
    fn fail_item(&mut self, error: KafkaError) {
        self.stage.count(Reason::Failed, 1);
        self.fail(error);
    }

    /// Tells the graph at once, or the source would take the dropped receipt for the cause.
    fn fail(&mut self, error: KafkaError) {
        let error = self.failure.get_or_insert_with(|| self.stage.error(error));
        self.signals.fail(error);
    }
}

impl<T: Into<Message>, R: Receipt> Accept<T, R> for Sending<R> {
    #[inline]
    fn room(&self) -> usize {
        match (&self.producer, &self.failure) {
            (Some(_), None) => self.sink.max_in_flight.get() - self.in_flight.len(),
            _ => 0,
        }
    }

    fn accept(&mut self, item: T, receipt: R) {
        let producer = self.producer.as_ref().expect("there is room");
        match producer.send(&item.into(), self.in_flight.vacant_key()) {
            Ok(()) => drop(self.in_flight.insert(receipt)),
            Err(error) => self.fail_item(error),
        }
    }
}

impl<T: Into<Message>, R: Receipt> Consumer<T, R> for Sending<R> {
    type Output = u64;

    fn holds(&self) -> usize {
        self.sink.max_in_flight.get()
    }

    fn start(&mut self, stage: &Stage, scope: &mut Scope) {
        (self.stage, self.signals) = (stage.clone(), scope.signals());
        match Producer::connect(self.sink.clone()) {
            Ok(connecting) => self.connecting = Some(connecting),
            Err(error) => self.fail(error),
        }
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        match self.poll_idle(cx, false) {
            Poll::Ready(failed @ Err(_)) => ControlFlow::Break(failed),
            _ => ControlFlow::Continue(()),
        }
    }

    fn poll_close(&mut self, cx: &mut Context<'_>, outcome: &Outcome) -> Poll<Outcome> {
        if outcome.is_err() || self.signals.stop().is_some() {
            self.connecting = None;
        }
        self.poll_idle(cx, outcome.is_err())
    }

    fn finish(self, outcome: Outcome) -> Result<u64, Error> {
        let unconfirmed = self.in_flight.len() as u64;
        self.stage.count(Reason::Cancelled, unconfirmed);
        self.failure.map_or(outcome, Err).map(|()| self.confirmed)
    }
}

impl<R> fmt::Debug for Sending<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sending")
            .field("sink", &self.sink)
            .field("in_flight", &self.in_flight.len())
            .finish_non_exhaustive()
    }
}
