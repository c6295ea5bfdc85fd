use std::time::Duration;

use dataflow_ops::Depth;
use dataflow_ops::combine::{merge, merge_by_priority, merge_sorted_by_key, merge_weighted};
use dataflow_ops::overload::{
    Bypass, KeyedBuckets, Priority, Rate, Refused, Shedding, Stamped, TokenBucket,
};
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Claim, Conformance, Sources, Token};

use crate::{is_subsequence, unary, unchanged};

const THREE: Capacity = capacity!(3);
const FIVE: Capacity = capacity!(5);
const RATE: Rate = Rate::per_second(capacity!(400), THREE);
const LIFE: Duration = Duration::from_millis(4);

fn key(token: &Token) -> u64 {
    token.value() % 5
}

fn charge(token: &Token) -> (u64, u32) {
    (key(token), token.value() as u32 / 4)
}

fn priority(token: &Token) -> Priority {
    [Priority::Low, Priority::Normal, Priority::Critical][token.value() as usize % 3]
}

fn admitted_or_not(result: &Result<Token, Refused<Token>>) -> u64 {
    let token = result.as_ref().unwrap_or_else(|refused| &refused.item);
    token.value()
}

/// Three inputs whose items carry their input's position.
fn labelled(
    sources: &mut Sources,
) -> [impl Publisher<Item = (usize, Token), Receipt = Claim> + Send + use<>; 3] {
    [0, 1, 2].map(|input| sources.add().map(move |token| (input, token)))
}

fn label(item: &(usize, Token)) -> (usize, u64) {
    (item.0, item.1.value())
}

/// Each item with its position, so that a result shows which items it came from.
fn numbered(
    sources: &mut Sources,
) -> impl Publisher<Item = (usize, u64), Receipt = Claim> + Send + use<> {
    let mut positions = 0..;
    let number = move |token: Token| (positions.next().unwrap(), token.value());
    sources.add().map(number)
}

fn agrees(
    expected: impl Iterator<Item = u64>,
    got: impl Iterator<Item = u64>,
    whole: bool,
) -> bool {
    let (expected, got): (Vec<_>, Vec<_>) = (expected.collect(), got.collect());
    expected.starts_with(&got) && (!whole || expected == got)
}

fn interleaves(inputs: &[Vec<u64>], outputs: &[(usize, u64)], whole: bool) -> bool {
    inputs.iter().enumerate().all(|(input, values)| {
        let own = outputs.iter().filter(|output| output.0 == input);
        agrees(values.iter().copied(), own.map(|output| output.1), whole)
    })
}

fn keeps_order_within_keys(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    (0..5).all(|key| {
        let of_key = |values: &[u64]| Vec::from(values).into_iter().filter(move |n| n % 5 == key);
        agrees(of_key(&inputs[0]), of_key(outputs), whole)
    })
}

fn least_head_first(inputs: &[Vec<u64>]) -> Vec<(usize, u64)> {
    let mut rests: Vec<&[u64]> = inputs.iter().map(Vec::as_slice).collect();
    let next = || {
        let heads = rests.iter().enumerate();
        let (value, input) = heads
            .filter_map(|(i, rest)| Some((*rest.first()?, i)))
            .min()?;
        rests[input] = &rests[input][1..];
        Some((input, value))
    };
    std::iter::from_fn(next).collect()
}

type Pair = [(usize, u64); 2];

fn are_real(inputs: &[Vec<u64>], outputs: &[Pair]) -> bool {
    let is_real = |pair: &Pair| (0..2).all(|side| inputs[side][pair[side].0] == pair[side].1);
    outputs.iter().all(is_real)
}

fn moves_one_side_at_a_time(inputs: &[Vec<u64>], outputs: &[Pair], whole: bool) -> bool {
    let positions: Vec<_> = outputs.iter().map(|[a, b]| (a.0, b.0)).collect();
    let is_one_step = |step: &[(usize, usize)]| {
        let (a, b) = step[0];
        [(a + 1, b), (a, b + 1)].contains(&step[1])
    };
    let last = |side: usize| inputs[side].len().checked_sub(1);
    are_real(inputs, outputs)
        && positions.windows(2).all(is_one_step)
        && (!whole || positions.last().copied() == last(0).zip(last(1)))
}

fn pairs_each_with_a_later_value(inputs: &[Vec<u64>], outputs: &[Pair], whole: bool) -> bool {
    let main = outputs.iter().map(|[item, _]| item.1);
    are_real(inputs, outputs)
        && outputs.is_sorted_by_key(|[_, side]| side.0)
        && agrees(
            inputs[0].iter().copied(),
            main,
            whole && !inputs[1].is_empty(),
        )
}

fn keeps_critical_items(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    let critical = |values: &[u64]| Vec::from(values).into_iter().filter(|n| n % 3 == 2);
    is_subsequence(inputs, outputs, whole) && agrees(critical(&inputs[0]), critical(outputs), whole)
}

