use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Tokens, idle, probe_publisher};
use tokio::time::{Instant, sleep};

use crate::{add_probe, ledger, live_tasks, push, stalled};

const EIGHT: Capacity = capacity!(8);

#[tokio::test(start_paused = true)]
async fn drain_delivers_all_that_was_accepted() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let chain = source
        .edge("a")
        .bounded(EIGHT, Wait)
        .bounded_elastic("call", EIGHT, EIGHT, |n| n);
    let (mut running, downstream) = stalled(chain.edge("b").bounded(EIGHT, Wait));
    idle().await;
    running.drain();
    assert_eq!(downstream.pull(u64::MAX).await, Vec::from_iter(0..24));
    assert_eq!(
        (running.wait().await, upstream.settled().len()),
        (Ok(()), 24)
    );
}

#[tokio::test(start_paused = true)]
async fn drain_closes_inlets_and_stops_idle_sources() {
    let (prices, edge) = hot("e").bounded(EIGHT, DropNewest);
    let mut graph = Graph::new();
    let downstream = add_probe(&mut graph, edge);
    graph.sink(
        "silent",
        from_stream(futures::stream::pending::<u8>()).for_each(drop),
    );
    let mut running = graph.run().unwrap();
    prices.offer(1);
    running.monitor().drain();
    idle().await;
    assert_eq!(prices.offer(2), Offer::Closed(2));
    assert_eq!(
        (downstream.pull(5).await, running.wait().await),
        (vec![1], Ok(()))
    );
}

