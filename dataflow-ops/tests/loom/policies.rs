//! Edges that never wait, or not for long: each item is delivered or discarded, and never both.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use dataflow_ops::policy::Suits;
use dataflow_ops::prelude::*;
use dataflow_ops::{ErrorKind, kind};

use crate::{ONE, TWO, block_on, collect, model, run, thread};

#[test]
fn no_wake_up_is_lost_between_an_offer_and_a_sleeping_consumer() {
    model(5, || {
        let (prices, edge) = hot("e").bounded(TWO, DropNewest);
        let producer = thread(move || (prices.offer(1), prices));
        assert_eq!(collect(edge.take(1)), Ok(vec![1]));
        assert_eq!(producer.join().unwrap().0, Offer::Queued);
    });
}

#[test]
fn supersede_races_with_take() {
    model(5, || {
        let (prices, edge) =
            hot("e").on_backpressure_latest_by(TWO, Fail, |tick: &(u8, u8)| tick.0);
        let producer = thread(move || [(1, 1), (2, 1), (1, 2)].map(|tick| prices.offer(tick)));
        let delivered = collect(edge).unwrap();
        let expected = match producer.join().unwrap()[2] {
            Offer::Displaced(Reason::Superseded) => vec![(1, 2), (2, 1)],
            _ => vec![(1, 1), (2, 1), (1, 2)],
        };
        assert_eq!(delivered, expected);
    });
}

#[test]
fn eviction_races_with_take_and_with_a_snapshot() {
    model(4, || {
        let (prices, edge) = hot("e").bounded(TWO, DropOldest);
        let (mut running, output) = run(edge);
        let producer = thread(move || {
            (1..=3)
                .filter(|&n| prices.offer(n) != Offer::Queued)
                .count()
        });
        assert!(running.snapshot().edges[0].balances());
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(
            block_on(output),
            Ok(Vec::from_iter(1 + producer.join().unwrap()..=3))
        );
    });
}

/// Two threads offer to an edge of one place, and the consumer gets just what was accepted.
fn offers_race_with_take(policy: impl Suits<kind::Hot>) {
    let depth = Depth::new();
    let (prices, edge) = hot("e").report_depth(&depth).bounded(ONE, policy);
    let producers = [(0, prices.clone()), (1, prices)].map(|(n, prices)| {
        let depth = depth.clone();
        thread(move || {
            let offer = prices.offer(n);
            assert!(depth.level().unwrap().queued <= 1);
            offer.is_accepted().then_some(n)
        })
    });
    let mut delivered = collect(edge).unwrap();
    delivered.sort_unstable();
    let accepted = producers.map(|producer| producer.join().unwrap());
    assert_eq!(delivered, Vec::from_iter(accepted.into_iter().flatten()));
}

#[test]
fn dropping_the_newest_races_with_take() {
    model(4, || offers_race_with_take(DropNewest));
}

#[test]
fn rejection_races_with_take() {
    model(4, || offers_race_with_take(Reject));
}

#[test]
fn an_overflow_that_fails_races_with_take() {
    model(5, || {
        let (prices, edge) = hot("e").bounded(ONE, Fail);
        // The inlet outlives the stream, so only the overflow can close the edge.
        let producer = thread(move || ([0, 1].map(|n| prices.offer(n)), prices));
        let mut delivered = Vec::new();
        let outcome = block_on(edge.take(2).for_each(|n| delivered.push(n)));
        let expected = match producer.join().unwrap().0 {
            [_, Offer::Queued] => (vec![0, 1], Ok(())),
            _ => (vec![0], Err(ErrorKind::Overflow)),
        };
        assert_eq!((delivered, outcome.map_err(|error| error.kind())), expected);
    });
}

/// Every item of a task reaches either the consumer or the hook.
fn bursts_race_with_take(policy: impl Suits<kind::Tasks>, reason: Reason) {
    let discarded = Arc::new(Mutex::new(Vec::new()));
    let bin = discarded.clone();
    let edge = from_iter(0..3).edge("e").on_discard(move |n, why| {
        assert_eq!(why, reason);
        bin.lock().unwrap().push(n);
    });
    let mut all = collect(edge.bounded(ONE, policy)).unwrap();
    assert!(all.is_sorted() && !all.is_empty(), "{all:?}");
    all.append(&mut discarded.lock().unwrap());
    all.sort_unstable();
    assert_eq!(all, [0, 1, 2]);
}

#[test]
fn a_burst_that_evicts_races_with_take() {
    model(5, || bursts_race_with_take(DropOldest, Reason::Overflow));
}

#[test]
fn shedding_races_with_room() {
    model(4, || {
        bursts_race_with_take(WaitThenShed(Duration::from_secs(1)), Reason::Shed);
    });
}

#[test]
fn merging_races_with_take() {
    model(4, || {
        let (sizes, edge) = hot("e").conflate(|sum, size| *sum += size);
        for (size, sizes) in [(1, sizes.clone()), (2, sizes)] {
            thread(move || sizes.offer(size));
        }
        assert_eq!(collect(edge).unwrap().iter().sum::<u8>(), 3);
    });
}
