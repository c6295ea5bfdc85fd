//! The library's operators of each shape, of which the macro knows nothing.

use std::time::Duration;

use dataflow_ops::prelude::*;

use crate::{push, run};

#[tokio::test(start_paused = true)]
async fn timers_routes_and_joins_fit() {
    let declared = pipeline! {
        from_iter(["1", "x", "2", "3"]) -> map(str::parse::<usize>) -> divert_errors() => {
            -[parsed: queue(4, Wait)]-> partition(|n| n % 2) => {
                -[even: queue(4, Wait)]-> @even;
                -[odd: queue(4, Wait)]-> @odd;
            }
            -[malformed: queue(4, Wait)]-> sink errors: count();
        }
        interval(Duration::from_secs(1)) => -[clock: latest]-> @clock;
        @odd -> concat(@even) -> zip(@clock) -> map(|(n, _)| n) -> sink paced: fold(Vec::new(), push);
    };
    run(declared.graph).await;
    assert_eq!(declared.paced.await.unwrap(), [1, 3, 2]);
    assert_eq!(declared.errors.await.unwrap(), 1);
}

#[tokio::test]
async fn a_source_can_be_made_of_named_streams() {
    let declared = pipeline! {
        from_iter(0..10) -> balance() => {
            -[left: queue(2, Wait)]-> @left;
            -[right: queue(2, Wait)]-> @right;
        }
        merge([@left, @right]) -> sink sum: fold(0, |a, b| a + b);
    };
    run(declared.graph).await;
    assert_eq!(declared.sum.await.unwrap(), 45);
}

#[tokio::test(start_paused = true)]
async fn keyed_operators_and_a_hub_fit() {
    let (book, feed) = hub("book", capacity!(1)).latest_by_key(capacity!(1), Fail);
    let (keys, second) = (capacity!(1), Duration::from_secs(1));
    let declared = pipeline! {
        from_iter([1, 3, 2, 2])
            -> ordered: resequence(keys, Fail, capacity!(4), second, |&n| ('a', Sequence::nth(n)))
            -> filter_map(Sequenced::into_item)
            -> drop_stale(keys, Fail, |&n| ('a', n / 2))
            -> scan_by_key(keys, Fail, second, |_| 'a', |_| 0, |sum, n| { *sum += n; *sum })
            -> filter_map(|sum| Some(Update::Set('a', sum.into_item()?)))
            -> sink publish: into_hub(feed);
    };
    run(declared.graph).await;
    let last = book.subscribe().unwrap().last().await;
    assert_eq!(last, Ok(Some(Update::Set('a', 3))));
}
