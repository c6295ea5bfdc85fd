use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::idle;
use dataflow_ops::{Boxed, CapacityError, ErrorKind};
use futures::StreamExt as _;

use crate::{push, stalled};

const EIGHT: Capacity = capacity!(8);

#[tokio::test(start_paused = true)]
async fn a_request_for_one_gives_one_through_every_kind_of_stage() {
    let numbers = || from_iter(0..100_u32);
    let [coupled] = numbers().fan_out(["coupled"]);
    let [decoupled] = numbers().fan_out(["decoupled"]);
    let chains: Vec<Boxed<u32>> = vec![
        numbers().boxed(),
        from_stream(futures::stream::iter(0..100)).boxed(),
        numbers()
            .map(|n| n)
            .filter(|n| n % 3 == 0)
            .filter_map(Some)
            .take(50)
            .boxed(),
        numbers().edge("e").bounded(EIGHT, Wait).boxed(),
        numbers().edge("e").bounded(EIGHT, DropOldest).boxed(),
        numbers()
            .edge("e")
            .on_backpressure_latest_by(EIGHT, Wait, |&n| n)
            .boxed(),
        fan_in([numbers(), numbers()])
            .edge("e")
            .bounded(EIGHT, Wait)
            .boxed(),
        coupled.coupled(EIGHT).boxed(),
        decoupled.decoupled().bounded(EIGHT, DropNewest).boxed(),
        numbers()
            .bounded_elastic("call", EIGHT, EIGHT, |n| n)
            .boxed(),
    ];
    for chain in chains {
        let (_running, downstream) = stalled(chain);
        idle().await;
        assert!(downstream.take().is_empty());
        for _ in 0..3 {
            assert_eq!(downstream.pull(1).await.len(), 1);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_fused_run_makes_no_item_before_it_is_wanted() {
    let made = Rc::new(Cell::new(0));
    let source = from_iter(std::iter::repeat_with(|| made.replace(made.get() + 1)));
    let mut stream = source.map(|n| n * 2).into_stream();
    assert_eq!(stream.next().await, Some(Ok(0)));
    assert_eq!(stream.next().await, Some(Ok(2)));
    assert_eq!(made.get(), 2);
}

#[tokio::test]
async fn take_asks_for_no_more_than_it_passes() {
    for n in [0, 1, 5] {
        let mut made = 0;
        let source = from_iter(std::iter::repeat_with(|| made += 1));
        assert_eq!(source.take(n).fold(0, |count, ()| count + 1).await, Ok(n));
        assert_eq!(made, n);
    }
}

#[tokio::test(start_paused = true)]
async fn completion_needs_no_demand() {
    let (_running, downstream) = stalled(from_iter(0..2).edge("e").bounded(EIGHT, Wait));
    assert_eq!(downstream.pull(2).await, [0, 1]);
    assert_eq!(downstream.outcome(), Some(Ok(())));
}

#[tokio::test(start_paused = true)]
async fn demand_adds_up_and_saturates() {
    let (_running, downstream) = stalled(from_iter(0..1000));
    downstream.request(2);
    assert_eq!(downstream.pull(3).await.len(), 5);
    downstream.request(u64::MAX);
    assert_eq!(downstream.pull(u64::MAX).await.len(), 995);
}

#[tokio::test(start_paused = true)]
async fn a_request_for_nothing_is_an_error() {
    let (mut running, downstream) = stalled(from_iter(0..10));
    assert!(downstream.pull(0).await.is_empty());
    assert_eq!(
        downstream.outcome().unwrap().unwrap_err().kind(),
        ErrorKind::Refused
    );
    assert!(running.wait().await.is_err());
}

#[derive(Default)]
struct CancelsAtThree(Option<Subscription>, Vec<u32>);

impl Subscriber<u32> for CancelsAtThree {
    fn on_subscribe(&mut self, subscription: Subscription) {
        self.0.insert(subscription).request(u64::MAX);
    }

    fn on_next(&mut self, item: u32) {
        self.1.push(item);
        if item == 3 {
            self.0.as_ref().unwrap().cancel();
        }
    }

    fn on_error(&mut self, error: Error) {
        panic!("{error} after a cancel");
    }

    fn on_complete(&mut self) {
        panic!("completion after a cancel");
    }
}

#[tokio::test]
async fn a_cancel_inside_on_next_stops_the_burst_at_once() {
    let source = from_iter(0..)
        .edge("e")
        .bounded(capacity!(1000), Wait)
        .boxed();
    assert_eq!(
        source.subscribe(CancelsAtThree::default()).await.unwrap().1,
        [0, 1, 2, 3]
    );
}

// On real time: paused time does not advance while a task is busy.
#[tokio::test(flavor = "current_thread")]
async fn an_endless_source_lets_timers_and_cancel_through() {
    let soon = || tokio::time::sleep(Duration::from_millis(2));
    for keep in [true, false] {
        let endless = || from_iter(0_u64..).filter(move |_| keep);
        let mut graph = Graph::new();
        graph.sink("fused", endless().for_each(drop));
        graph.sink(
            "hop",
            endless().edge("e").bounded(EIGHT, Wait).for_each(drop),
        );
        graph.sink(
            "lossy",
            endless().edge("l").on_backpressure_latest().for_each(drop),
        );
        graph.sink(
            "bridge",
            endless()
                .bounded_elastic("b", EIGHT, EIGHT, drop)
                .for_each(drop),
        );
        let mut running = graph.run().unwrap();
        soon().await;
        running.cancel();
        assert_eq!(
            running.wait().await.unwrap_err().kind(),
            ErrorKind::Cancelled
        );

        tokio::select! {
            () = endless().into_stream().for_each(async |_| ()) => unreachable!(),
            () = soon() => {}
        }
    }
}

#[test]
fn a_configured_capacity_is_checked_once() {
    assert_eq!(Capacity::try_from(0), Err(CapacityError::OutOfRange(0)));
    assert_eq!(
        Capacity::try_from(usize::MAX),
        Err(CapacityError::OutOfRange(usize::MAX))
    );
    assert!(Capacity::try_from((1 << 32) + 1).is_err());
    assert_eq!("8".parse(), Ok(EIGHT));
    assert!(
        "eight"
            .parse::<Capacity>()
            .unwrap_err()
            .to_string()
            .contains("whole number")
    );
    assert_eq!(serde_json::from_str::<Capacity>("8").unwrap(), EIGHT);
    assert!(
        serde_json::from_str::<Capacity>("0")
            .unwrap_err()
            .to_string()
            .contains("from 1 to")
    );
}

#[tokio::test]
async fn a_stream_ends_after_its_error() {
    let source = from_iter(["1", "x", "3"])
        .try_map(str::parse::<u8>)
        .named("parse");
    let items = source
        .into_stream()
        .fold(Vec::new(), async |all, item| push(all, item))
        .await;
    let [Ok(1), Err(error)] = &items[..] else {
        panic!("{items:?}")
    };
    assert_eq!(error.stage(), "parse");
    assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
}
