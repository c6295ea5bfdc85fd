//! What every operator owes its task, shown on sources that are always ready.

use dataflow_ops::combine::{merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
use dataflow_ops::overload::{Bypass, InFlight, Priority, Rate, Shedding, Stamped, TokenBucket};
use dataflow_ops::prelude::*;
use dataflow_ops::{Boxed, ErrorKind};

use crate::{let_it_run, ms, run_with};

const FOUR: Capacity = capacity!(4);

fn operators(source: fn() -> Boxed<u64>) -> Vec<(&'static str, Boxed<()>)> {
    let bucket = || TokenBucket::new(Rate::per_second(Capacity::MAX, Capacity::MAX));
    let calm = || InFlight::new(FOUR);
    macro_rules! rows {
        ($($operator:expr),+ $(,)?) => {
            vec![$((stringify!($operator), $operator.map(|_| ()).boxed())),+]
        };
    }
    rows![
        source().concat(source()),
        source().zip(source()),
        source().combine_latest(source(), |a, b| a + b),
        source().with_latest_from(source(), |a, b| a + b),
        merge([source(), source()]),
        merge_weighted([(FOUR, source()), (Capacity::ONE, source())]),
        merge_by_priority([source(), source()]),
        merge_sorted_by_key([source(), source()], |&n| n),
        source().group_by(FOUR, FOUR, |n| n % 4, |_, group| group),
        source()
            .partition_by_key("lanes", FOUR, FOUR, |&n| n, |lane| lane)
            .bounded(FOUR, Wait),
        source().throttle(bucket()),
        source().rate_limit(bucket()),
        source().shed(calm(), Shedding::new(0.8, 0.9), |_| Priority::Low),
        source().map_optional(Bypass::new(calm(), 0.5), |n| n),
        source().map(Stamped::now).expire(ms(1)),
    ]
}

#[tokio::test(start_paused = true)]
async fn a_request_for_one_gives_exactly_one() {
    for budget in [Capacity::ONE, capacity!(64)] {
        for (name, operator) in operators(|| from_iter(0..).boxed()) {
            let (_running, downstream) = run_with(budget, operator);
            for _ in 0..3 {
                downstream.request(1);
                let_it_run().await;
                assert_eq!(downstream.take().len(), 1, "{name}, budget {budget}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_endless_source_that_passes_nothing_can_be_cancelled() {
    let mut all = operators(|| from_iter(0..).filter(|_| false).boxed());
    let shed_all = from_iter(0..).shed(InFlight::new(FOUR), Shedding::new(0.0, 0.0), |_| {
        Priority::Low
    });
    all.push(("shed", shed_all.map(drop::<u64>).boxed()));
    for (name, operator) in all {
        let (mut running, downstream) = run_with(FOUR, operator);
        downstream.request(u64::MAX);
        let_it_run().await;
        running.cancel();
        let error = running.wait().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled, "{name}");
    }
}
