use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use dataflow_ops::Boxed;
use dataflow_ops::prelude::*;
use dataflow_ops::resilience::Jitter;
use dataflow_ops::testkit::{idle, probe_publisher};
use tokio::time::{Instant, sleep};

use crate::{Bin, push, stalled};

const SECOND: Duration = Duration::from_secs(1);

fn attempts(attempts: usize) -> Retry {
    Retry::new(attempts.try_into().unwrap(), SECOND, 60 * SECOND).with_jitter(Jitter::None)
}

fn one_then_fail() -> impl Publisher<Item = u8, Receipt = ()> + Send {
    from_iter(["1", "x"])
        .try_map(str::parse::<u8>)
        .named("parse")
}

#[tokio::test(start_paused = true)]
async fn a_source_restarts_with_backoff_up_to_its_limit() {
    let (start, survived) = (Instant::now(), Bin::new());
    let note = survived.hook();
    let source = restart(attempts(4), one_then_fail)
        .on_restart(move |error| note(error.stage().to_owned(), Reason::Failed));
    let (mut running, downstream) = stalled(source.map(move |_| start.elapsed().as_secs()));
    downstream.request(100);
    assert_eq!(running.wait().await.unwrap_err().stage(), "parse");
    assert_eq!(
        (downstream.take(), survived.take().len()),
        (vec![0, 1, 3, 7], 3)
    );
}

#[tokio::test(start_paused = true)]
async fn an_error_behind_an_edge_or_a_bridge_does_not_fail_the_graph() {
    let mut run = 0;
    let factory = move || {
        run += 1;
        let call = move |n: u8| if run == 1 { panic!("first run") } else { n };
        let source = from_iter([if run == 2 { "x" } else { "7" }]).try_map(str::parse);
        source
            .edge("e")
            .bounded(capacity!(4), Wait)
            .bounded_elastic("call", capacity!(1), capacity!(1), call)
    };
    let (mut running, downstream) = stalled(restart(attempts(3), factory));
    downstream.request(100);
    assert_eq!((running.wait().await, downstream.take()), (Ok(()), vec![7]));
}

#[tokio::test(start_paused = true)]
async fn a_run_that_was_healthy_for_long_is_forgiven() {
    let flaky = || {
        let fail_later = futures::stream::once(sleep(100 * SECOND));
        from_stream(fail_later).try_map(|()| Err::<(), _>("line down"))
    };
    let (mut running, downstream) =
        stalled(restart(attempts(2), flaky).forgiving_after(60 * SECOND));
    downstream.request(1);
    sleep(10_000 * SECOND).await;
    running.drain();
    assert_eq!(running.wait().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_drain_does_not_wait_for_the_backoff() {
    let (mut running, downstream) = stalled(restart(attempts(9), one_then_fail));
    assert_eq!(downstream.pull(100).await, [1]);
    let start = Instant::now();
    running.drain();
    assert_eq!(
        (running.wait().await, start.elapsed()),
        (Ok(()), Duration::ZERO)
    );
}

#[tokio::test(start_paused = true)]
async fn a_fused_run_restarts_with_fresh_state_and_the_next_item() {
    let (source, upstream) = probe_publisher();
    upstream.push([1, 2, 0, 4, 5]);
    let running_sum = |input: dataflow_ops::supervise::Lent<_>| {
        let mut sum = 0;
        input.map(move |n: u32| {
            assert!(n > 0);
            sum += n;
            sum
        })
    };
    let edge = source.edge("e").bounded(capacity!(8), Wait);
    let (mut running, downstream) = stalled(edge.restarting(attempts(2), running_sum));
    idle().await;
    running.drain();
    downstream.request(100);
    assert_eq!(
        (running.wait().await, downstream.take()),
        (Ok(()), vec![1, 3, 4, 9])
    );
    assert_eq!(
        (upstream.settled(), upstream.abandoned()),
        (vec![0, 1, 3, 4], vec![2])
    );
    assert_eq!(
        running.snapshot().stage("map").unwrap().discarded[Reason::Failed],
        1
    );
}

#[tokio::test(start_paused = true)]
async fn only_the_supervised_stages_are_restarted() {
    let start = Instant::now();
    let before = from_iter([0])
        .map(|n: u8| 1 / n)
        .named("before")
        .restarting(attempts(9), |input| input);
    assert_eq!(
        before.fold(Vec::new(), push).await.unwrap_err().stage(),
        "before"
    );
    let after = restart(attempts(9), || from_iter([0]))
        .map(|n: u8| 1 / n)
        .named("after");
    assert_eq!(
        after.fold(Vec::new(), push).await.unwrap_err().stage(),
        "after"
    );
    assert!(start.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn a_panic_on_the_last_item_does_not_poll_an_ended_input() {
    let (source, upstream) = probe_publisher();
    upstream.push([1, 0]);
    upstream.complete();
    let shares = source.restarting(attempts(3), |input| input.map(|n: u32| 8 / n));
    assert_eq!(shares.fold(Vec::new(), push).await, Ok(vec![8]));
}

#[tokio::test(start_paused = true)]
async fn a_bridge_knows_of_conflation_on_the_other_side_of_a_restart() {
    fn call<P: Publisher<Item = u32, Receipt = ()> + Send + 'static>(input: P) -> Boxed<u32> {
        input
            .bounded_elastic("call", capacity!(1), capacity!(1000), |n| n)
            .boxed()
    }
    let made = Arc::new(AtomicUsize::new(0));
    let latest = || {
        let made = made.clone();
        move || {
            let made = made.clone();
            let keyed =
                from_iter(0..500)
                    .edge("e")
                    .on_backpressure_latest_by(capacity!(500), Wait, |&n| n);
            keyed.inspect(move |_| _ = made.fetch_add(1, SeqCst))
        }
    };
    let _after = stalled(call(restart(attempts(3), latest())));
    let _within = stalled(latest()().restarting(attempts(3), call));
    idle().await;
    assert_eq!(made.load(SeqCst), 2);
}

#[tokio::test(start_paused = true)]
async fn the_ledger_adds_up_the_edges_of_every_run() {
    let depth = Depth::new();
    let reporter = depth.clone();
    let factory = move || {
        let source = from_iter(0..=100).try_map(|n| if n < 100 { Ok(n) } else { Err("line down") });
        source
            .edge("e")
            .report_depth(&reporter)
            .bounded(capacity!(1), DropOldest)
    };
    let retry = Retry::new(capacity!(20), SECOND, SECOND);
    let (mut running, downstream) = stalled(restart(retry, factory));
    downstream.request(u64::MAX);
    assert_eq!(running.wait().await.unwrap_err().stage(), "try_map");
    let edge = crate::ledger(&running, "e");
    assert_eq!((edge.offered, edge.capacity), (2000, 1));
    assert_eq!(
        edge.discarded[Reason::Overflow],
        2000 - downstream.take().len() as u64
    );
    assert_eq!(depth.level().unwrap().offered, 100);
}
