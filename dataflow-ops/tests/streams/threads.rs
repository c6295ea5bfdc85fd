//! Real threads, racing.

use std::sync::Barrier;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::Tokens;

use crate::{Bin, add_probe, ledger, push};

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_lossless_path_keeps_every_item_of_every_input_in_order() {
    const ITEMS: u32 = 5000;
    for bound in [1, 7, 1024].map(|bound| Capacity::try_from(bound).unwrap()) {
        let feeds = (0..8).map(|feed| from_iter((0..ITEMS).map(move |n| (feed, n))));
        let merged = fan_in(feeds).edge("in").bounded(bound, Wait);
        let mut graph = Graph::new();
        let counts = merged
            .bounded_elastic("call", capacity!(3), bound, |tick| tick)
            .fan_out(["a", "b"])
            .map(|branch| {
                let in_order = |mut next: [u32; 8], (feed, n): (usize, u32)| {
                    assert_eq!(next[feed], n);
                    next[feed] += 1;
                    next
                };
                graph.sink("count", branch.coupled(bound).fold([0; 8], in_order))
            });
        let mut running = graph.run().unwrap();
        while running
            .snapshot()
            .edges
            .iter()
            .any(|edge| edge.delivered < 8 * u64::from(ITEMS))
        {
            for name in ["in", "call", "a", "b"] {
                let edge = ledger(&running, name);
                assert!(edge.high_water <= edge.capacity, "{edge:?}");
            }
            tokio::task::yield_now().await;
        }
        running.wait().await.unwrap();
        for count in counts {
            assert_eq!(count.await, Ok([ITEMS; 8]));
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_offer_that_races_with_cancel_is_handed_back_or_counted() {
    for _ in 0..100 {
        let (tokens, bin, start) = (Tokens::default(), Bin::new(), Barrier::new(2));
        let (prices, edge) = hot("e")
            .on_discard(bin.hook())
            .bounded(capacity!(16), DropOldest);
        let mut graph = Graph::new();
        add_probe(&mut graph, edge);
        let mut running = graph.run().unwrap();
        let accepted = std::thread::scope(|threads| {
            let offers = threads.spawn(|| {
                start.wait();
                (0..)
                    .take_while(|&n| prices.offer(tokens.make(n)).is_accepted())
                    .count()
            });
            start.wait();
            running.cancel();
            offers.join().unwrap()
        });
        assert!(running.wait().await.is_err());
        assert_eq!(bin.take().len(), accepted);
        assert_eq!(tokens.alive(), 0);
        let edge = ledger(&running, "e");
        assert_eq!((edge.offered, edge.queued), (accepted as u64 + 1, 0));
    }
}

#[tokio::test(flavor = "current_thread")]
async fn stages_can_have_threads_of_their_own() {
    let here = || std::thread::current().name().map(str::to_owned).unwrap();
    let producer = from_iter(0..3).map(move |_| here());
    let edge = producer
        .edge("decode")
        .on_own_thread()
        .bounded(capacity!(1), Wait);
    let mut graph = Graph::new();
    let names = edge
        .map(move |producer| (producer, here()))
        .fold(Vec::new(), push);
    let names = graph.sink_on_own_thread("book", names);
    graph.run().unwrap().wait().await.unwrap();
    assert_eq!(
        names.await.unwrap(),
        vec![("decode".to_owned(), "book".to_owned()); 3]
    );
}

#[tokio::test(flavor = "current_thread")]
async fn a_cancel_reaches_a_thread_of_its_own() {
    let edge = from_iter(0_u64..)
        .edge("e")
        .on_own_thread()
        .on_backpressure_latest();
    let mut graph = Graph::new();
    graph.sink_on_own_thread("sink", edge.for_each(drop));
    let mut running = graph.run().unwrap();
    running.cancel();
    assert!(running.wait().await.is_err());
    assert_eq!(ledger(&running, "e").queued, 0);
}
