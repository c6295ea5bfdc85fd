//! Once its buffers have grown, a pipeline allocates nothing for an item.

use std::future::ready;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Boxed, Pace};

type Numbers = Boxed<u64>;

const MINUTE: Duration = Duration::from_secs(60);

/// Runs on this thread alone, whose allocations are the ones that are counted.
fn allocations(items: u64, build: impl Fn(Numbers) -> Numbers) -> u64 {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let run = async {
        let mut graph = Graph::new().with_pace(Pace::Count(capacity!(30)));
        let count = graph.sink("count", build(from_iter(0..items).boxed()).count());
        graph.run().unwrap().wait().await.unwrap();
        assert!(count.await.unwrap() > 0);
    };
    allocation_counter::measure(|| runtime.block_on(run)).count_total
}

#[track_caller]
fn check<P>(build: impl Fn(Numbers) -> P)
where
    P: Publisher<Receipt = ()> + Send + 'static,
{
    let boxed = |numbers| build(numbers).map(|_| 0).boxed();
    let (few, many) = (allocations(5000, boxed), allocations(50_000, boxed));
    assert!(many <= few + 8, "{few} allocations, and then {many}");
}

#[test]
#[should_panic = "allocations, and then"]
fn a_stage_that_allocates_is_noticed() {
    check(|numbers| numbers.chunks(capacity!(1000)));
}

#[test]
fn operators() {
    check(|numbers| numbers.map(|n| n + 1).filter(|n| n % 3 > 0).enumerate());
    check(|numbers| numbers.flat_map(|n| [n, n]));
    check(|numbers| numbers.concat_map(|n| from_iter([n, n])));
    check(|numbers| numbers.flat_map_merge(capacity!(4), |n| from_iter([n, n])));
    check(|numbers| numbers.map_async(capacity!(8), ready));
    check(|numbers| numbers.zip(from_iter(0..)));
    check(|numbers| merge([numbers, from_iter(0..100).boxed()]));
    check(|numbers| numbers.timeout(MINUTE).debounce(MINUTE));
    check(|numbers| numbers.distinct_until_changed_by(capacity!(16), |&n| (n % 100, n)));
}

#[test]
fn edges() {
    let edge = |numbers: Numbers| numbers.edge("edge");
    check(|numbers| edge(numbers).bounded(capacity!(1), Wait));
    check(|numbers| edge(numbers).bounded(capacity!(256), Wait));
    check(|numbers| edge(numbers).bounded(capacity!(8), DropOldest));
    check(|numbers| {
        edge(numbers)
            .weighed(512, |_| 8)
            .bounded(capacity!(256), Wait)
    });
    check(|numbers| edge(numbers).on_backpressure_latest_by(capacity!(128), Wait, |n| n % 100));
    check(|numbers| edge(numbers).conflate(|sum, n| *sum += n));
}

#[test]
fn forks() {
    check(|numbers| {
        let branches = numbers.fan_out(["a", "b", "c"]);
        let branches = branches.map(|branch| branch.coupled(capacity!(64)));
        fan_in(branches).edge("joined").bounded(capacity!(64), Wait)
    });
    check(|numbers| {
        let parts = numbers.partition(["even", "odd"], |&n| n as usize % 2);
        merge(parts.map(|part| part.bounded(capacity!(64), Wait)))
    });
}
