use std::collections::{BTreeMap, HashMap};
use std::iter::repeat_n;
use std::time::Duration;

use dataflow_ops::policy::Suits;
use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{Claim, Conformance, ProbePublisher, Token};
use dataflow_ops::time::Tumbling;
use dataflow_ops::{BoxError, kind};

use crate::{ends_on_the_last, is_subsequence, unary, unchanged};

const THREE: Capacity = capacity!(3);
const SOON: Duration = Duration::from_millis(4);
const NEVER: Duration = Duration::MAX;

fn values(inputs: &[Vec<u64>]) -> impl Iterator<Item = u64> {
    inputs[0].iter().copied()
}

/// A check of an operator that emits plain numbers. One that keeps copies of its items needs
/// those, since a token that outlives its receipt looks like an early settlement.
fn numeric<P>(operator: impl Fn(ProbePublisher<Token>) -> P + 'static) -> Conformance<u64, u64>
where
    P: Publisher<Item = u64, Receipt = Claim> + Send + 'static,
{
    Conformance::new(move |sources| operator(sources.add()), u64::clone)
}

fn chunked<P>(
    operator: impl Fn(ProbePublisher<Token>) -> P + 'static,
) -> Conformance<Vec<Token>, Vec<u64>>
where
    P: Publisher<Item = Vec<Token>, Receipt = Claim> + Send + 'static,
{
    Conformance::new(
        move |sources| operator(sources.add()),
        |chunk: &Vec<Token>| chunk.iter().map(Token::value).collect(),
    )
}

fn is_cut_into_threes_or_less(inputs: &[Vec<u64>], chunks: &[Vec<u64>], whole: bool) -> bool {
    let joined = chunks.concat();
    chunks.iter().all(|chunk| (1..=3).contains(&chunk.len()))
        && inputs[0].starts_with(&joined)
        && (!whole || inputs[0] == joined)
}

fn running_sum_below_300(sum: &mut u64, n: u64) -> Option<u64> {
    *sum += n;
    (*sum < 300).then_some(*sum)
}

fn changes_by_key(values: &[u64]) -> Vec<u64> {
    let mut last = HashMap::new();
    let changes = values.iter().filter(|&&n| last.insert(n % 5, n) != Some(n));
    changes.copied().collect()
}

/// A window's start in seconds, its key, and the sum of its values.
type Sum = (u64, u64, u64);

/// Windows of 4 s with 3 s of lateness, over items whose times creep up and jitter.
fn windowed(
    open: Capacity,
    policy: impl Suits<kind::Decoupled> + Copy + 'static,
) -> Conformance<Sum, Sum> {
    let seconds = Duration::from_secs;
    let shape = Tumbling::new(seconds(4)).with_lateness(seconds(3));
    Conformance::new(
        move |sources| {
            let windows = sources.add().enumerate().tumbling_windows(
                open,
                policy,
                shape,
                move |(n, t)| (t.value() % 3, seconds(event_time(*n, t.value()))),
                |(_, t)| t.value(),
                |sum, (_, t)| *sum += t.value(),
            );
            windows.map(|window| (window.span.start.as_secs(), window.key, window.value))
        },
        Sum::clone,
    )
}

fn event_time(position: usize, value: u64) -> u64 {
    position as u64 / 2 + value / 2
}

fn window_sums(inputs: &[Vec<u64>]) -> Vec<Sum> {
    let (mut latest, mut sums) = (0, BTreeMap::new());
    for (position, value) in values(inputs).enumerate() {
        let time = event_time(position, value);
        let start = time / 4 * 4;
        latest = latest.max(time);
        if start + 4 + 3 > latest {
            *sums.entry((start, value % 3)).or_default() += value;
        }
    }
    let sums = sums.into_iter();
    sums.map(|((start, key), sum)| (start, key, sum)).collect()
}

fn invents_nothing(inputs: &[Vec<u64>], outputs: &[Sum], _whole: bool) -> bool {
    let full = window_sums(inputs);
    outputs.is_sorted_by_key(|sum| sum.0)
        && outputs.iter().all(|got| {
            full.iter()
                .any(|all| (all.0, all.1) == (got.0, got.1) && all.2 >= got.2)
        })
}

table! {
    map: numeric(|s| s.map(|t| t.value() * 2)).emits(|i| values(i).map(|n| n * 2).collect());
    try_map: unary(|s| s.try_map(Ok::<_, BoxError>)).emits(unchanged);
    filter: unary(|s| s.filter(|t| t.value() > 9))
        .emits(|i| values(i).filter(|&n| n > 9).collect());
    filter_map: unary(|s| s.filter_map(|t| (t.value() > 9).then_some(t)))
        .emits(|i| values(i).filter(|&n| n > 9).collect());
    boxed: unary(|s| s.boxed()).emits(unchanged);
    flat_map: unary(|s| s.flat_map(|t| repeat_n(t.clone(), t.value() as usize % 4)))
        .emits(|i| values(i).flat_map(|n| repeat_n(n, n as usize % 4)).collect());
    flat_map_of_unknown_length: numeric(|s| {
        s.flat_map(|t| (0..).take_while(move |&n| n < t.value()))
    }).emits(|i| values(i).flat_map(|n| 0..n).collect());
    scan: numeric(|s| s.scan(0, |sum, t| running_sum_below_300(sum, t.value())))
        .ending_early()
        .emits(|i| values(i).scan(0, running_sum_below_300).collect());
    inspect: unary(|s| s.inspect(|t| assert!(t.value() < 20))).emits(unchanged);
    enumerate: Conformance::new(|s| s.add().enumerate(), |(n, t)| (*n, t.value()))
        .emits(|i| values(i).enumerate().collect());
    distinct_until_changed: numeric(|s| s.map(|t| t.value() / 8).distinct_until_changed())
        .emits(|i| i[0].chunk_by(|a, b| a / 8 == b / 8).map(|run| run[0] / 8).collect());
    distinct_by_key: unary(|s| {
        s.distinct_until_changed_by(capacity!(5), |t| (t.value() % 5, t.value()))
    }).emits(|i| changes_by_key(&i[0]));
    distinct_by_too_many_keys: unary(|s| {
        s.distinct_until_changed_by(THREE, |t| (t.value() % 5, t.value()))
    }).satisfies(|i, o, whole| {
        is_subsequence(i, o, whole) && (!whole || changes_by_key(o) == changes_by_key(&i[0]))
    });

    take: unary(|s| s.take(9)).ending_early().emits(|i| values(i).take(9).collect());
    take_while: unary(|s| s.take_while(|t| t.value() > 0))
        .ending_early()
        .emits(|i| values(i).take_while(|&n| n > 0).collect());
    take_until: unary(|s| s.take_until(tokio::time::sleep(10 * SOON)))
        .satisfies(|i, o, _| i[0].starts_with(o));
    take_until_never: unary(|s| s.take_until(std::future::pending::<()>())).emits(unchanged);
    skip: unary(|s| s.skip(9)).emits(|i| values(i).skip(9).collect());
    skip_while: unary(|s| s.skip_while(|t| t.value() > 3))
        .emits(|i| values(i).skip_while(|&n| n > 3).collect());

    chunks: chunked(|s| s.chunks(THREE)).emits(|i| i[0].chunks(3).map(Vec::from).collect());
    chunks_timeout: chunked(|s| s.chunks_timeout(THREE, SOON))
        .satisfies(is_cut_into_threes_or_less);
    ready_chunks: chunked(|s| s.ready_chunks(THREE)).satisfies(is_cut_into_threes_or_less);
    sample: unary(|s| s.sample(SOON)).satisfies(ends_on_the_last);
    debounce: unary(|s| s.debounce(SOON)).satisfies(ends_on_the_last);
    timeout: unary(|s| s.timeout(NEVER)).emits(unchanged);
    idle_timeout: unary(|s| s.idle_timeout(NEVER)).emits(unchanged);
    timeouts_that_fire: unary(|s| s.timeout(SOON).idle_timeout(5 * SOON).recover(|_| Ok(None)))
        .absorbing_errors()
        .satisfies(|i, o, _| i[0].starts_with(o));
    tumbling_windows: windowed(capacity!(9), Fail).emits_in_any_order(window_sums);
    windows_dropping_newest: windowed(THREE, DropNewest).satisfies(invents_nothing);
    windows_dropping_oldest: windowed(THREE, DropOldest).satisfies(invents_nothing);

    map_err: unary(|s| s.map_err(|error| format!("worse: {error}"))).emits(unchanged);
    recover: numeric(|s| {
        s.map(|t| t.value()).edge("e").bounded(THREE, Wait).recover(|_| Ok(Some(99)))
    }).absorbing_errors().satisfies(|i, o, whole| {
        let passed = o.strip_suffix(&[99]).unwrap_or(o);
        i[0].starts_with(passed) && (!whole || i[0] == passed)
    });
    recover_declining: unary(|s| s.recover(Err)).emits(unchanged);
    divert_errors: unary(|s| {
        let results = s.map(|t| if t.value() < 15 { Ok(t) } else { Err(t) });
        let (good, bad) = results.divert_errors(["good", "bad"]);
        let both = [good.bounded(THREE, Wait), bad.bounded(THREE, Wait)];
        fan_in(both).edge("both").bounded(THREE, Wait)
    }).emits_in_any_order(unchanged);
    on_terminate: unary(|s| s.on_terminate(drop)).emits(unchanged);
}
