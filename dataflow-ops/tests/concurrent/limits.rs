use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dataflow_ops::prelude::*;
use dataflow_ops::resilience::{Aimd, CallPermit, Limiter};
use dataflow_ops::testkit::idle;
use futures::FutureExt;
use tokio::sync::Semaphore;

use crate::{ms, run, wait};

fn aimd_at_ten() -> Aimd {
    Aimd::new(capacity!(12), ms(50)).with_initial(capacity!(10))
}

fn take_all(limiter: &Limiter) -> Vec<CallPermit> {
    std::iter::from_fn(|| limiter.try_acquire()).collect()
}

#[test]
fn a_bulkhead_keeps_its_size_whatever_is_reported() {
    let limiter = Limiter::bulkhead(capacity!(3));
    let permits = take_all(&limiter);
    assert_eq!((permits.len(), limiter.in_flight()), (3, 3));
    permits.into_iter().for_each(CallPermit::overload);
    assert_eq!((limiter.limit(), limiter.in_flight()), (3, 0));
}

#[test]
fn a_waiter_is_not_overtaken_and_loses_nothing_by_leaving() {
    let limiter = Limiter::bulkhead(capacity!(1));
    let permit = limiter.try_acquire();
    let mut waiter = limiter.acquire().boxed();
    assert!((&mut waiter).now_or_never().is_none());
    drop(permit);
    assert!(limiter.try_acquire().is_none());
    drop(waiter);
    assert_eq!(take_all(&limiter).len(), 1);
}

#[test]
fn one_episode_of_overload_costs_one_cut() {
    let limiter = Limiter::aimd(aimd_at_ten());
    let mut permits = take_all(&limiter);
    permits.drain(..2).for_each(CallPermit::overload);
    assert_eq!((limiter.limit(), take_all(&limiter).len()), (8, 0));
    permits.into_iter().for_each(CallPermit::overload);
    assert_eq!(take_all(&limiter).len(), 8);
}

#[test]
fn the_limit_stays_within_its_range() {
    let limiter = Limiter::aimd(aimd_at_ten().with_min(capacity!(2)).with_cut(0.5));
    let limit_after = |latency| {
        for _ in 0..100 {
            let permits = take_all(&limiter).into_iter();
            permits.for_each(|permit| permit.success_after(latency));
        }
        take_all(&limiter).len()
    };
    assert_eq!((limit_after(ms(51)), limit_after(ms(50))), (2, 12));
}

#[tokio::test(start_paused = true)]
async fn light_use_and_quick_failures_leave_the_limit_but_a_late_failure_cuts_it() {
    let limiter = Limiter::aimd(aimd_at_ten());
    for _ in 0..100 {
        limiter.acquire().await.success();
        take_all(&limiter).into_iter().for_each(CallPermit::failure);
    }
    assert_eq!(limiter.limit(), 10);
    let permit = limiter.acquire().await;
    wait(60).await;
    permit.failure();
    assert_eq!(limiter.limit(), 8);
}

#[test]
fn threads_that_race_neither_pass_the_maximum_nor_lose_a_permit() {
    let limiter = Limiter::aimd(Aimd::new(capacity!(3), ms(60_000)));
    let race = || {
        for call in 0..5000 {
            let permit = futures::executor::block_on(limiter.acquire());
            assert!(limiter.in_flight() <= 3);
            match call % 16 {
                0 => permit.overload(),
                _ => permit.success(),
            }
        }
    };
    std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(race))));
    assert_eq!(limiter.in_flight(), 0);
    assert_eq!(take_all(&limiter).len(), limiter.limit());
}

#[tokio::test(start_paused = true)]
async fn streams_share_a_bulkhead_fairly() {
    let limiter = Limiter::bulkhead(capacity!(2));
    let streams = [(); 2].map(|()| {
        let calls = from_iter(std::iter::repeat(10)).map_async(limiter.clone(), wait);
        let (running, downstream) = run(calls);
        downstream.request(u64::MAX);
        (running, downstream)
    });
    wait(1005).await;
    let [first, second] = streams.each_ref().map(|(_, seen)| seen.take().len());
    assert_eq!(first + second, 200);
    assert!(first.abs_diff(second) <= 4, "{first} against {second}");
}

#[tokio::test(start_paused = true)]
async fn idle_stages_hold_no_permit_and_do_not_pass_one_around() {
    let limiter = Limiter::bulkhead(capacity!(1));
    let (prices, latest) = hot("prices").on_backpressure_latest();
    let first = latest.map_async(limiter.clone(), ready);
    let between = first.concat_map(|price| from_iter([price]));
    let (_running, downstream) = run(between.map_async(limiter.clone(), ready));
    prices.offer(7);
    assert_eq!(downstream.pull(1).await, [7]);
    idle().await;
    assert!(limiter.try_acquire().is_some());
}

/// The downstream has 40 workers, then 20, then 40 again. A call takes 10 ms once it has one, and
/// twice as many calls are offered as 40 workers can serve.
#[tokio::test(start_paused = true)]
async fn aimd_follows_a_capacity_that_halves_and_recovers_under_overload() {
    let (workers, served) = (Arc::new(Semaphore::new(40)), Arc::new(AtomicUsize::new(0)));
    let limiter = Limiter::aimd(Aimd::new(capacity!(1000), ms(15)));
    let (requests, queue) = hot("requests").bounded(capacity!(100), DropOldest);
    let (pool, count) = (workers.clone(), served.clone());
    let calls = queue.map_async(limiter.clone(), move |()| {
        let (pool, count) = (pool.clone(), count.clone());
        async move {
            let _worker = pool.acquire().await.unwrap();
            wait(10).await;
            count.fetch_add(1, Relaxed);
        }
    });
    tokio::spawn(calls.unordered().for_each(drop).into_future());
    tokio::spawn(async move {
        while (0..8).all(|_| requests.offer(()).is_accepted()) {
            wait(1).await;
        }
    });

    let assert_settles_near = async |capacity: usize| {
        wait(2000).await;
        served.store(0, Relaxed);
        for _ in 0..1000 {
            wait(1).await;
            let (limit, near) = (limiter.limit(), capacity * 3 / 4..=capacity * 8 / 5);
            assert!(near.contains(&limit), "a limit of {limit} for {capacity}");
        }
        let (served, possible) = (served.load(Relaxed), capacity * 100);
        assert!(served * 100 >= possible * 85, "{served} of {possible}");
    };
    assert_settles_near(40).await;
    let lost = workers.acquire_many(20).await.unwrap();
    assert_settles_near(20).await;
    drop(lost);
    assert_settles_near(40).await;
}
