//! A batch that could never fill is refused before anything is read.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Ack, ErrorKind};

use crate::{Broker, Record, bound, offsets, run};

const SECOND: Duration = Duration::from_secs(1);

/// The refusal of `build` behind a bound of 100. One that is allowed must run to the end.
async fn refusal<P>(build: impl FnOnce(dataflow_ops::Acknowledged<Record>) -> P) -> Option<String>
where
    P: Publisher<Receipt = Ack>,
{
    let broker = Broker::with_records(1000);
    match build(broker.source(100)).count().await {
        Ok(_) => assert_eq!(broker.committed(), offsets(1000)),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
            assert!(broker.log().read.is_empty());
            return Some(error.to_string());
        }
    }
    None
}

#[tokio::test(start_paused = true)]
async fn a_batch_may_be_as_large_as_the_bound_and_no_larger() {
    assert_eq!(refusal(|log| log.chunks(bound(100))).await, None);
    assert_eq!(
        refusal(|log| log.chunks_timeout(bound(100), SECOND)).await,
        None
    );
    assert_eq!(refusal(|log| log.ready_chunks(bound(5000))).await, None);
    assert!(
        refusal(|log| log.chunks_timeout(bound(101), SECOND))
            .await
            .is_some()
    );
    assert_eq!(
        refusal(|log| log.chunks(bound(101))).await.unwrap(),
        "`chunks` was refused: it can wait for 101 records, but `log` stops reading at 100 \
         unsettled: raise that bound, or gather fewer"
    );
}

#[tokio::test(start_paused = true)]
async fn the_last_record_needs_a_bound_of_two_and_the_first_does_not() {
    let broker = Broker::with_records(5);
    let refused = broker.source(1).last().await.map(drop).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Refused);
    assert!(broker.source(1).first().await.unwrap().is_some());
    assert_eq!(broker.committed(), offsets(1));
}

#[tokio::test(start_paused = true)]
async fn batches_of_batches_multiply_and_branches_add_up() {
    assert_eq!(
        refusal(|log| log.chunks(bound(10)).chunks(bound(10))).await,
        None
    );
    assert!(
        refusal(|log| log.chunks(bound(10)).chunks(bound(11)))
            .await
            .is_some()
    );
    assert!(
        refusal(|log| log.ready_chunks(bound(50)).chunks(bound(3)))
            .await
            .is_some()
    );
    for (size, is_refused) in [(50, false), (51, true)] {
        let halves = refusal(|log| {
            let halves = log.partition(["even", "odd"], |record| **record as usize % 2);
            merge(halves.map(|half| half.bounded(bound(4), Wait).chunks(bound(size))))
        });
        assert_eq!(halves.await.is_some(), is_refused, "{size}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pair_stands_for_two_records() {
    for (size, is_refused) in [(50, false), (51, true)] {
        let pairs = refusal(|log| {
            let halves = log.partition(["even", "odd"], |record| **record as usize % 2);
            let [even, odd] = halves.map(|half| half.bounded(bound(4), Wait));
            even.zip(odd).chunks(bound(size))
        });
        assert_eq!(pairs.await.is_some(), is_refused, "{size}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_merged_value_can_stand_for_any_number_of_records() {
    let merged = |log: dataflow_ops::Acknowledged<Record>| log.edge("sum").conflate(|_, _| ());
    assert_eq!(refusal(merged).await, None);
    assert_eq!(
        refusal(|log| merged(log).chunks_timeout(bound(2), SECOND)).await,
        None
    );
    let refused = refusal(|log| merged(log).chunks(bound(2))).await.unwrap();
    assert!(refused.contains("any number of records"), "{refused}");
}

fn windows<P: Publisher<Item = Record>>(
    log: P,
    shape: Tumbling,
) -> impl Publisher<Receipt = P::Receipt> {
    let stamp = |record: &Record| ((), Duration::from_millis(**record * 20));
    log.tumbling_windows(bound(4), Fail, shape, stamp, drop, |(), _| ())
}

#[tokio::test(start_paused = true)]
async fn a_window_needs_a_limit_on_its_items_and_fails_past_it() {
    let fifty_each = Tumbling::new(SECOND);
    let refused = refusal(|log| windows(log, fifty_each)).await.unwrap();
    assert!(refused.contains("with_item_limit"), "{refused}");
    let limited = |items| fifty_each.with_item_limit(bound(items));
    assert_eq!(refusal(|log| windows(log, limited(50))).await, None);
    assert!(refusal(|log| windows(log, limited(100))).await.is_some());

    let too_many = windows(Broker::endless().source(100), limited(49))
        .count()
        .await;
    assert_eq!(too_many.unwrap_err().kind(), ErrorKind::Overflow);
}

#[tokio::test(start_paused = true)]
async fn sinks_that_keep_their_items_are_checked_too() {
    let source = |max_unsettled| Broker::with_records(9).source(max_unsettled);
    assert!(source(10).collect(bound(9)).await.is_ok());
    assert!(run(source(9).collect(bound(9))).is_err());
    assert!(source(2).last().await.is_ok());
    assert!(run(source(1).last()).is_err());
}

#[tokio::test(start_paused = true)]
async fn two_sources_need_two_names() {
    let both = merge([Broker::endless().source(4), Broker::endless().source(4)]);
    let error = run(both.count()).err().unwrap();
    assert_eq!((error.stage(), error.kind()), ("log", ErrorKind::Refused));
}
