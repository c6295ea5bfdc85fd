//! Drain, cancel and failure, against whatever else a graph is doing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use futures::StreamExt as _;

use crate::{ONE, TWO, block_on, model, run, thread};

#[test]
fn offer_races_with_cancel() {
    model(4, || {
        let discarded = Arc::new(Mutex::new(Vec::new()));
        let bin = discarded.clone();
        let (prices, edge) = hot("e")
            .on_discard(move |n, _| bin.lock().unwrap().push(n))
            .bounded(TWO, DropNewest);
        let delivered = discarded.clone();
        let mut graph = Graph::new();
        graph.sink(
            "sink",
            edge.for_each(move |n| delivered.lock().unwrap().push(n)),
        );
        let mut running = graph.run().unwrap();
        let producer = thread(move || (prices.offer(7), prices));
        running.cancel();
        assert_eq!(
            block_on(running.wait()).unwrap_err().kind(),
            ErrorKind::Cancelled
        );
        let handed_back = producer.join().unwrap().0 == Offer::Closed(7);
        assert_eq!(
            discarded.lock().unwrap().len() + usize::from(handed_back),
            1
        );
        let edge = &running.snapshot().edges[0];
        assert!(
            edge.balances() && edge.offered == 1 && edge.queued == 0,
            "{edge:?}"
        );
    });
}

#[test]
fn a_publishing_task_races_with_cancel() {
    model(3, || {
        let made = Arc::new(AtomicUsize::new(0));
        let counter = made.clone();
        let source = from_iter(0..).map(move |_: u8| counter.fetch_add(1, Relaxed));
        let (mut running, _output) = run(source.take(2).edge("e").bounded(ONE, Wait));
        running.cancel();
        let _ = block_on(running.wait());
        let edge = &running.snapshot().edges[0];
        assert!(edge.balances() && edge.queued == 0, "{edge:?}");
        assert_eq!(edge.offered as usize, made.load(Relaxed));
    });
}

#[test]
fn close_races_with_drain() {
    model(4, || {
        let (prices, edge) = hot("e").bounded(TWO, DropNewest);
        let (mut running, output) = run(edge);
        let producer = thread(move || {
            [1, 2]
                .into_iter()
                .filter(|&n| prices.offer(n).is_accepted())
                .collect()
        });
        running.drain();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(block_on(output), Ok(producer.join().unwrap()));
    });
}

#[test]
fn drain_reaches_an_idle_source() {
    model(3, || {
        let silent = from_stream(futures::stream::iter([1]).chain(futures::stream::pending()));
        let (mut running, output) = run(silent.edge("e").bounded(ONE, Wait));
        running.drain();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(
            block_on(output).unwrap().len() as u64,
            running.snapshot().edges[0].offered
        );
    });
}

#[test]
fn a_late_drain_does_not_undo_a_cancel() {
    model(4, || {
        // A drain leaves it waiting for its call.
        let stuck = once(()).map_async(ONE, |()| std::future::pending::<()>());
        let (mut running, _output) = run(stuck);
        let monitor = running.monitor();
        thread(move || monitor.drain());
        running.cancel();
        let _ = block_on(running.wait());
    });
}

#[test]
fn the_grace_ends_a_failed_graph_whose_other_sink_is_stuck() {
    model(3, || {
        let mut graph = Graph::new();
        graph.sink(
            "stuck",
            once(()).for_each_async(|()| std::future::pending()),
        );
        graph.sink(
            "failing",
            once(()).try_map(|()| Err("no price")).for_each(|()| ()),
        );
        let error = block_on(graph.run().unwrap().wait()).unwrap_err();
        assert_eq!(error.cause().to_string(), "no price");
    });
}
