//! A graph whose demand and settlements are made by hand.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::task::{Context, Waker};

use dataflow_io::kafka::{KafkaError, Record, Source};
use dataflow_ops::{
    Accept, Ack, Consumer, Error, Graph, Outcome, Receipt, Running, SourceSnapshot, Terminal,
};
use parking_lot::Mutex;
use test_servers::eventually;

pub struct Hand {
    pub running: Running,
    palm: Palm,
}

#[derive(Clone, Default)]
struct Palm(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    room: usize,
    received: Vec<(Record, Ack)>,
    waker: Option<Waker>,
}

impl Hand {
    /// Runs `source`, with no demand yet.
    pub fn on(source: Source) -> Self {
        let (mut graph, palm) = (Graph::new(), Palm::default());
        let sink = Terminal::new("hand", source.records(), palm.clone());
        drop(graph.sink("hand", sink));
        let running = graph.run().unwrap();
        Self { running, palm }
    }

    pub fn request(&self, records: usize) {
        let mut state = self.palm.0.lock();
        state.room += records;
        state.waker.iter().for_each(Waker::wake_by_ref);
    }

    /// The records that have come since the last call.
    pub fn received(&self) -> Vec<(Record, Ack)> {
        std::mem::take(&mut self.palm.0.lock().received)
    }

    /// Asks for `records`, and waits for them.
    #[track_caller]
    pub fn take(&self, records: usize) -> Vec<(Record, Ack)> {
        self.request(records);
        eventually("the records come", || {
            let received = self.palm.0.lock().received.len();
            (received >= records).then(|| self.received())
        })
    }

    pub fn snapshot(&self) -> SourceSnapshot {
        self.running.snapshot().sources.remove(0)
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&SourceSnapshot) -> bool) -> SourceSnapshot {
        eventually(what, || Some(self.snapshot()).filter(&holds))
    }

    /// Waits until it holds so many partitions, and gives their numbers.
    #[track_caller]
    pub fn await_partitions(&self, count: usize) -> Vec<i32> {
        eventually("the partitions are assigned", || {
            let partitions = self.snapshot().partitions.into_iter().zip(0..);
            let own = partitions.filter(|(partition, _)| partition.is_assigned);
            Some(own.map(|(_, number)| number).collect()).filter(|own: &Vec<_>| own.len() == count)
        })
    }

    pub async fn drain(&mut self) -> Outcome {
        self.running.drain();
        self.running.wait().await
    }
}

/// Settles `records`, and gives their offsets.
pub fn settle(records: impl IntoIterator<Item = (Record, Ack)>) -> Vec<i64> {
    let settle = |(record, ack): (Record, Ack)| {
        ack.settle();
        record.offset()
    };
    records.into_iter().map(settle).collect()
}

#[track_caller]
pub fn cause<T: std::fmt::Debug>(result: Result<T, Error>) -> KafkaError {
    let error = result.unwrap_err();
    let cause = error.downcast_ref::<KafkaError>();
    cause.unwrap_or_else(|| panic!("{error}")).clone()
}

impl Accept<Record, Ack> for Palm {
    fn room(&self) -> usize {
        self.0.lock().room
    }

    fn accept(&mut self, record: Record, ack: Ack) {
        let mut state = self.0.lock();
        state.room -= 1;
        state.received.push((record, ack));
    }
}

impl Consumer<Record, Ack> for Palm {
    type Output = ();

    fn holds(&self) -> usize {
        0
    }

    fn refresh(&mut self, cx: &mut Context<'_>) -> ControlFlow<Outcome> {
        self.0.lock().waker = Some(cx.waker().clone());
        ControlFlow::Continue(())
    }

    fn finish(self, outcome: Outcome) -> Outcome {
        outcome
    }
}