#[tokio::test(start_paused = true)]
async fn dropping_the_handle_leaves_nothing_behind() {
    let tokens = Tokens::default();
    let feed = |_| {
        let tokens = tokens.clone();
        from_iter((0..).map(move |n| tokens.make(n)))
    };
    let mut graph = Graph::new();
    let branches = fan_in((0..5).map(feed))
        .edge("e")
        .bounded(EIGHT, Wait)
        .fan_out(["a", "b"]);
    let [a, _b] = branches.map(|branch| add_probe(&mut graph, branch.coupled(EIGHT)));
    let running = graph.run().unwrap();
    idle().await;
    assert_eq!(tokens.alive(), 5 * 8 + 2 * 8);
    drop(running);
    idle().await;
    assert_eq!((tokens.alive(), live_tasks()), (0, 0));
    assert_eq!(
        a.outcome().unwrap().unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[tokio::test(start_paused = true)]
async fn a_bare_chain_takes_its_tasks_with_it() {
    let silent = from_stream(futures::stream::pending())
        .edge("a")
        .bounded(EIGHT, Wait)
        .boxed();
    let both = fan_in([silent, from_iter(0..).boxed()])
        .edge("b")
        .bounded(EIGHT, Wait);
    assert_eq!(both.take(2).fold(Vec::new(), push).await, Ok(vec![0, 1]));
    idle().await;
    assert_eq!(live_tasks(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_panic_names_the_stage_that_it_came_from() {
    fn blow<T>(here: bool, n: T) -> T {
        assert!(!here, "blown");
        n
    }
    for (place, name) in ["source", "first", "e", "second", "sink"]
        .into_iter()
        .enumerate()
    {
        let chain = from_iter((0..3).map(move |n| blow(place == 0, n)))
            .named("source")
            .map(move |n| blow(place == 1, n))
            .named("first")
            .map(|n| n)
            .edge("e")
            .on_backpressure_latest_by(EIGHT, Wait, move |&n| blow(place == 2, n))
            .filter(move |_| blow(place == 3, true))
            .named("second");
        let mut graph = Graph::new();
        let output = graph.sink("sink", chain.for_each(move |_| blow(place == 4, ())));
        let mut running = graph.run().unwrap();
        let error = running.wait().await.unwrap_err();
        assert_eq!(error.to_string(), format!("`{name}` panicked: blown"));
        assert_eq!(output.await, Err(error));
        assert_eq!(ledger(&running, "e").queued, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn panics_can_be_skipped_and_counted() {
    let (source, upstream) = probe_publisher();
    upstream.push([1, 0, 2, 0, 4]);
    let (running, downstream) = stalled(source.map(|n: u32| 8 / n).skip_panics().named("divide"));
    assert_eq!(downstream.pull(10).await, [8, 4, 2]);
    assert_eq!(
        running.snapshot().stage("divide").unwrap().discarded[Reason::Failed],
        2
    );
    assert_eq!(upstream.settled().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn skipping_covers_only_its_own_stage() {
    let chain = from_iter([1])
        .map(|n: u32| n)
        .skip_panics()
        .map(|_| -> u32 { panic!("later") })
        .named("later");
    assert_eq!(chain.for_each(drop).await.unwrap_err().stage(), "later");
}

#[tokio::test(start_paused = true)]
async fn a_stalled_sink_cannot_turn_a_failure_into_a_hang() {
    let failing = || {
        from_iter(["1", "x"])
            .try_map(str::parse::<u8>)
            .named("parse")
    };
    let chains = [
        failing().edge("e").bounded(EIGHT, Wait).boxed(),
        failing()
            .bounded_elastic("call", EIGHT, EIGHT, |n| n)
            .boxed(),
        from_iter(1..)
            .bounded_elastic("parse", EIGHT, EIGHT, |n: u8| 1 / (n % 2))
            .boxed(),
    ];
    for chain in chains {
        let (mut running, downstream) = stalled(chain);
        let start = Instant::now();
        assert_eq!(running.wait().await.unwrap_err().stage(), "parse");
        assert_eq!(start.elapsed(), Duration::from_secs(5));
        assert_eq!(downstream.outcome().unwrap().unwrap_err().stage(), "parse");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_elsewhere_never_looks_like_completion() {
    let mut graph = Graph::new();
    let other = graph.sink(
        "other",
        from_stream(futures::stream::pending::<u8>()).fold(0, |a, b| a + b),
    );
    graph.sink(
        "broken",
        from_iter(["x"])
            .try_map(str::parse::<u8>)
            .named("parse")
            .for_each(drop),
    );
    let _running = graph.run().unwrap();
    assert_eq!(other.await.unwrap_err().stage(), "parse");
}

#[tokio::test]
async fn a_finished_graph_ignores_a_cancel() {
    let mut graph = Graph::new();
    graph.sink("sink", from_iter(0..3).for_each(drop));
    let mut running = graph.run().unwrap();
    running.wait().await.unwrap();
    running.cancel();
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!(Graph::new().run().unwrap().wait().await, Ok(()));
}

#[test]
fn an_idle_graph_is_never_polled() {
    let parks = Arc::new(AtomicUsize::new(0));
    let counter = parks.clone();
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder
        .enable_time()
        .start_paused(true)
        .on_thread_park(move || _ = counter.fetch_add(1, SeqCst));
    builder.build().unwrap().block_on(async {
        let (_prices, edge) = hot::<u8>("e").bounded(EIGHT, DropNewest);
        let mut graph = Graph::new();
        for branch in edge
            .bounded_elastic("call", EIGHT, EIGHT, |n| n)
            .fan_out(["a", "b"])
        {
            graph.sink("sink", branch.coupled(EIGHT).for_each(drop));
        }
        let _running = graph.run().unwrap();
        idle().await;
        let before = parks.load(SeqCst);
        sleep(Duration::from_secs(3600)).await;
        // The timer wheel itself takes a few steps to cover an hour.
        assert!(parks.load(SeqCst) - before < 8);
    });
}

#[test]
fn building_spawns_nothing_and_needs_no_runtime() {
    let mut graph = Graph::new();
    let chain = from_iter(0..3)
        .edge("e")
        .bounded(EIGHT, Wait)
        .bounded_elastic("call", EIGHT, EIGHT, |n| n);
    graph.sink("sink", chain.for_each(drop));
    assert_eq!(graph.plan().holds(), 16);
}

#[tokio::test(start_paused = true)]
async fn the_ledger_keeps_no_closure_alive() {
    let owned = Arc::new(());
    let [hook, key, merge, call] = [(); 4].map(|()| owned.clone());
    let chain = from_iter(0..3)
        .edge("e")
        .on_discard(move |_, _| _ = &hook)
        .conflate_by(
            EIGHT,
            Wait,
            move |_| Arc::strong_count(&key),
            move |_, _| _ = &merge,
        )
        .bounded_elastic("call", EIGHT, EIGHT, move |_| _ = &call);
    let (mut running, downstream) = stalled(chain);
    downstream.request(10);
    running.wait().await.unwrap();
    idle().await;
    assert_eq!(
        (Arc::strong_count(&owned), ledger(&running, "e").offered),
        (1, 3)
    );
}

#[tokio::test(start_paused = true)]
async fn discards_can_feed_another_sink_of_the_same_graph() {
    let (bin, binned) = hot("bin").bounded(capacity!(100), Fail);
    let edge = from_iter(0..100)
        .edge("e")
        .on_discard(move |n, _| _ = bin.offer(n));
    let mut graph = Graph::new();
    let kept = graph.sink("main", edge.bounded(EIGHT, DropNewest).count());
    let lost = graph.sink("audit", binned.count());
    graph.run().unwrap().wait().await.unwrap();
    assert_eq!(kept.await.unwrap() + lost.await.unwrap(), 100);
}

#[tokio::test(start_paused = true)]
async fn hooks_that_panic_on_a_cancel_name_their_edge_and_abort_nothing() {
    let edge = |name| {
        from_iter(0..)
            .edge(name)
            .on_discard(|_: u32, _| panic!("hook"))
            .bounded(EIGHT, Wait)
    };
    let (mut running, downstream) = stalled(edge("a").zip(edge("b")));
    idle().await;
    downstream.cancel();
    let error = running.wait().await.unwrap_err();
    assert_eq!((error.stage(), error.kind()), ("a", ErrorKind::Panicked));
}

#[tokio::test(start_paused = true)]
async fn the_grace_runs_although_nobody_waits_for_the_graph() {
    let (subscriber, _downstream) = dataflow_ops::testkit::probe_subscriber();
    let failing = from_iter(["1", "x"])
        .try_map(str::parse::<u8>)
        .edge("e")
        .bounded(EIGHT, Wait);
    let mut graph = Graph::new().with_grace(Duration::from_secs(60));
    let output = graph.sink("stalled", failing.subscribe(subscriber));
    let (_running, start) = (graph.run().unwrap(), Instant::now());
    assert_eq!(
        (output.await.unwrap_err().stage(), start.elapsed().as_secs()),
        ("try_map", 60)
    );
}

#[tokio::test(start_paused = true)]
async fn a_failure_elsewhere_still_delivers_what_is_held_before_a_fan_in() {
    let held = from_iter(0..).edge("held").bounded(capacity!(64), Wait);
    let (_silent, quiet) = hot::<u32>("quiet").bounded(EIGHT, DropNewest);
    let (broken, failing) = hot::<u32>("broken").bounded(EIGHT, DropNewest);
    let mut graph = Graph::new();
    let downstream = add_probe(
        &mut graph,
        fan_in([held, quiet]).edge("all").bounded(EIGHT, Wait),
    );
    graph.sink("other", failing.for_each(drop));
    let _running = graph.run().unwrap();
    idle().await;
    broken.fail("line down");
    idle().await;
    assert_eq!(downstream.pull(1000).await.len(), 72);
    assert_eq!(downstream.outcome().unwrap().unwrap_err().stage(), "broken");
}
