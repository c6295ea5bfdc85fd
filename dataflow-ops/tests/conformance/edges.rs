use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Conformance, Token};
use dataflow_ops::{balance, partition};

use crate::{is_subsequence, unary, unchanged};

const THREE: Capacity = capacity!(3);

fn key(token: &Token) -> u64 {
    token.value() % 5
}

fn ends_on_each_last_value(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    let last = |values: &[u64], key| values.iter().copied().rfind(|value| value % 5 == key);
    !whole || (0..5).all(|key| last(&inputs[0], key) == last(outputs, key))
}

fn keeps_the_sum(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    let (given, got) = (inputs[0].iter().sum::<u64>(), outputs.iter().sum());
    if whole { given == got } else { given >= got }
}

fn twice(inputs: &[Vec<u64>]) -> Vec<u64> {
    inputs[0].repeat(2)
}

table! {
    wait: unary(|s| s.edge("e").bounded(THREE, Wait)).emits(unchanged);
    wait_with_one_place: unary(|s| s.edge("e").bounded(capacity!(1), Wait)).emits(unchanged);
    two_edges: unary(|s| s.edge("a").bounded(capacity!(64), Wait).edge("b").bounded(THREE, Wait))
        .emits(unchanged);
    wait_then_shed: unary(|s| s.edge("e").bounded(THREE, WaitThenShed(Duration::from_millis(3))))
        .satisfies(is_subsequence);
    drop_newest: unary(|s| s.edge("e").bounded(THREE, DropNewest)).satisfies(is_subsequence);
    drop_oldest: unary(|s| s.edge("e").bounded(THREE, DropOldest)).satisfies(|i, o, whole| {
        is_subsequence(i, o, whole) && (!whole || i[0].last() == o.last())
    });
    latest: unary(|s| s.edge("e").on_backpressure_latest()).satisfies(|i, o, whole| {
        is_subsequence(i, o, whole) && (!whole || i[0].last() == o.last())
    });
    latest_by_key: unary(|s| s.edge("e").on_backpressure_latest_by(THREE, Wait, key))
        .satisfies(ends_on_each_last_value);
    conflate: Conformance::new(
        |s| s.add().map(|t| t.value()).edge("e").conflate(|sum, n| *sum += n),
        u64::clone,
    ).satisfies(keeps_the_sum);
    conflate_by_key: Conformance::new(
        |s| s.add().map(|t| (key(&t), t.value())).edge("e")
            .conflate_by(THREE, Wait, |item| item.0, |sum, item| sum.1 += item.1),
        |item| item.1,
    ).satisfies(keeps_the_sum);
    fan_in_of_three: Conformance::new(
        |s| fan_in([s.add(), s.add(), s.add()]).edge("e").bounded(THREE, Wait),
        Token::value,
    ).emits_in_any_order(<[_]>::concat);
    split: Conformance::new(
        |s| {
            let route = |t: Token| if t.value() < 5 { Either::Left(t) } else { Either::Right(t) };
            let (low, high) = fan_in([s.add(), s.add()]).split(["low", "high"], route);
            let both = [low.bounded(THREE, Wait), high.bounded(THREE, Wait)];
            fan_in(both).edge("both").bounded(THREE, Wait)
        },
        Token::value,
    ).emits_in_any_order(<[_]>::concat);
    coupled_fan_out: unary(|s| {
        fan_in(s.fan_out(["a", "b"]).map(|b| b.coupled(THREE))).edge("both").bounded(THREE, Wait)
    }).emits_in_any_order(twice);
    decoupled_fan_out: Conformance::new(
        |s| {
            let [only] = s.add().map(|t| t.value()).fan_out(["only"]);
            only.decoupled().bounded(THREE, DropNewest)
        },
        u64::clone,
    ).satisfies(is_subsequence);
    partitioned: unary(|s| {
        let lanes = partition(s, ["even", "odd"], |t| t.value() as usize % 2);
        fan_in(lanes.into_iter().map(|l| l.bounded(THREE, Wait))).edge("both").bounded(THREE, Wait)
    }).emits_in_any_order(unchanged);
    balanced: unary(|s| {
        let lanes = balance(s, ["a", "b", "c"]).into_iter().map(|l| l.bounded(THREE, Wait));
        fan_in(lanes).edge("all").bounded(THREE, Wait)
    }).emits_in_any_order(unchanged);
    sub_pipeline: unary(|s| s.via("sub", |input| input.edge("e").bounded(THREE, Wait))).emits(unchanged);
    weighed: unary(|s| s.edge("e").weighed(30, |t| t.value() as usize).bounded(THREE, Wait))
        .emits(unchanged);
    restarted_source: Conformance::new(
        |s| {
            let mut only = Some(s.add());
            restart(Retry::new(capacity!(1), Duration::ZERO, Duration::ZERO), move || only.take().unwrap())
        },
        Token::value,
    ).emits(unchanged);
    restarted_run: unary(|s| {
        let retry = Retry::new(Capacity::MAX, Duration::from_millis(2), Duration::from_millis(2));
        s.restarting(retry, |input| input.try_map(|t| if t.value() == 7 { Err("seven") } else { Ok(t) }))
    }).ending_early().emits(|inputs| inputs[0].iter().copied().filter(|&n| n != 7).collect());
    bridge: unary(|s| s.bounded_elastic("call", THREE, capacity!(5), |t| t)).emits(unchanged);
    unordered_bridge: unary(|s| s.bounded_elastic("call", THREE, capacity!(5), |t| t).unordered())
        .emits_in_any_order(unchanged);
}
