//! A broker's source, its driver, and the receipts that come back from other threads.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Acknowledged, acknowledged};

use crate::{Gate, ONE, TWO, block_on, collect, model, run, thread};

/// What a driver has told its broker.
#[derive(Clone, Default)]
struct Broker {
    committed: Arc<Mutex<Vec<u8>>>,
    hung_up: Gate,
}

/// What a driver does once it has read its last record.
#[derive(PartialEq)]
enum Then {
    End,
    AwaitMore,
}

impl Broker {
    fn source(&self, records: u8, max_unsettled: Capacity, then: Then) -> Acknowledged<u8> {
        let broker = self.clone();
        acknowledged("log", max_unsettled, move |feeder| async move {
            let read = async {
                let mut log = (0..records).map(|offset| (offset, offset));
                while log.len() > 0
                    && let Some(wanted) = feeder.demand().await
                {
                    feeder.deliver(log.by_ref().take(wanted));
                }
                if then == Then::AwaitMore {
                    feeder.stopped().await;
                }
                feeder.end(Ok(()));
            };
            let commit = async {
                while let Some(offsets) = feeder.settled(Duration::ZERO).await {
                    broker.committed.lock().unwrap().extend_from_slice(&offsets);
                }
            };
            futures::future::join(read, commit).await;
            broker.hung_up.open();
            Ok(())
        })
    }

    /// Waits for the driver to return.
    fn commits(&self) -> Vec<u8> {
        block_on(self.hung_up.opened());
        self.committed.lock().unwrap().clone()
    }
}

#[test]
fn a_commit_lets_the_driver_read_on() {
    model(4, || {
        let broker = Broker::default();
        assert_eq!(collect(broker.source(2, ONE, Then::End)), Ok(vec![0, 1]));
        assert_eq!(broker.commits(), [0, 1]);
    });
}

#[test]
fn a_record_that_settles_after_the_end_is_committed() {
    model(3, || {
        let broker = Broker::default();
        let edge = broker.source(2, TWO, Then::End).edge("e");
        assert_eq!(collect(edge.bounded(TWO, Wait)), Ok(vec![0, 1]));
        assert_eq!(broker.commits(), [0, 1]);
    });
}

#[test]
fn a_record_is_committed_only_after_both_branches() {
    model(2, || {
        let broker = Broker::default();
        let branches = broker.source(1, ONE, Then::End).fan_out(["a", "b"]);
        let [a, b] = branches.map(|branch| {
            let committed = broker.committed.clone();
            let edge = branch.coupled(ONE);
            edge.for_each(move |_| assert!(committed.lock().unwrap().is_empty()))
        });
        let a = thread(move || block_on(a));
        assert_eq!((block_on(b), a.join().unwrap()), (Ok(()), Ok(())));
        assert_eq!(broker.commits(), [0]);
    });
}

#[test]
fn a_share_that_is_dropped_keeps_its_record_from_the_broker() {
    model(2, || {
        let broker = Broker::default();
        let branches = broker.source(1, ONE, Then::End).fan_out(["a", "b"]);
        let [a, b] = branches.map(|branch| branch.coupled(ONE));
        thread(move || drop(a));
        let _ = collect(b);
        assert!(broker.commits().is_empty());
    });
}

#[test]
fn a_drain_commits_all_that_was_read() {
    model(3, || {
        let broker = Broker::default();
        let (mut running, output) = run(broker.source(2, TWO, Then::AwaitMore));
        running.drain();
        assert_eq!(block_on(running.wait()), Ok(()));
        let (delivered, committed) = (block_on(output), broker.commits());
        let source = &running.snapshot().sources[0];
        assert_eq!(source.read, committed.len() as u64);
        assert_eq!(delivered, Ok(committed));
    });
}

#[test]
fn a_cancel_races_with_a_delivery() {
    model(4, || {
        let broker = Broker::default();
        let first = broker.source(2, TWO, Then::AwaitMore).take(1);
        assert_eq!(collect(first), Ok(vec![0]));
        assert_eq!(broker.commits(), [0]);
    });
}
