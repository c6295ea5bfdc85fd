use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};

use crate::{SECOND, discarded, pass_millis, probe};

#[tokio::test(start_paused = true)]
async fn a_chunk_that_is_due_without_demand_is_held_until_there_is_some() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.chunks_timeout(capacity!(3), SECOND));
    upstream.push([1]);
    pass_millis(5000).await;
    upstream.push([2]);
    idle().await;
    assert_eq!(
        (upstream.outstanding(), downstream.outcome()),
        (vec![0, 1], None)
    );
    assert_eq!(downstream.pull(1).await, [[1, 2]]);
    assert_eq!(upstream.settled(), [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn each_chunk_is_timed_from_its_own_first_item() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.chunks_timeout(capacity!(3), SECOND));
    downstream.request(9);
    for items in [vec![1], vec![2, 3, 4], vec![5]] {
        pass_millis(600).await;
        upstream.push(items);
    }
    pass_millis(390).await;
    assert_eq!(downstream.take(), [[1, 2, 3]]);
    pass_millis(20).await;
    assert_eq!(downstream.take(), [[4, 5]]);
}

#[tokio::test(start_paused = true)]
async fn behind_a_conflating_edge_no_chunk_is_filled_ahead_of_demand() {
    let (prices, latest) = hot("prices").on_backpressure_latest();
    let (_running, downstream) = probe(latest.chunks_timeout(capacity!(1), SECOND));
    for price in 1..=3 {
        prices.offer(price);
        idle().await;
    }
    assert_eq!(downstream.pull(1).await, [[3]]);
}

#[tokio::test(start_paused = true)]
async fn ready_chunks_take_the_whole_backlog_and_wait_for_nothing() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.ready_chunks(capacity!(100)));
    upstream.push(0..130);
    let sizes: Vec<_> = downstream.pull(9).await.iter().map(Vec::len).collect();
    assert_eq!(sizes, [100, 30]);
}

#[tokio::test]
async fn a_ready_chunk_is_not_held_back_by_a_busy_input_that_passes_nothing() {
    let rare = from_iter(0_u64..).filter(|&n| n == 0);
    assert_eq!(
        rare.ready_chunks(capacity!(100)).first().await,
        Ok(Some(vec![0]))
    );
}

#[tokio::test(start_paused = true)]
async fn a_stalled_sink_does_not_hide_an_error_behind_a_chunk() {
    let (source, upstream) = probe_publisher();
    let (mut running, _stalled) = probe(source.chunks_timeout(capacity!(3), SECOND));
    upstream.push([1, 2]);
    upstream.fail("broken");
    assert_eq!(running.wait().await.unwrap_err().stage(), "probe");
    assert_eq!(discarded(&running, "chunks_timeout", Reason::Cancelled), 2);
    assert_eq!(upstream.abandoned(), [0, 1]);
}
