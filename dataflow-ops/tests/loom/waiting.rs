//! Edges whose producers wait for room.

use std::time::Duration;

use dataflow_ops::SendError;
use dataflow_ops::prelude::*;
use futures::FutureExt;

use crate::{ONE, TWO, block_on, collect, model, thread};

const A_WHILE: Duration = Duration::from_secs(1);

#[test]
fn no_wake_up_is_lost_between_two_tasks() {
    model(5, || {
        assert_eq!(
            collect(from_iter(0..3).edge("e").bounded(ONE, Wait)),
            Ok(vec![0, 1, 2])
        );
    });
}

#[test]
fn a_sender_that_gives_up_passes_its_wake_up_on() {
    model(4, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let patient = orders.clone();
        let mut quitter = Box::pin(async move { orders.send(1).await });
        assert!((&mut quitter).now_or_never().is_none());
        let quitter = thread(move || drop(quitter));
        let patient = thread(move || block_on(patient.send(2)));
        assert_eq!(collect(edge), Ok(vec![0, 2]));
        assert_eq!(patient.join().unwrap(), Ok(()));
        quitter.join().unwrap();
    });
}

#[test]
fn a_waiting_send_races_with_cancel() {
    model(5, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let sender = thread(move || block_on(orders.send(1)));
        drop(edge);
        assert_eq!(sender.join().unwrap(), Err(SendError::Closed(1)));
    });
}

#[test]
fn no_wake_up_is_lost_at_the_bound_in_bytes() {
    model(4, || {
        let edge = from_iter([2, 2, 1]).edge("e").weighed(3, |&bytes| bytes);
        assert_eq!(collect(edge.bounded(TWO, Wait)), Ok(vec![2, 2, 1]));
    });
}

#[test]
fn two_waiting_senders_are_both_served() {
    model(3, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let senders = [(1, orders.clone()), (2, orders)]
            .map(|(n, orders)| thread(move || block_on(orders.send(n))));
        let mut all = collect(edge).unwrap();
        all[1..].sort_unstable();
        assert_eq!(all, [0, 1, 2]);
        assert_eq!(senders.map(|sender| sender.join().unwrap()), [Ok(()); 2]);
    });
}

#[test]
fn a_timeout_races_with_room() {
    model(5, || {
        let (orders, edge) = inlet("e").bounded(ONE, Wait);
        assert_eq!(orders.offer(0), Offer::Queued);
        let sender = thread(move || block_on(orders.send_timeout(1, A_WHILE)));
        let mut all = collect(edge).unwrap();
        if let Err(SendError::Full(handed_back)) = sender.join().unwrap() {
            all.push(handed_back);
        }
        assert_eq!(all, [0, 1]);
    });
}
