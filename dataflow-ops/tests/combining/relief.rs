//! Shedding, degradation, expiry, and the arithmetic of recovery.

use std::iter::repeat_n;
use std::time::{Duration, SystemTime};

use dataflow_ops::Depth;
use dataflow_ops::overload::Priority::{Critical, Low, Normal};
use dataflow_ops::overload::{Bypass, InFlight, Pressure, Shedding, Stamped, Timestamp};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::{Backlog, Eta};
use tokio::time::{Instant, sleep};

use crate::{discarded, ms, run, run_with};

const SHEDDING: Shedding = Shedding::new(0.8, 0.95);

#[tokio::test(start_paused = true)]
async fn at_twice_the_capacity_critical_items_are_all_served_and_low_ones_shed() {
    let ((source, upstream), depth) = (probe_publisher(), Depth::new());
    let admitted = source.shed(depth.clone(), SHEDDING, |&class| class);
    let queue = admitted.edge("work").report_depth(&depth);
    let (running, downstream) = run(queue.bounded(capacity!(100), DropNewest));

    let mut served = Vec::new();
    for _ in 0..1000 {
        upstream.push([
            Low, Low, Low, Normal, Low, Low, Low, Normal, Critical, Critical,
        ]);
        served.extend(downstream.pull(5).await);
    }
    served.extend(downstream.pull(100).await);

    let served = |class| served.iter().filter(|&&item| item == class).count() as u64;
    assert_eq!((served(Critical), served(Normal)), (2000, 2000));
    assert!((1000..1100).contains(&served(Low)), "{}", served(Low));
    assert_eq!(
        discarded(&running, "shed/low", Reason::Shed),
        6000 - served(Low)
    );
    assert_eq!(
        running.snapshot().edge("work").unwrap().discarded.total(),
        0
    );
    assert_eq!(upstream.settled().len(), 10_000);
}

#[tokio::test(start_paused = true)]
async fn one_burst_stops_at_each_threshold_although_it_is_only_staged() {
    for budget in [Capacity::ONE, capacity!(7), capacity!(1000)] {
        let depth = Depth::new();
        let burst = [Low, Normal, Critical]
            .into_iter()
            .flat_map(|class| repeat_n(class, 200));
        let admitted = from_iter(burst).shed(depth.clone(), SHEDDING, |&class| class);
        let queue = admitted.named("gate").edge("work").report_depth(&depth);
        let (running, _stalled) = run_with(budget, queue.bounded(capacity!(100), Wait));
        idle().await;
        let shed = |class| discarded(&running, class, Reason::Shed);
        assert_eq!(
            (shed("gate/low"), shed("gate/normal")),
            (200 - 80, 200 - 15)
        );
        assert_eq!(depth.load().fullness(), 1.0);
    }
}

#[tokio::test(start_paused = true)]
async fn items_that_never_reach_the_edge_do_not_count_as_load() {
    let depth = Depth::new();
    let admitted = from_iter(0..1000).shed(depth.clone(), SHEDDING, |_| Low);
    let queue = admitted
        .filter(|&n| n == 999)
        .edge("work")
        .report_depth(&depth);
    let (_running, downstream) = run(queue.bounded(capacity!(10), Wait));
    assert_eq!(downstream.pull(1).await, [999]);
}

#[tokio::test(start_paused = true)]
async fn work_in_flight_is_read_for_each_item() {
    let ((source, upstream), calls) = (probe_publisher(), InFlight::new(capacity!(10)));
    let admitted = source.shed(calls.clone(), SHEDDING, |&class| class);
    let (_running, downstream) = run(admitted.map(move |_| calls.enter()));
    upstream.push(repeat_n(Low, 20));
    let under_way = downstream.pull(100).await;
    assert_eq!(under_way.len(), 8);

    drop(under_way);
    upstream.push([Low]);
    assert_eq!(downstream.pull(1).await.len(), 1);
}

#[test]
fn a_full_count_admits_nothing() {
    let requests = InFlight::new(capacity!(20));
    let fill = |class| {
        let admit = || requests.enter_if(|load| SHEDDING.admits(class, load));
        std::iter::from_fn(admit).collect::<Vec<_>>()
    };
    assert_eq!(
        [Low, Normal, Critical].map(fill).map(|all| all.len()),
        [16, 3, 1]
    );
    assert_eq!(requests.load().fullness(), 0.0);
}

#[test]
#[should_panic = "write 80% as 0.8"]
fn a_threshold_in_percent_is_refused() {
    Shedding::new(80.0, 95.0);
}

