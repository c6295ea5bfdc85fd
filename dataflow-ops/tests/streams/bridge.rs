use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Tokens, idle, probe_publisher};
use futures::{StreamExt as _, TryStreamExt as _};
use tokio::sync::Notify;

use crate::{Bin, ledger, push, stalled};

const ONE: Capacity = capacity!(1);
const FOUR: Capacity = capacity!(4);

/// Holds a blocking call until the test lets it go.
#[derive(Clone)]
struct Gate(Arc<(Notify, Barrier)>);

impl Gate {
    fn new() -> Self {
        Self(Arc::new((Notify::new(), Barrier::new(2))))
    }

    fn pass(&self) {
        self.0.0.notify_one();
        self.0.1.wait();
    }

    async fn reached(&self) {
        self.0.0.notified().await;
    }

    fn open(&self) {
        self.0.1.wait();
    }
}

#[tokio::test]
async fn it_uses_all_of_its_threads_and_no_more() {
    let (all_four, running, most) = (
        Barrier::new(4),
        AtomicUsize::new(0),
        Arc::new(AtomicUsize::new(0)),
    );
    let seen = most.clone();
    let call = move |n| {
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        all_four.wait();
        running.fetch_sub(1, SeqCst);
        n
    };
    let results = from_iter(0..200).bounded_elastic("call", FOUR, capacity!(64), call);
    assert_eq!(
        results.fold(Vec::new(), push).await,
        Ok(Vec::from_iter(0..200))
    );
    assert_eq!(most.load(SeqCst), 4);
}

#[tokio::test(start_paused = true)]
async fn its_window_is_the_credit_and_idle_workers_leave() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let (running, downstream) = stalled(source.bounded_elastic("call", FOUR, capacity!(10), |n| n));
    // Paused time moves on only once every blocking thread has been given back.
    idle().await;
    assert_eq!(
        (upstream.emitted(), ledger(&running, "call").queued),
        (10, 10)
    );
    assert_eq!(downstream.pull(3).await, [0, 1, 2]);
    assert_eq!(
        (upstream.emitted(), ledger(&running, "call").high_water),
        (13, 10)
    );
}

#[tokio::test(start_paused = true)]
async fn behind_conflation_it_takes_only_what_its_threads_can_start() {
    let (prices, latest) = hot("latest").on_backpressure_latest_by(capacity!(100), Fail, |&n| n);
    (0..50).for_each(|n| _ = prices.offer(n));
    let (running, _downstream) = stalled(latest.map(|n| n).bounded_elastic(
        "call",
        FOUR,
        capacity!(64),
        |n| n,
    ));
    idle().await;
    assert_eq!(ledger(&running, "latest").delivered, 4);
}

#[test]
fn two_bridges_in_a_row_share_one_thread() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(1)
        .build();
    let chain = from_iter(0..500_u64)
        .bounded_elastic("first", FOUR, FOUR, |n| n + 1)
        .bounded_elastic("second", FOUR, ONE, |n| n * 2);
    let sum = runtime
        .unwrap()
        .block_on(async { chain.fold(0, |sum, n| sum + n).await });
    assert_eq!(sum, Ok(500 * 501));
}

#[tokio::test]
async fn a_stuck_call_holds_up_no_other() {
    let gate = Gate::new();
    let stuck = gate.clone();
    let call = move |n| {
        if n == 0 {
            stuck.pass();
        }
        n
    };
    let calls = from_iter(0..100).bounded_elastic("call", capacity!(2), capacity!(16), call);
    let mut results = calls.unordered().into_stream();
    let others: Vec<_> = results.by_ref().take(99).try_collect().await.unwrap();
    assert_eq!(others, Vec::from_iter(1..100));
    gate.open();
    assert_eq!(results.try_collect::<Vec<_>>().await, Ok(vec![0]));
}

#[tokio::test(start_paused = true)]
async fn a_panic_is_an_error_that_follows_the_earlier_results() {
    let call = |n| if n == 3 { panic!("row {n} is bad") } else { n };
    let (mut running, downstream) =
        stalled(from_iter(0..100).bounded_elastic("write", FOUR, capacity!(8), call));
    assert_eq!(downstream.pull(100).await, [0, 1, 2]);
    let error = running.wait().await.unwrap_err();
    assert_eq!(error.to_string(), "`write` panicked: row 3 is bad");
    assert_eq!(ledger(&running, "write").discarded[Reason::Failed], 1);
}

#[tokio::test(start_paused = true)]
async fn panics_can_be_skipped_and_counted() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..9);
    upstream.complete();
    let call = |n| if n % 3 > 0 { panic!("bad") } else { n };
    let (mut running, downstream) = stalled(
        source
            .bounded_elastic("write", FOUR, capacity!(2), call)
            .skip_panics(),
    );
    assert_eq!(downstream.pull(100).await, [0, 3, 6]);
    assert_eq!(running.wait().await, Ok(()));
    assert_eq!(
        (
            ledger(&running, "write").discarded[Reason::Failed],
            upstream.settled().len()
        ),
        (6, 9)
    );
}

#[tokio::test]
async fn cancel_with_a_full_edge_and_a_busy_worker_drops_and_counts_each_item_once() {
    let (tokens, gate, bin) = (Tokens::default(), Gate::new(), Bin::new());
    let (orders, edge) = inlet("e").on_discard(bin.hook()).bounded(FOUR, Wait);
    let busy = gate.clone();
    let calls = edge.bounded_elastic("call", ONE, capacity!(3), move |_token| busy.pass());
    let (mut running, _downstream) = stalled(calls.on_discard(bin.hook()));
    for n in 0..7 {
        orders.send(tokens.make(n)).await.unwrap();
    }
    gate.reached().await;

    running.cancel();
    assert_eq!(
        running.wait().await.unwrap_err().kind(),
        ErrorKind::Cancelled
    );
    let mut binned: Vec<_> = bin
        .take()
        .iter()
        .map(|(token, why)| (token.value(), *why))
        .collect();
    binned.sort_unstable();
    assert_eq!(
        binned,
        Vec::from_iter((1..7).map(|n| (n, Reason::Cancelled)))
    );
    assert_eq!(tokens.alive(), 1);

    gate.open();
    tokio::time::pause();
    idle().await;
    assert_eq!(tokens.alive(), 0);
    let cancelled = |name| ledger(&running, name).discarded[Reason::Cancelled];
    assert_eq!((cancelled("e"), cancelled("call")), (4, 3));
}

#[tokio::test(start_paused = true)]
async fn it_goes_on_after_a_whole_window_of_skipped_panics() {
    let call = |n: u8| assert!(n >= 3);
    let bridge = from_iter(0..5).bounded_elastic("call", ONE, ONE, call);
    let (_running, downstream) = stalled(bridge.skip_panics());
    assert_eq!(downstream.pull(9).await.len(), 2);
}

#[tokio::test]
async fn slow_calls_get_no_thread_beyond_the_bound() {
    let running = AtomicUsize::new(0);
    let call = move |_| {
        let at_once = running.fetch_add(1, SeqCst) + 1;
        std::thread::sleep(std::time::Duration::from_millis(10));
        running.fetch_sub(1, SeqCst);
        at_once
    };
    let calls = from_iter(0..8).bounded_elastic("call", ONE, FOUR, call);
    assert_eq!(calls.fold(0, usize::max).await, Ok(1));
}
