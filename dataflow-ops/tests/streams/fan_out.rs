use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};

use crate::{add_probe, ledger, push};

const EIGHT: Capacity = capacity!(8);

#[tokio::test(start_paused = true)]
async fn of_a_large_burst_coupled_loses_nothing_and_decoupled_counts_its_loss() {
    let [archive, screen] = from_iter(0..1000).fan_out(["archive", "screen"]);
    let mut graph = Graph::new();
    let archived = graph.sink("all", archive.coupled(EIGHT).fold(Vec::new(), push));
    let screen = add_probe(&mut graph, screen.decoupled().bounded(EIGHT, DropOldest));
    let running = graph.run().unwrap();

    assert_eq!(archived.await.unwrap(), Vec::from_iter(0..1000));
    assert_eq!(screen.pull(1000).await, Vec::from_iter(992..1000));
    assert_eq!(ledger(&running, "screen").discarded[Reason::Overflow], 992);
    assert_eq!(ledger(&running, "archive").discarded.total(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_decoupled_branch_that_stalls_for_ever_costs_its_sibling_no_time() {
    let [fast, stuck] = from_iter(0..100_000).fan_out(["fast", "stuck"]);
    let mut graph = Graph::new();
    let count = graph.sink(
        "count",
        fast.coupled(capacity!(1024)).fold(0, |count, _| count + 1),
    );
    add_probe(
        &mut graph,
        stuck.decoupled().bounded(capacity!(1), DropNewest),
    );
    let _running = graph.run().unwrap();
    let start = tokio::time::Instant::now();
    assert_eq!(count.await, Ok(100_000));
    assert!(start.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn the_slowest_coupled_branch_sets_the_pace() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let mut graph = Graph::new();
    let [fast, slow] = source
        .fan_out(["fast", "slow"])
        .map(|b| add_probe(&mut graph, b.coupled(EIGHT)));
    let _running = graph.run().unwrap();
    assert_eq!(fast.pull(1000).await.len(), 8);
    slow.pull(5).await;
    assert_eq!((fast.take().len(), upstream.emitted()), (5, 13));

    slow.cancel();
    idle().await;
    assert_eq!((fast.take().len(), upstream.is_cancelled()), (987, false));
    fast.cancel();
    idle().await;
    assert!(upstream.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn a_branch_that_is_bound_late_misses_nothing() {
    let [early, late, unused] = from_iter(0..100).fan_out(["early", "late", "unused"]);
    drop(unused);
    let early = tokio::spawn(early.coupled(EIGHT).fold(Vec::new(), push).into_future());
    idle().await;
    let late = late.coupled(EIGHT).fold(Vec::new(), push).await;
    assert_eq!(late, Ok(Vec::from_iter(0..100)));
    assert_eq!(early.await.unwrap(), late);
}

#[tokio::test(start_paused = true)]
async fn every_branch_gets_the_error_after_its_items() {
    let source = from_iter(["1", "2", "x"])
        .try_map(str::parse::<u8>)
        .named("parse");
    let mut graph = Graph::new();
    let branches = source
        .fan_out(["a", "b"])
        .map(|b| add_probe(&mut graph, b.coupled(EIGHT)));
    let _running = graph.run().unwrap();
    for branch in branches {
        assert_eq!(branch.pull(10).await, [1, 2]);
        assert_eq!(branch.outcome().unwrap().unwrap_err().stage(), "parse");
    }
}

#[tokio::test(start_paused = true)]
async fn a_split_goes_on_when_one_side_has_gone() {
    let route = |n: u32| {
        if n.is_multiple_of(2) {
            Either::Left(n)
        } else {
            Either::Right(n)
        }
    };
    let (even, odd) = fan_in([from_iter(0..1000)]).split(["even", "odd"], route);
    let mut graph = Graph::new();
    let count = graph.sink(
        "count",
        even.bounded(EIGHT, Wait).fold(0, |count, _| count + 1),
    );
    graph.sink("few", odd.bounded(EIGHT, Wait).take(3).for_each(drop));
    let mut running = graph.run().unwrap();
    running.wait().await.unwrap();
    assert_eq!(count.await, Ok(500));
    assert_eq!(ledger(&running, "odd").discarded[Reason::Cancelled], 497);
}

#[tokio::test(start_paused = true)]
async fn items_for_a_side_that_is_gone_are_counted_and_stay_within_the_plan() {
    for has_bound in [true, false] {
        let tokens = dataflow_ops::testkit::Tokens::default();
        let maker = tokens.clone();
        let source = from_iter((0..5000).map(move |n| maker.make(n)));
        let (gone, other) = source.split(["gone", "other"], Either::<_, ()>::Left);
        let mut graph = Graph::new();
        if has_bound {
            graph.sink(
                "none",
                gone.bounded(capacity!(1), Wait).take(0).for_each(drop),
            );
        } else {
            drop(gone);
        }
        graph.sink("all", other.bounded(capacity!(1000), Wait).for_each(drop));
        let mut running = graph.run().unwrap();
        running.wait().await.unwrap();
        let snapshot = running.snapshot();
        let edge = snapshot.edge("gone").map(|edge| edge.discarded);
        let discarded = edge.or_else(|| Some(snapshot.stage("gone, other")?.discarded));
        assert_eq!(
            (discarded.unwrap()[Reason::Cancelled], tokens.peak()),
            (5000, 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_clone_counts_each_item_once() {
    struct Brittle(u8);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            assert!(self.0 < 5);
            Self(self.0)
        }
    }
    let mut graph = Graph::new().with_pace(dataflow_ops::Pace::Count(EIGHT));
    for branch in from_iter((0..8).map(Brittle)).fan_out(["a", "b"]) {
        graph.sink("sink", branch.coupled(EIGHT).for_each(drop));
    }
    let mut running = graph.run().unwrap();
    assert_eq!(running.wait().await.unwrap_err().stage(), "a, b");
    assert_eq!(
        ledger(&running, "a").offered + ledger(&running, "b").offered,
        8
    );
}