table! {
    concat: Conformance::new(|s| s.add().concat(s.add()), Token::value).emits(<[_]>::concat);
    zip: Conformance::new(|s| s.add().zip(s.add()), |(a, b)| (a.value(), b.value()))
        .ending_early()
        .emits(|i| i[0].iter().copied().zip(i[1].iter().copied()).collect());
    zip_behind_latest: Conformance::new(
        |s| s.add().edge("e").on_backpressure_latest().zip(s.add()),
        |(_, b)| b.value(),
    ).ending_early().satisfies(|i, o, _| i[1].starts_with(o));
    combine_latest: Conformance::new(
        |s| numbered(s).combine_latest(numbered(s), |&a, &b| [a, b]),
        Pair::clone,
    ).ending_early().satisfies(moves_one_side_at_a_time);
    with_latest_from: Conformance::new(
        |s| numbered(s).with_latest_from(numbered(s), |a, &b| [a, b]),
        Pair::clone,
    ).ending_early().satisfies(pairs_each_with_a_later_value);
    merged: Conformance::new(|s| merge(labelled(s)), label).satisfies(interleaves);
    merged_by_weight: Conformance::new(
        |s| merge_weighted([Capacity::ONE, THREE, FIVE].into_iter().zip(labelled(s))),
        label,
    ).satisfies(interleaves);
    merged_by_priority: Conformance::new(|s| merge_by_priority(labelled(s)), label)
        .satisfies(interleaves);
    merged_in_order: Conformance::new(|s| merge_sorted_by_key(labelled(s), |i| i.1.value()), label)
        .emits(least_head_first);

    partition: unary(|s| {
        let edges = s.partition(["even", "odd"], |t| key(t) as usize % 2);
        merge(edges.map(|edge| edge.bounded(THREE, Wait)))
    }).satisfies(keeps_order_within_keys);
    balance: unary(|s| merge(s.balance(["a", "b", "c"]).map(|edge| edge.bounded(THREE, Wait))))
        .emits_in_any_order(unchanged);
    split: unary(|s| {
        let route = |t| if key(&t) < 2 { Either::Left(t) } else { Either::Right(t) };
        let (low, high) = s.split(["low", "high"], route);
        merge([low.bounded(THREE, Wait), high.bounded(THREE, Wait)])
    }).satisfies(keeps_order_within_keys);
    partition_by_key: unary(|s| {
        s.partition_by_key("lanes", THREE, THREE, key, |lane| lane).bounded(THREE, Wait)
    }).satisfies(keeps_order_within_keys);
    group_by: unary(|s| s.group_by(FIVE, THREE, key, |_, group| group))
        .satisfies(keeps_order_within_keys);
    group_by_with_groups_that_finish: unary(|s| s.group_by(FIVE, THREE, key, |_, g| g.take(2)))
        .satisfies(keeps_order_within_keys);
    group_by_with_more_keys_than_places: unary(|s| s.group_by(THREE, THREE, key, |_, g| g.take(1)))
        .satisfies(keeps_order_within_keys);
    // Plain values, because what a group's pipeline holds is not in the plan.
    group_by_with_groups_that_wait: Conformance::new(
        |s| s.add().group_by(FIVE, THREE, key, |_, group| {
            group.map(|token| token.value()).throttle(TokenBucket::new(RATE))
        }),
        u64::clone,
    ).satisfies(keeps_order_within_keys);

    throttle: unary(|s| s.throttle(TokenBucket::new(RATE))).emits(unchanged);
    throttle_by: unary(|s| s.throttle_by(KeyedBuckets::new(THREE, RATE), charge)).emits(unchanged);
    rate_limit: Conformance::new(|s| s.add().rate_limit(TokenBucket::new(RATE)), admitted_or_not)
        .emits(unchanged);
    rate_limit_by: Conformance::new(
        |s| s.add().rate_limit_by(KeyedBuckets::new(THREE, RATE), charge),
        admitted_or_not,
    ).emits(unchanged);
    shed: unary(|s| {
        let depth = Depth::new();
        let admitted = s.shed(depth.clone(), Shedding::new(0.4, 0.8), priority);
        admitted.edge("e").report_depth(&depth).bounded(FIVE, Wait)
    }).satisfies(keeps_critical_items);
    map_optional: unary(|s| {
        let depth = Depth::new();
        let queued = s.edge("e").report_depth(&depth).bounded(FIVE, Wait);
        queued.map_optional(Bypass::new(depth, 0.5), |token| token)
    }).emits(unchanged);
    expire: unary(|s| s.map(Stamped::now).edge("e").bounded(FIVE, Wait).expire(LIFE))
        .satisfies(is_subsequence);
    expire_by: unary(|s| {
        s.expire_by(LIFE, |t| tokio::time::Instant::now() - Duration::from_millis(t.value()))
    }).emits(|i| i[0].iter().copied().filter(|&age| age <= 4).collect());
}
