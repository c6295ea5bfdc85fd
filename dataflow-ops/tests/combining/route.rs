use std::collections::HashSet;
use std::iter::repeat;

use dataflow_ops::overload::{Rate, TokenBucket};
use dataflow_ops::prelude::*;
use dataflow_ops::route::GroupError;
use dataflow_ops::testkit::{assert_backpressured, idle, probe_publisher};

use crate::{discarded, run, run_with};

const TWO: Capacity = capacity!(2);

#[tokio::test(start_paused = true)]
async fn more_groups_than_places_fails_with_the_stages_name() {
    let groups = from_iter(0..100).group_by(TWO, TWO, |n| n % 3, |_, group| group);
    let mut seen = Vec::new();
    let sink = groups.named("by_venue").for_each(|n| seen.push(n));
    let error = sink.await.unwrap_err();
    assert_eq!(error.stage(), "by_venue");
    assert_eq!(error.downcast_ref(), Some(&GroupError::TooManyGroups(TWO)));
    assert_eq!(seen, [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_finished_group_frees_its_place() {
    let groups = from_iter(0..1000).group_by(Capacity::ONE, TWO, |n| n / 5, |_, g| g.take(5));
    assert_eq!(groups.fold(0, |count, _| count + 1).await, Ok(1000));
}

#[tokio::test(start_paused = true)]
async fn what_a_finished_group_left_queued_opens_the_next() {
    let mut opened = 0;
    let groups = from_iter(0..5).group_by(
        TWO,
        capacity!(8),
        |_| (),
        move |(), group| {
            opened += 1;
            group.take(2).map(move |n| (opened, n))
        },
    );
    let (_running, downstream) = run(groups);
    let expected = [(1, 0), (1, 1), (2, 2), (2, 3), (3, 4)];
    assert_eq!(downstream.pull(9).await, expected);
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn a_group_that_takes_nothing_fails() {
    let groups = from_iter(0..5).group_by(TWO, TWO, |_| (), |(), group| group.take(0));
    let error = groups.for_each(drop).await.unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&GroupError::TookNothing));
}

#[tokio::test(start_paused = true)]
async fn a_group_whose_deadline_passes_without_demand_loses_nothing() {
    // A side input that ends without a value completes a pipeline whatever the demand.
    let (side, deadline) = probe_publisher::<()>();
    let mut unused = Some(side);
    let groups = from_iter([0, 1]).group_by(
        TWO,
        TWO,
        |&n| n,
        move |&key, group| match unused.take_if(|_| key == 1) {
            Some(side) => group.with_latest_from(side, |n, ()| n).boxed(),
            None => group.concat(from_iter([10 + key])).boxed(),
        },
    );
    let (_running, downstream) = run(groups);
    assert_eq!(downstream.pull(2).await, [0, 10]);
    deadline.complete();
    idle().await;
    assert_eq!(downstream.pull(9).await, [1, 11]);
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn an_error_of_the_input_follows_the_items_of_a_slow_group() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..4);
    upstream.fail("gone");
    let slowly = || TokenBucket::new(Rate::per_second(Capacity::ONE, Capacity::ONE));
    let groups = source.group_by(TWO, capacity!(8), |_| (), |(), g| g.throttle(slowly()));
    let error = groups.for_each(drop).await.unwrap_err();
    assert_eq!((error.stage(), upstream.settled().len()), ("probe", 4));
}

#[tokio::test(start_paused = true)]
async fn an_error_of_a_group_ends_the_stream() {
    let groups = from_iter(["1", "x"]).group_by(
        TWO,
        TWO,
        |&text| text,
        |_, group| group.try_map(str::parse::<u8>).named("parse"),
    );
    assert_eq!(groups.for_each(drop).await.unwrap_err().stage(), "parse");
}

#[tokio::test(start_paused = true)]
async fn an_endless_group_starves_no_other() {
    for budget in [Capacity::ONE, capacity!(64)] {
        let endless = |&key: &u8, _| from_iter(repeat(key));
        let groups = from_iter([0, 1]).group_by(TWO, TWO, |&n| n, endless);
        let (_running, downstream) = run_with(budget, groups);
        let ones = downstream.pull(640).await.into_iter().filter(|&n| n == 1);
        assert!((280..=360).contains(&ones.count()));
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_counts_every_item_that_the_groups_held() {
    let (source, upstream) = probe_publisher();
    let (mut running, downstream) = run(source.group_by(
        TWO,
        TWO,
        |_| (),
        |(), group| group.throttle(TokenBucket::new(Rate::per_second(TWO, TWO))),
    ));
    upstream.push(0..20);
    assert_eq!(downstream.pull(20).await, [0, 1]);
    running.cancel();
    running.wait().await.unwrap_err();
    let cancelled = |stage| discarded(&running, stage, Reason::Cancelled);
    assert_eq!((cancelled("throttle"), cancelled("group_by")), (1, 17));
    assert_eq!(upstream.abandoned().len(), 18);
}

#[tokio::test(start_paused = true)]
async fn keys_spread_over_lanes_whose_edges_have_names_of_their_own() {
    let mut lanes = 0..;
    let tagged = from_iter(0..400).partition_by_key(
        "work",
        capacity!(4),
        TWO,
        |n| n % 100,
        |lane| {
            let number = lanes.next().unwrap();
            let inner = lane.edge("inner").bounded(TWO, Wait);
            inner.map(move |n| (n % 100, number))
        },
    );
    let (running, downstream) = run(tagged.bounded(TWO, Wait));
    downstream.request(400);
    idle().await;
    assert_eq!(HashSet::<_>::from_iter(downstream.take()).len(), 100);
    let snapshot = running.snapshot();
    for lane in 0..4 {
        let delivered = |edge: String| snapshot.edge(&edge).unwrap().delivered;
        assert!(delivered(format!("work/{lane}")) > 40);
        assert!(delivered(format!("work/{lane}/inner")) > 40);
    }
}

#[test]
fn keyed_routes_hold_their_source_back() {
    assert_backpressured(|s| s.group_by(TWO, TWO, |t| t.value() % 2, |_, group| group));
    assert_backpressured(|s| {
        let lanes = s.partition_by_key("work", TWO, TWO, |t| t.value(), |lane| lane);
        lanes.bounded(TWO, Wait)
    });
}

#[tokio::test(start_paused = true)]
async fn groups_behind_a_conflating_edge_build_no_queue_of_stale_values() {
    let (prices, latest) = hot("prices").on_backpressure_latest();
    let slowly = || TokenBucket::new(Rate::per_second(Capacity::ONE, Capacity::ONE));
    let groups = latest.group_by(
        TWO,
        capacity!(64),
        |_| (),
        move |(), g| g.throttle(slowly()),
    );
    let (mut running, downstream) = run(groups);
    downstream.request(100);
    for price in 1..=20 {
        prices.offer(price);
        idle().await;
    }
    drop(prices);
    running.wait().await.unwrap();
    // One went at once. One each waited in the throttle, in the queue and in front of it.
    assert_eq!(downstream.take(), [1, 2, 3, 4, 20]);
}
