//! Loom models of the shipped code, one for each race. `scripts/loom` runs them, and
//! `scripts/teeth` shows that they can fail.
//!
//! A lost wake-up shows as a deadlock. Tasks and blocking workers become loom threads.
#![cfg(dataflow_loom)]

mod acknowledgement;
mod bridge;
mod fan_in;
mod fan_out;
mod hub;
mod ledger;
mod limits;
mod policies;
mod rings;
mod stopping;
mod subscription;
mod supervision;
mod waiting;
mod wakers;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use dataflow_ops::prelude::*;
use dataflow_ops::sync::{Mutex, block_on};
use dataflow_ops::{Output, Running};
use loom::thread::JoinHandle;

const ONE: Capacity = capacity!(1);
const TWO: Capacity = capacity!(2);

fn model(preemptions: usize, race: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 10_000;
    builder.check(race);
}

fn thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let thread = loom::thread::Builder::new().stack_size(1 << 14);
    thread.spawn(work).unwrap()
}

fn push<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

fn collect<P: Publisher>(publisher: P) -> Result<Vec<P::Item>, Error> {
    block_on(publisher.fold(Vec::new(), push))
}

fn run<P>(publisher: P) -> (Running, Output<Vec<P::Item>>)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    let output = graph.sink("sink", publisher.fold(Vec::new(), push));
    (graph.run().unwrap(), output)
}

/// Something outside the graph that one future waits for. Unlike a channel's, its steps are
/// visible to loom.
#[derive(Clone, Default)]
struct Gate(Arc<Mutex<(bool, Option<Waker>)>>);

impl Gate {
    fn open(&self) {
        let (_, waiter) = std::mem::replace(&mut *self.0.lock(), (true, None));
        waiter.into_iter().for_each(Waker::wake);
    }

    fn opened(&self) -> impl Future<Output = ()> + use<> {
        let gate = self.clone();
        poll_fn(move |cx| match &mut *gate.0.lock() {
            (true, _) => Poll::Ready(()),
            (false, waiter) => {
                *waiter = Some(cx.waker().clone());
                Poll::Pending
            }
        })
    }
}
