use std::iter::repeat;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::{Claiming, Nests, Receipt};

use crate::{all, assert_can_be_cancelled, discarded, ms, run, wait};

#[tokio::test(start_paused = true)]
async fn concat_map_takes_nothing_without_demand() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..);
    let (_running, downstream) = run(source.concat_map(|n| from_iter([n, n])));
    idle().await;
    assert_eq!(upstream.emitted(), 0);
    assert_eq!(downstream.pull(1).await, [0]);
    assert_eq!(downstream.pull(1).await, [0]);
    assert_eq!(upstream.emitted(), 1);
}

#[tokio::test(start_paused = true)]
async fn merged_streams_take_turns_at_scarce_demand() {
    let endless = from_iter('a'..).flat_map_merge(capacity!(3), |name| from_iter(repeat(name)));
    let (_running, downstream) = run(endless);
    let mut served = String::new();
    for _ in 0..6 {
        served.extend(downstream.pull(1).await);
    }
    assert_eq!(served, "abcabc");
}

#[tokio::test(start_paused = true)]
async fn an_inner_stream_goes_on_at_zero_demand() {
    let (inner, inner_upstream) = probe_publisher();
    let calls =
        from_iter([inner]).flat_map_merge(capacity!(2), |s| s.map_async(capacity!(2), wait));
    let (_running, downstream) = run(calls);
    inner_upstream.push([1]);
    downstream.request(1);
    wait(5).await;
    inner_upstream.push([2, 3, 4]);
    wait(5).await;
    assert_eq!((downstream.take(), inner_upstream.emitted()), (vec![1], 3));
}

#[tokio::test(start_paused = true)]
async fn the_outer_receipt_waits_for_all_that_came_of_it() {
    let ((outer, outer_upstream), (inner, inner_upstream)) = (probe_publisher(), probe_publisher());
    let flat = outer.concat_map(|inner| inner);
    let (_running, downstream) = run(flat.edge("out").bounded(capacity!(8), Wait));
    outer_upstream.push([inner]);
    inner_upstream.push([1, 2]);
    inner_upstream.complete();

    assert_eq!(downstream.pull(1).await, [1]);
    assert_eq!(inner_upstream.settled(), [0]);
    assert_eq!(outer_upstream.outstanding(), [0]);
    assert_eq!(downstream.pull(1).await, [2]);
    assert_eq!(outer_upstream.settled(), [0]);
}

#[tokio::test(start_paused = true)]
async fn an_inner_error_ends_the_stream_and_settles_nothing() {
    let (source, upstream) = probe_publisher();
    upstream.push([500, 1]);
    let (mut running, downstream) = run(source.flat_map_merge(capacity!(2), |millis| {
        let waited = from_iter([millis]).map_async(capacity!(1), wait);
        waited
            .try_map(|_| Err::<(), _>("no such page"))
            .named("page")
    }));
    downstream.request(1);
    assert_eq!(running.wait().await.unwrap_err().stage(), "page");
    assert_eq!(upstream.abandoned(), [0, 1]);
    let expected = [(Reason::Failed, 1), (Reason::Cancelled, 1)];
    assert_eq!(discarded(&running, "flat_map_merge"), expected);
}

#[tokio::test(start_paused = true)]
async fn a_drain_lets_an_inner_stream_finish() {
    let (mut running, downstream) = run(from_iter(0..).concat_map(|n| from_iter([n; 3])));
    assert_eq!(downstream.pull(1).await, [0]);
    running.drain();
    assert_eq!(downstream.pull(99).await, [0, 0]);
    running.wait().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn inner_streams_may_have_tasks_of_their_own() {
    let pages = from_iter(0..10).flat_map_merge(capacity!(3), |page| {
        let rows = from_iter(page * 100..(page + 1) * 100);
        rows.edge("rows").bounded(capacity!(4), Wait)
    });
    let mut rows = all(pages).await;
    rows.sort_unstable();
    assert_eq!(rows, Vec::from_iter(0..1000));
}

#[tokio::test(start_paused = true)]
async fn switch_map_replaces_its_stream_without_demand_and_counts_it() {
    let (source, upstream) = probe_publisher();
    let (running, downstream) = run(source.switch_map(|n| from_iter(repeat(n))));
    upstream.push([1]);
    assert_eq!(downstream.pull(1).await, [1]);
    upstream.push([2, 3]);
    idle().await;
    assert_eq!(upstream.settled(), [0, 1]);
    assert_eq!(discarded(&running, "switch_map"), [(Reason::Superseded, 2)]);
    assert_eq!(downstream.pull(2).await, [3, 3]);

    upstream.fail("the feed broke");
    idle().await;
    assert!(matches!(downstream.outcome(), Some(Err(_))));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_filters_out_a_long_run_is_not_forgotten() {
    let rare = |_| from_iter(0..1000).filter(|&n| n == 999);
    let (_running, downstream) = run(from_iter(0..3).flat_map_merge(capacity!(2), rare));
    assert_eq!(downstream.pull(9).await, [999; 3]);
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test]
async fn endless_streams_that_emit_nothing_leave_the_thread_free() {
    let silent = |_| from_iter(0_u64..).filter(|_| false);
    assert_can_be_cancelled(from_iter(0_u64..).concat_map(|_| from_iter([0; 0]))).await;
    assert_can_be_cancelled(from_iter(0_u64..).flat_map_merge(capacity!(4), silent)).await;
    assert_can_be_cancelled(from_iter(0_u64..).switch_map(silent)).await;
}

#[tokio::test(start_paused = true)]
async fn a_timeout_in_a_silent_inner_stream_starts_again_when_demand_returns() {
    let (silent, upstream) = probe_publisher();
    let (_running, downstream) =
        run(once(silent).flat_map_merge(capacity!(2), |silent| silent.timeout(ms(10))));
    upstream.push([1]);
    assert_eq!(downstream.pull(1).await, [1]);
    wait(50).await;
    assert_eq!(
        (downstream.pull(1).await, downstream.outcome()),
        (vec![], None)
    );
    wait(50).await;
    assert_eq!(
        downstream.outcome().unwrap().unwrap_err().stage(),
        "timeout"
    );
}

#[test]
fn a_receipt_type_of_ones_own_nests_once_it_is_marked() {
    #[derive(Debug, Default, PartialEq)]
    struct Offsets(Vec<u64>);

    impl Receipt for Offsets {
        fn split(&mut self) -> Self {
            Self(self.0.clone())
        }

        fn join(&mut self, other: Self) {
            self.0.extend(other.0);
        }

        fn settle(self) {}
    }

    impl Claiming for Offsets {}

    let (inner, mut outer) = (|| Offsets(vec![1]), Offsets(vec![2]));
    assert_eq!(inner().within(&mut outer), Offsets(vec![1, 2]));
    assert_eq!(inner().within(&mut ()), inner());
    assert_eq!(().within(&mut outer), outer);
}
