use std::sync::Arc;
use std::time::Duration;

use dataflow_ops::combine::merge;
use dataflow_ops::overload::{
    KeyedBuckets, Rate, RateLimiter, Refusal, Refused, Shortfall, TokenBucket,
};
use dataflow_ops::prelude::*;
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, advance, sleep};

use crate::{ms, run};

const TEN_A_SECOND: Rate = Rate::per_second(capacity!(10), capacity!(2));

async fn time_to_run(publisher: impl Publisher) -> Duration {
    let start = Instant::now();
    publisher.for_each(drop).await.unwrap();
    start.elapsed()
}

#[tokio::test(start_paused = true)]
async fn a_throttle_reaches_its_rate_on_a_millisecond_timer() {
    for (rate, burst) in [
        (capacity!(500), capacity!(5)),
        (capacity!(700), capacity!(1)),
        (capacity!(1_000_000), capacity!(5)),
    ] {
        let bucket = TokenBucket::new(Rate::per_second(rate, burst));
        let took = time_to_run(from_iter(0..rate.get()).throttle(bucket)).await;
        assert!((ms(990)..=ms(1000)).contains(&took), "{rate}/s: {took:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pause_in_demand_saves_up_no_more_than_the_burst() {
    let (_running, downstream) = run(from_iter(0..).throttle(TokenBucket::new(TEN_A_SECOND)));
    sleep(ms(60_000)).await;
    assert_eq!(downstream.pull(100).await, [0, 1]);
    sleep(ms(100)).await;
    assert_eq!(downstream.take(), [2]);
}

#[tokio::test(start_paused = true)]
async fn streams_that_share_a_bucket_share_its_rate() {
    let bucket = Arc::new(TokenBucket::new(TEN_A_SECOND));
    let both = merge([0..11, 0..11].map(|items| from_iter(items).throttle(bucket.clone())));
    assert_eq!(time_to_run(both).await, ms(2000));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_says_exactly_when_to_retry() {
    let bucket = TokenBucket::new(TEN_A_SECOND);
    assert_eq!(bucket.try_take(2), Ok(()));
    assert_eq!(bucket.try_take(2), Err(Refusal::Exhausted(ms(200))));
    advance(ms(199)).await;
    assert_eq!(bucket.try_take(2), Err(Refusal::Exhausted(ms(1))));
    advance(ms(1)).await;
    assert_eq!(bucket.try_take(2), Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_cost_above_the_burst_waits_longer_or_is_refused_for_good() {
    let (bucket, charge) = (|| TokenBucket::new(TEN_A_SECOND), |&cost: &u32| ((), cost));
    let waiting = from_iter([12]).throttle_by(bucket(), charge);
    assert_eq!(time_to_run(waiting).await, ms(1000));

    let (_running, downstream) = run(from_iter([12, 2]).rate_limit_by(bucket(), charge));
    let (item, refusal) = (12, Refusal::AboveBurst);
    let expected = [Err(Refused { item, refusal }), Ok(2)];
    assert_eq!(downstream.pull(2).await, expected);
    assert_eq!(refusal.retry_after(), None);
}

#[tokio::test(start_paused = true)]
async fn at_the_bound_on_keys_only_a_full_bucket_is_forgotten() {
    let buckets = KeyedBuckets::new(capacity!(2), TEN_A_SECOND);
    for key in ["busy", "busy", "quiet"] {
        assert_eq!(buckets.try_take(key, 1), Ok(()));
    }
    assert_eq!(
        buckets.try_take("new", 1),
        Err(Refusal::TooManyKeys(ms(100)))
    );
    advance(ms(100)).await;
    assert_eq!(buckets.try_take("new", 1), Ok(()));
    assert_eq!(
        buckets.try_take("busy", 2),
        Err(Refusal::Exhausted(ms(100)))
    );
}

#[tokio::test(start_paused = true)]
async fn a_throttled_key_waits_for_room() {
    let buckets = KeyedBuckets::new(Capacity::ONE, TEN_A_SECOND);
    let keys = from_iter(0..4).throttle_by(buckets, |&key| (key, 1));
    assert_eq!(time_to_run(keys).await, ms(300));
}

#[test]
fn racing_threads_get_no_more_than_the_bounds_allow() {
    let yearly = Rate::new(Capacity::ONE, Duration::from_hours(24 * 365), capacity!(50));
    let buckets = KeyedBuckets::new(capacity!(8), yearly);
    let granted = || {
        (0..1600)
            .filter(|n| buckets.try_take(n % 16, 1).is_ok())
            .count()
    };
    let total: usize = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(granted));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!(total, 8 * 50);
}

/// A limiter whose answers take a round trip.
struct Remote(TokenBucket);

impl RateLimiter for Remote {
    type Answer = BoxFuture<'static, Result<Duration, Refusal>>;

    fn take(&self, (): (), cost: u32, _: Shortfall) -> Self::Answer {
        let answer = self.0.take((), cost, Shortfall::Refuse);
        sleep(ms(5)).then(|()| answer).boxed()
    }
}

#[tokio::test(start_paused = true)]
async fn a_limiter_may_answer_later_and_need_not_lend() {
    let remote = || Remote(TokenBucket::new(TEN_A_SECOND));
    assert_eq!(
        time_to_run(from_iter(0..2).throttle(remote())).await,
        ms(10)
    );
    assert_eq!(
        time_to_run(from_iter(0..3).throttle(remote())).await,
        ms(110)
    );

    let too_dear = from_iter([()]).throttle_by(remote(), |()| ((), 3));
    let error = too_dear.for_each(drop).await.unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Refusal::AboveBurst));
}
