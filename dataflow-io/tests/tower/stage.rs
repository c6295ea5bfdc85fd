use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use dataflow_io::tower::{Admission, TowerExt};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Conformance, Token, idle};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{AcquireError, OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tower::Service;

/// Echoes after 2 ms. Being ready takes one of its places, as with tower's own limits.
struct Echo {
    places: Arc<Semaphore>,
    queued: Option<BoxFuture<'static, Result<OwnedSemaphorePermit, AcquireError>>>,
    place: Option<OwnedSemaphorePermit>,
}

fn echo(places: &Arc<Semaphore>) -> Echo {
    Echo {
        places: places.clone(),
        queued: None,
        place: None,
    }
}

fn places(count: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(count))
}

impl<T: Send + 'static> Service<T> for Echo {
    type Response = T;
    type Error = AcquireError;
    type Future = BoxFuture<'static, Result<T, AcquireError>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), AcquireError>> {
        let queue = || self.places.clone().acquire_owned().boxed();
        self.place = Some(ready!(
            self.queued.get_or_insert_with(queue).poll_unpin(cx)
        )?);
        self.queued = None;
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, item: T) -> Self::Future {
        let place = self
            .place
            .take()
            .expect("it was called before it was ready");
        Box::pin(async move {
            sleep(Duration::from_millis(2)).await;
            drop(place);
            Ok(item)
        })
    }
}

#[test]
fn it_conforms_whichever_limit_is_the_lower() {
    for count in [1, 2, 5] {
        let stage = move |sources: &mut dataflow_ops::testkit::Sources| {
            let calls = sources
                .add()
                .call_service(capacity!(3), echo(&places(count)));
            calls.map(Result::unwrap)
        };
        Conformance::new(stage, Token::value).emits(|inputs| inputs[0].clone());
    }
}

#[test]
fn admitted_by_conforms() {
    Conformance::new(
        |sources| sources.add().admitted_by(&Admission::new()),
        Token::value,
    )
    .emits(|inputs| inputs[0].clone());
}

#[tokio::test(start_paused = true)]
async fn nothing_leaves_a_conflating_edge_until_the_service_is_ready() {
    let (places, (feed, prices)) = (places(0), hot("prices").on_backpressure_latest());
    let calls = prices.call_service(capacity!(8), echo(&places));
    let answers = tokio::spawn(
        calls
            .map(Result::unwrap)
            .collect(capacity!(9))
            .into_future(),
    );
    for price in 1..=5 {
        feed.offer(price);
        idle().await;
    }
    drop(feed);
    places.add_permits(1);
    assert_eq!(answers.await.unwrap().unwrap(), [5]);
}

#[tokio::test(start_paused = true)]
async fn stages_that_share_one_place_do_not_keep_it_from_each_other() {
    let one = places(1);
    let first = from_iter(0..50).call_service(capacity!(4), echo(&one));
    let between = first.edge("between").bounded(capacity!(2), Wait);
    let second = between.call_service(capacity!(4), echo(&one));
    let third = second.call_service(capacity!(4), echo(&one));
    let count = timeout(Duration::from_secs(60), third.count()).await;
    assert_eq!(count.unwrap().unwrap(), 50);
}

#[tokio::test(start_paused = true)]
async fn a_service_that_breaks_ends_the_stream_after_the_calls_in_flight() {
    let two = places(2);
    let calls = from_iter(1..).call_service(capacity!(8), echo(&two));
    let close = async {
        sleep(Duration::from_millis(1)).await;
        two.close();
    };
    let mut answers = Vec::new();
    let run = calls.for_each(|answer| answers.push(answer.unwrap()));
    let (outcome, ()) = tokio::join!(run.into_future(), close);
    assert!(
        outcome
            .unwrap_err()
            .downcast_ref::<AcquireError>()
            .is_some()
    );
    assert_eq!(answers, [1, 2]);
}
