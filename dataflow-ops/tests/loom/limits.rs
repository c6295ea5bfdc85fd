//! Limits that threads share: racing callers never get more than there is.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use dataflow_ops::overload::{Bypass, InFlight, KeyedBuckets};
use dataflow_ops::prelude::*;
use dataflow_ops::sync::AtomicUsize;

use crate::{ONE, TWO, block_on, collect, model, thread};

/// One token, which does not come back while a model runs.
const ONCE: Rate = Rate::new(ONE, Duration::from_secs(1 << 20), ONE);

/// Runs `work` on two threads, and gives both results.
fn race<T: Send + 'static>(work: impl Fn(u8) -> T + Send + Sync + 'static) -> [T; 2] {
    let work = Arc::new(work);
    let rival = work.clone();
    let rival = thread(move || rival(1));
    [work(0), rival.join().unwrap()]
}

fn assert_one_wins(attempt: impl Fn(u8) -> bool + Send + Sync + 'static) {
    let [first, second] = race(attempt);
    assert_ne!(first, second);
}

#[test]
fn the_last_token_is_taken_once() {
    model(5, || {
        let bucket = TokenBucket::new(ONCE);
        assert_one_wins(move |_| bucket.try_take(1).is_ok());
    });
}

#[test]
fn a_new_key_gets_one_bucket() {
    model(5, || {
        let buckets = KeyedBuckets::new(capacity!(4), ONCE);
        assert_one_wins(move |own| {
            // Loom cannot see a key being found, so each thread first takes the lock that it can.
            assert_eq!(buckets.try_take(Some(own), 1), Ok(()));
            buckets.try_take(None, 1).is_ok()
        });
    });
}

#[test]
fn the_last_place_for_a_key_is_taken_once() {
    model(5, || {
        let buckets = KeyedBuckets::new(ONE, ONCE);
        assert_one_wins(move |tenant| buckets.try_take(tenant, 1).is_ok());
    });
}

#[test]
fn the_last_place_in_flight_is_taken_once() {
    model(5, || {
        let requests = InFlight::new(ONE);
        let guards = race(move |_| requests.enter_if(|_| true));
        assert_eq!(guards.iter().flatten().count(), 1);
    });
}

#[test]
fn every_bypass_is_counted() {
    model(5, || {
        let bypass = Bypass::new(InFlight::new(ONE), 0.0);
        let shared = bypass.clone();
        assert_eq!(race(move |_| shared.skips()), [true; 2]);
        assert_eq!(bypass.bypassed(), 2);
    });
}

#[test]
fn two_streams_take_turns_at_a_bulkhead() {
    model(4, || {
        let (bulkhead, inside) = (Limiter::bulkhead(ONE), AtomicUsize::new(0));
        let results = race(move |_| {
            collect(from_iter(0..2).map_async(bulkhead.clone(), |n| {
                assert_eq!(inside.fetch_add(1, Relaxed), 0);
                inside.fetch_sub(1, Relaxed);
                std::future::ready(n)
            }))
        });
        assert_eq!(results, [Ok(vec![0, 1]), Ok(vec![0, 1])]);
    });
}

#[test]
fn a_cut_of_the_limit_races_with_a_release() {
    model(5, || {
        let limiter = Limiter::aimd(Aimd::new(TWO, Duration::MAX).with_initial(TWO));
        let [refused, other] = [(); 2].map(|()| block_on(limiter.acquire()));
        let other = thread(move || drop(other));
        refused.overload();
        other.join().unwrap();
        let permits = [(); 2].map(|()| limiter.try_acquire());
        assert_eq!((limiter.limit(), permits.iter().flatten().count()), (1, 1));
    });
}
