use std::future::{pending, ready};

use dataflow_ops::prelude::*;
use dataflow_ops::source::unfold;
use dataflow_ops::testkit::{idle, probe_publisher};
use dataflow_ops::time::Tumbling;
use dataflow_ops::{Boxed, ErrorKind};

use crate::{SECOND, discarded, probe};

fn erased<P: Publisher<Receipt = ()> + Send + 'static>(publisher: P) -> Boxed<()> {
    publisher.map(drop).boxed()
}

/// Each operator that can be slowed, after its own `source()`.
fn operators_after(source: impl Fn() -> Boxed<u32>) -> Vec<Boxed<()>> {
    let two = capacity!(2);
    let stamp = |&n: &u32| (n % 2, n * SECOND);
    let shape = Tumbling::new(2 * SECOND);
    vec![
        erased(source().flat_map(|n| n..)),
        erased(source().scan((), |(), n| Some(n))),
        erased(source().inspect(|_| ()).enumerate()),
        erased(source().distinct_until_changed()),
        erased(source().distinct_until_changed_by(two, |&n| (n, n))),
        erased(source().take_while(|_| true).take_until(pending::<()>())),
        erased(source().skip(5).skip_while(|&n| n < 9)),
        erased(source().chunks(two)),
        erased(source().chunks_timeout(two, SECOND)),
        erased(source().ready_chunks(two)),
        erased(source().timeout(SECOND).idle_timeout(SECOND)),
        erased(source().tumbling_windows(two, Fail, shape, stamp, drop, |(), _| ())),
        erased(
            source()
                .map_err(|error| error)
                .recover(Err)
                .on_terminate(drop),
        ),
    ]
}

#[tokio::test(start_paused = true)]
async fn a_request_for_one_gives_one_item_of_an_endless_source() {
    let mut operators = operators_after(|| from_iter(0..).boxed());
    operators.push(erased(unfold(0, |n| ready(Some((n, n + 1))))));
    for (position, operator) in operators.into_iter().enumerate() {
        let (_running, downstream) = probe(operator);
        for _ in 0..3 {
            assert_eq!(downstream.pull(1).await.len(), 1, "operator {position}");
        }
    }
}

#[tokio::test]
async fn an_endless_source_that_yields_no_output_leaves_room_for_cancellation() {
    let mut operators = operators_after(|| from_iter(0..).filter(|_| false).boxed());
    let endless = || from_iter(std::iter::repeat(0));
    operators.extend([
        erased(endless().flat_map(|_| None::<u8>)),
        erased(endless().sample(3600 * SECOND)),
        erased(endless().debounce(3600 * SECOND)),
    ]);
    for operator in operators {
        let (mut running, downstream) = probe(operator);
        downstream.request(1);
        for _ in 0..3 {
            tokio::task::yield_now().await;
        }
        running.cancel();
        assert_eq!(
            running.wait().await.unwrap_err().kind(),
            ErrorKind::Cancelled
        );
    }
}

#[tokio::test(start_paused = true)]
async fn flat_map_settles_an_item_with_the_last_of_its_results() {
    let (source, upstream) = probe_publisher();
    let (running, downstream) = probe(source.flat_map(|n: u8| 0..n));
    upstream.push([2, 0, 3]);
    assert_eq!(downstream.pull(1).await, [0]);
    assert_eq!((upstream.emitted(), upstream.settled()), (1, vec![]));
    assert_eq!(downstream.pull(2).await, [1, 0]);
    assert_eq!(upstream.settled(), [0, 1]);

    downstream.cancel();
    idle().await;
    assert_eq!(upstream.abandoned(), [2]);
    assert_eq!(discarded(&running, "flat_map", Reason::Filtered), 1);
    assert_eq!(discarded(&running, "flat_map", Reason::Cancelled), 1);
}

#[tokio::test]
async fn a_panic_in_a_lazy_iterator_names_the_stage() {
    let halves = from_iter([0]).flat_map(|n| (0..2).map(move |m| m / n));
    let error = halves.named("halve").map(drop).count().await.unwrap_err();
    assert_eq!(
        (error.stage(), error.kind()),
        ("halve", ErrorKind::Panicked)
    );
}

#[tokio::test]
async fn at_its_bound_distinct_forgets_the_oldest_key_alone() {
    let keys = from_iter("abacbca".chars()).distinct_until_changed_by(capacity!(2), |&k| (k, ()));
    assert_eq!(
        keys.collect(capacity!(7)).await.unwrap(),
        ['a', 'b', 'c', 'a']
    );
}

#[tokio::test(start_paused = true)]
async fn take_until_ends_and_cancels_without_demand() {
    let (source, upstream) = probe_publisher::<u8>();
    let (mut running, downstream) = probe(source.take_until(tokio::time::sleep(SECOND)));
    running.wait().await.unwrap();
    assert_eq!(downstream.outcome(), Some(Ok(())));
    assert!(upstream.is_cancelled());
}
