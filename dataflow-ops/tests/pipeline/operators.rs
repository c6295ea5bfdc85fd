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
