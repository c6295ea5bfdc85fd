//! Whatever the stages, each record is committed once, and not while any part of it is held.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Ack, Boxed, Receipt};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Broker, Record, bound, offsets, run, wait_ms};

/// The records that an item was made from.
type Item = Vec<Record>;
type Chain = Boxed<Item, Ack>;

const STAGES: u8 = 14;

/// Takes longer for some items than for others, so that they finish out of order.
async fn dawdle(item: Item) -> Item {
    wait_ms(*item[0] * 7 % 5 * 4).await;
    item
}

fn extend(chain: Chain, stage: u8, position: usize, size: Capacity) -> Chain {
    let name = |part: &str| format!("{part} {position}");
    let flatten = |items: Vec<Item>| items.concat();
    match stage {
        0 => chain.filter(|item| *item[0] % 3 > 0).boxed(),
        1 => chain
            .flat_map(|item| vec![item.clone(); *item[0] as usize % 3])
            .boxed(),
        2 => chain
            .chunks_timeout(size, Duration::from_millis(9))
            .map(flatten)
            .boxed(),
        3 => chain.ready_chunks(size).map(flatten).boxed(),
        4 => chain.map_async(size, dawdle).boxed(),
        5 => chain.map_async(size, dawdle).unordered().boxed(),
        6 => chain
            .bounded_elastic(name("bridge"), size, size, |item| item)
            .boxed(),
        7 => chain.edge(name("queue")).bounded(size, DropOldest).boxed(),
        8 => {
            let edge = chain.edge(name("latest"));
            edge.on_backpressure_latest_by(size, Wait, |item| *item[0] % 4)
                .boxed()
        }
        9 => chain.edge(name("merged")).conflate(Item::extend).boxed(),
        10 => {
            let [quick, slow] = chain.fan_out([name("quick"), name("slow")]);
            let slow = slow.coupled(size).map_async(size, dawdle);
            merge([quick.coupled(size).boxed(), slow.boxed()]).boxed()
        }
        11 => {
            let stamped = chain.map(dataflow_ops::overload::Stamped::now);
            let queued = stamped.edge(name("aging")).bounded(size, Wait);
            queued.expire(Duration::from_millis(5)).boxed()
        }
        12 => {
            let retry = Retry::new(bound(2), Duration::from_millis(4), Duration::from_millis(4));
            let call = |item: Item| async move {
                match *item[0] % 4 {
                    0 => Err(Failure::Transient("no")),
                    _ => Ok(item),
                }
            };
            let tried = chain.map_async_retry(size, retry, call);
            let (good, dead) = tried.dead_letters([name("good"), name("dead")]);
            let dead = dead
                .bounded(size, Wait)
                .map_async(size, |letter| dawdle(letter.item));
            merge([good.bounded(size, Wait).boxed(), dead.boxed()]).boxed()
        }
        _ => {
            let twice = move |item: Item| from_iter([item.clone(), item]).map_async(size, dawdle);
            chain.flat_map_merge(size, twice).boxed()
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_record_is_committed_once_and_only_when_nothing_holds_it(
        stages in prop::collection::vec((0..STAGES, 1..5_usize), 0..6),
        max_unsettled in 4..40_usize,
        linger in 0..3_u64,
    ) {
        let broker = Broker::with_records(60);
        broker.log().linger = Duration::from_millis(linger);
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_time().start_paused(true).build().unwrap().block_on(async {
            let mut chain = broker.source(max_unsettled).map(|record| vec![record]).boxed();
            for (position, &(stage, size)) in stages.iter().enumerate() {
                chain = extend(chain, stage, position, bound(size));
            }
            let sink = chain.map_async(bound(2), dawdle).for_each(drop);
            let mut running = run(sink).unwrap();
            tokio::time::timeout(Duration::from_secs(3600), running.wait()).await.unwrap().unwrap();
            let source = running.snapshot().sources.remove(0);
            assert_eq!((source.read, source.settled, source.unsettled), (60, 60, 0));
        });
        prop_assert_eq!(broker.committed(), offsets(60));
        prop_assert!(broker.log().early.is_empty());
        prop_assert!(broker.log().most_uncommitted <= max_unsettled);
    }
}

#[tokio::test(start_paused = true)]
async fn records_of_two_brokers_can_be_zipped() {
    let (left, right) = (Broker::with_records(9), Broker::with_records(9));
    let pairs = left.source(2).zip(right.source(3).named("other"));
    assert_eq!(pairs.count().await.unwrap(), 9);
    assert_eq!(
        (left.committed(), right.committed()),
        (offsets(9), offsets(9))
    );
}

/// Known failure 17.
#[tokio::test(start_paused = true)]
async fn a_stalled_lossy_branch_does_not_hold_back_commits() {
    let broker = Broker::with_records(100);
    let [book, charts] = broker.source(8).fan_out(["book", "charts"]);
    let (stalled, _charts) = dataflow_ops::testkit::probe_subscriber();
    let mut graph = Graph::new();
    graph.sink("write", book.coupled(bound(4)).for_each(drop));
    let charts = charts.decoupled().bounded(bound(64), DropOldest);
    graph.sink("draw", charts.chunks(bound(1000)).subscribe(stalled));
    let _running = graph.run().unwrap();
    wait_ms(1000).await;
    assert_eq!(broker.committed(), offsets(100));
}

#[tokio::test(start_paused = true)]
async fn a_claim_of_any_depth_is_settled_without_recursion() {
    struct Nest(Ack);

    impl dataflow_ops::Accept<Record, Ack> for Nest {
        fn room(&self) -> usize {
            usize::MAX
        }

        fn accept(&mut self, _: Record, receipt: Ack) {
            self.0.join(receipt);
            self.0.split().settle();
        }
    }

    impl dataflow_ops::Consumer<Record, Ack> for Nest {
        type Output = ();

        fn holds(&self) -> usize {
            0
        }

        fn finish(self, outcome: Result<(), Error>) -> Result<(), Error> {
            self.0.settle();
            outcome
        }
    }

    let broker = Broker::with_records(100_000);
    let sink = dataflow_ops::Terminal::new("nest", broker.source(100_000), Nest(Ack::default()));
    sink.await.unwrap();
    assert_eq!(broker.log().commits, [100_000]);
}