#[tokio::test(start_paused = true)]
async fn enrichment_is_bypassed_until_the_queue_has_shrunk() {
    let depth = Depth::new();
    let (inlet, queue) = hot("in").report_depth(&depth).bounded(capacity!(8), Fail);
    let bypass = Bypass::new(depth, 0.5);
    let (_running, downstream) = run(queue.map_optional(bypass.clone(), |_| "rich"));
    for _ in 0..7 {
        inlet.offer("plain");
    }
    assert_eq!(downstream.pull(3).await, ["plain"; 3]);
    assert_eq!(downstream.pull(4).await, ["rich"; 4]);
    assert_eq!(bypass.bypassed(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_bypassed_lookup_takes_no_time() {
    let calls = InFlight::new(Capacity::ONE);
    let bypass = Bypass::new(calls.clone(), 1.0);
    let mut enrich = bypass.clone().around(async |n| {
        sleep(ms(50)).await;
        n * 10
    });
    let start = Instant::now();
    assert_eq!(enrich(1).await, 10);
    let _busy = calls.enter();
    assert_eq!(enrich(2).await, 2);
    assert_eq!((start.elapsed(), bypass.bypassed()), (ms(50), 1));
}

#[tokio::test(start_paused = true)]
async fn a_bypassed_item_keeps_its_place_in_an_async_map() {
    let ((source, upstream), load) = (probe_publisher(), InFlight::new(Capacity::ONE));
    let bypass = Bypass::new(load.clone(), 1.0);
    let enrich = bypass.clone().around(async |n| {
        sleep(ms(50)).await;
        n * 10
    });
    let (_running, downstream) = run(source.map_async(capacity!(4), enrich));
    upstream.push([1]);
    idle().await;
    let _busy = load.enter();
    upstream.push([2]);
    assert_eq!(downstream.pull(9).await, []);
    sleep(ms(60)).await;
    assert_eq!((downstream.take(), bypass.bypassed()), (vec![10, 2], 1));
}

#[tokio::test(start_paused = true)]
async fn an_item_that_queued_too_long_costs_no_work_and_is_acknowledged() {
    let (source, upstream) = probe_publisher();
    let queue = source
        .map(Stamped::now)
        .edge("in")
        .bounded(capacity!(8), Wait);
    let work = queue
        .expire(ms(100))
        .map(|n| assert!(n > 2, "{n} is stale"));
    let (running, downstream) = run(work);
    upstream.push([1, 2]);
    sleep(ms(60)).await;
    upstream.push([3]);
    sleep(ms(60)).await;
    assert_eq!(downstream.pull(9).await.len(), 1);
    assert_eq!(discarded(&running, "expire", Reason::Expired), 2);
    assert_eq!(upstream.settled(), [0, 1, 2]);
}

#[test]
fn a_timestamp_from_a_clock_that_runs_ahead_is_fresh() {
    let ahead = SystemTime::now() + Duration::from_hours(1);
    assert!(!ahead.has_outlived(Duration::ZERO));
}

const BACKLOG: Backlog = Backlog {
    items: 100_000,
    arrival_rate: 250.0,
    drain_rate: 300.0,
};

#[test]
fn a_backlog_clears_at_the_surplus_and_delays_at_the_drain_rate() {
    assert_eq!(BACKLOG.time_to_clear(), Eta::In(Duration::from_secs(2000)));
    assert_eq!(BACKLOG.time_to_clear().to_string(), "33.3 min");
    assert_eq!(BACKLOG.wait_of_new_arrival().to_string(), "5.6 min");
    let needed = BACKLOG.surplus_to_clear_within(Duration::from_mins(10));
    assert_eq!(needed.map(f64::ceil), Some(167.0));
}

#[test]
fn without_a_surplus_the_answer_is_never() {
    let draining_at = |drain_rate| Backlog {
        drain_rate,
        ..BACKLOG
    };
    for drain_rate in [250.0, 100.0, 0.0, f64::NAN] {
        assert_eq!(draining_at(drain_rate).time_to_clear().to_string(), "never");
    }
    assert_eq!(draining_at(0.0).wait_of_new_arrival(), Eta::Never);
    assert_eq!(BACKLOG.surplus_to_clear_within(Duration::ZERO), None);

    let keeping_up = Backlog {
        items: 0,
        ..draining_at(250.0)
    };
    assert_eq!(keeping_up.time_to_clear(), Eta::In(Duration::ZERO));
}
