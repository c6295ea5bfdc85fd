//! What every operator owes its task, shown on sources that are always ready.

use dataflow_ops::combine::{merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
use dataflow_ops::overload::{Bypass, InFlight, Priority, Rate, Shedding, Stamped, TokenBucket};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Claim, ProbePublisher, idle, probe_publisher};
use dataflow_ops::{Boxed, ErrorKind};

use crate::{let_it_run, ms, run, run_with};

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

type Probe = ProbePublisher<u64>;
type Operator = fn(Probe) -> Boxed<(), Claim>;

/// Operators on a probe, each with its source text.
fn on_probe() -> Vec<(&'static str, Operator)> {
    fn erased(operator: impl Publisher<Receipt = Claim> + Send + 'static) -> Boxed<(), Claim> {
        operator.map(|_| ()).boxed()
    }
    fn silent() -> Probe {
        probe_publisher().0
    }
    macro_rules! rows {
        ($($source:ident => $operator:expr),+ $(,)?) => {
            vec![$((stringify!($operator), |$source| erased($operator))),+]
        };
    }
    rows![
        s => s.zip(silent()),
        s => s.combine_latest(silent(), |a, b| a + b),
        s => s.with_latest_from(once(1), |a, b| a + b),
        s => merge_sorted_by_key([s, silent()], |&n| n),
        s => s.group_by(FOUR, FOUR, |n| n % 4, |_, group| group),
        s => s.flat_map(Some),
        s => s.throttle(TokenBucket::new(Rate::per_second(FOUR, FOUR))),
        s => s.shed(InFlight::new(FOUR), Shedding::new(0.8, 0.9), |_| Priority::Low),
        s => s.map_optional(Bypass::new(InFlight::new(FOUR), 0.5), |n| n),
    ]
}

#[tokio::test(start_paused = true)]
async fn nothing_is_taken_without_demand() {
    for (name, operator) in on_probe() {
        let (source, upstream) = probe_publisher();
        upstream.push(0..100);
        let (_running, downstream) = run(operator(source));
        idle().await;
        assert_eq!(upstream.emitted(), 0, "{name}");
        downstream.pull(2).await;
        // Until its other input has a value, `combine_latest` follows this one.
        let expected = if name.contains("combine_latest") {
            100
        } else {
            2
        };
        assert_eq!(upstream.emitted(), expected, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn operators_that_go_item_by_item_leave_nothing_waiting_when_downstream_stops() {
    let (source, upstream) = probe_publisher();
    upstream.push(0..100);
    let chain = source
        .shed(InFlight::new(FOUR), Shedding::new(0.8, 0.9), |_| {
            Priority::Low
        })
        .map_optional(Bypass::new(InFlight::new(FOUR), 0.5), |n| n)
        .with_latest_from(once(1), |n, one| n + one)
        .flat_map(Some);
    let (_running, downstream) = run(chain.take_while(|&n| n < 3));
    assert_eq!(downstream.pull(100).await, [1, 2]);
    assert_eq!((upstream.emitted(), upstream.abandoned()), (3, vec![]));
}

#[tokio::test(start_paused = true)]
async fn an_input_that_is_busy_but_gives_nothing_starves_nothing_beside_it() {
    let nothing = || from_iter(0_u64..).filter(|_| false);
    let pairs = || from_iter([1, 2]).chunks(capacity!(2)).map(|pair| pair[1]);
    let then_nothing = || once(0).concat(nothing());
    for operator in [
        pairs().with_latest_from(then_nothing(), |n, _| n).boxed(),
        pairs().combine_latest(then_nothing(), |&n, _| n).boxed(),
        then_nothing()
            .flat_map_merge(FOUR, move |_| pairs())
            .boxed(),
        then_nothing().switch_map(move |_| pairs()).boxed(),
        then_nothing()
            .group_by(FOUR, FOUR, |_| (), move |(), _| pairs())
            .boxed(),
    ] {
        let (_running, downstream) = run_with(Capacity::ONE, operator);
        downstream.request(1);
        let_it_run().await;
        assert_eq!(downstream.take(), [2]);
    }
}
