use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::time::TimedOut;

use crate::{SECOND, discarded, pass_millis, probe};

#[tokio::test(start_paused = true)]
async fn a_pending_sample_arrives_before_completion() {
    for thinned in [
        from_iter(1..=9).sample(SECOND),
        from_iter(1..=9).debounce(SECOND),
    ] {
        let (running, downstream) = probe(thinned.named("thin"));
        pass_millis(5000).await;
        assert_eq!(downstream.outcome(), None);
        assert_eq!(downstream.pull(1).await, [9]);
        assert_eq!(downstream.outcome(), Some(Ok(())));
        assert_eq!(discarded(&running, "thin", Reason::Superseded), 8);
    }
}

#[tokio::test(start_paused = true)]
async fn samples_keep_to_their_period_across_a_silence() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.sample(SECOND));
    downstream.request(9);
    for (wait, item) in [(300, 1), (300, 2), (3000, 3)] {
        pass_millis(wait).await;
        upstream.push([item]);
    }
    pass_millis(390).await;
    assert_eq!(downstream.take(), [2]);
    pass_millis(20).await;
    assert_eq!(downstream.take(), [3]);
}

#[tokio::test(start_paused = true)]
async fn a_sample_that_waits_for_demand_stays_fresh() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.sample(SECOND));
    upstream.push([1]);
    pass_millis(1500).await;
    upstream.push([2]);
    assert_eq!(downstream.pull(1).await, [2]);
}

#[tokio::test(start_paused = true)]
async fn debounce_waits_anew_after_each_item() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.debounce(SECOND));
    downstream.request(9);
    for item in 1..=3 {
        upstream.push([item]);
        pass_millis(990).await;
    }
    assert_eq!(downstream.take(), []);
    pass_millis(20).await;
    assert_eq!(downstream.take(), [3]);
}

#[tokio::test(start_paused = true)]
async fn timeout_counts_only_the_wait_for_an_item_that_is_wanted() {
    let (source, upstream) = probe_publisher();
    let (_running, downstream) = probe(source.filter(|&n| n > 0).timeout(SECOND));
    pass_millis(5000).await;
    downstream.request(9);
    for item in [1, 2, 0] {
        pass_millis(900).await;
        upstream.push([item]);
    }
    idle().await;
    assert_eq!(
        (downstream.take(), downstream.outcome()),
        (vec![1, 2], None)
    );
    pass_millis(110).await;
    let error = downstream.outcome().unwrap().unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&TimedOut(SECOND)));
    assert!(upstream.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn idle_timeout_counts_a_stalled_sink_too() {
    let (_running, downstream) = probe(from_iter(0..).idle_timeout(SECOND).named("feed"));
    pass_millis(900).await;
    assert_eq!(downstream.pull(1).await, [0]);
    pass_millis(990).await;
    assert_eq!(downstream.outcome(), None);
    pass_millis(20).await;
    assert_eq!(downstream.outcome().unwrap().unwrap_err().stage(), "feed");
}
