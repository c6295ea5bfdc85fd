//! Operators that run a future or a stream for each item, and retry.

use std::iter::repeat_n;
use std::time::Duration;

use dataflow_ops::overload::Bypass;
use dataflow_ops::prelude::*;
use dataflow_ops::resilience::{Aimd, Failure, Limiter, Retry};
use dataflow_ops::testkit::{Conformance, Token};

use crate::{ends_on_the_last, unary, unchanged};

const THREE: Capacity = capacity!(3);

/// Ready at once for a quarter of the values, and otherwise after up to 3 ms.
async fn slow(token: Token) -> Token {
    if let wait @ 1.. = token.value() % 4 {
        tokio::time::sleep(Duration::from_millis(wait)).await;
    }
    token
}

async fn poisoned_below_five(token: Token) -> Result<Token, Failure<()>> {
    match slow(token).await {
        token if token.value() >= 5 => Ok(token),
        token if token.value() == 0 => Err(Failure::Permanent(())),
        _ => Err(Failure::Overloaded(())),
    }
}

/// Unwinds without the panic hook, which would print.
fn unless_seven(token: Token) -> Token {
    if token.value() == 7 {
        std::panic::resume_unwind(Box::new("seven"));
    }
    token
}

async fn panics_at_seven(token: Token) -> Token {
    unless_seven(slow(token).await)
}

fn without_sevens(inputs: &[Vec<u64>]) -> Vec<u64> {
    inputs[0].iter().copied().filter(|&n| n != 7).collect()
}

fn aimd() -> Limiter {
    Limiter::aimd(Aimd::new(capacity!(5), Duration::from_millis(2)))
}

fn retry() -> Retry {
    Retry::new(THREE, Duration::from_millis(2), Duration::from_millis(3)).with_seed(1)
}

/// Each value with the attempts of its dead letter, or with zero.
fn with_attempts(inputs: &[Vec<u64>]) -> Vec<(u64, usize)> {
    let attempts = |value| match value {
        0 => 1,
        1..5 => 3,
        _ => 0,
    };
    inputs[0].iter().map(|&n| (n, attempts(n))).collect()
}

/// From none to two copies.
fn copies(token: Token) -> impl Publisher<Item = Token, Receipt = ()> + Send {
    let count = token.value() as usize % 3;
    from_iter(repeat_n(token, count))
}

fn slow_copies(token: Token) -> impl Publisher<Item = Token, Receipt = ()> + Send {
    from_iter([token])
        .map_async(capacity!(1), slow)
        .concat_map(copies)
}

fn copied(inputs: &[Vec<u64>]) -> Vec<u64> {
    let copies = |&n: &u64| repeat_n(n, n as usize % 3);
    inputs[0].iter().flat_map(copies).collect()
}

fn keeps_each_keys_order(inputs: &[Vec<u64>], outputs: &[u64], whole: bool) -> bool {
    (0..5).all(|key| {
        let of_key = |all: &[u64]| Vec::from_iter(all.iter().copied().filter(|n| n % 5 == key));
        let (given, got) = (of_key(&inputs[0]), of_key(outputs));
        given.starts_with(&got) && (!whole || given == got)
    })
}

table! {
    map_async: unary(|s| s.map_async(THREE, slow)).emits(unchanged);
    map_async_one_at_a_time: unary(|s| s.map_async(capacity!(1), slow)).emits(unchanged);
    map_async_unordered: unary(|s| s.map_async(THREE, slow).unordered())
        .emits_in_any_order(unchanged);
    map_async_by_key: unary(|s| s.map_async(capacity!(8), slow).ordered_by_key(|t| t.value() % 5))
        .satisfies(keeps_each_keys_order);
    map_async_in_a_bulkhead: unary(|s| s.map_async(Limiter::bulkhead(THREE), slow))
        .emits(unchanged);
    map_async_by_key_under_aimd:
        unary(|s| s.map_async(aimd(), slow).ordered_by_key(|t| t.value() % 5))
            .satisfies(keeps_each_keys_order);
    map_async_twice_on_one_limiter_behind_latest: unary(|s| {
        let limiter = aimd();
        let latest = s.edge("e").on_backpressure_latest();
        latest.map_async(limiter.clone(), slow).map_async(limiter, slow)
    }).satisfies(ends_on_the_last);
    map_async_skipping_panics: unary(|s| s.map_async(THREE, panics_at_seven).skip_panics())
        .emits(without_sevens);
    map_async_by_key_skipping_panics: unary(|s| {
        s.map_async(aimd(), panics_at_seven).skip_panics().ordered_by_key(|t| t.value() % 5)
    }).satisfies(|i, o, whole| keeps_each_keys_order(&[without_sevens(i)], o, whole));
    map_async_bypassed: unary(|s| {
        let depth = Depth::new();
        let queued = s.edge("e").report_depth(&depth).bounded(THREE, Wait);
        queued.map_async(THREE, Bypass::new(depth, 0.5).around(slow))
    }).emits(unchanged);
    map_skipping_panics: unary(|s| s.map(unless_seven).skip_panics()).emits(without_sevens);
    concat_map: unary(|s| s.concat_map(copies)).emits(copied);
    concat_map_of_slow_streams: unary(|s| s.concat_map(slow_copies)).emits(copied);
    flat_map_merge: unary(|s| s.flat_map_merge(THREE, slow_copies)).emits_in_any_order(copied);
    switch_map: unary(|s| s.switch_map(|t| from_iter([t]).map_async(capacity!(1), slow)))
        .satisfies(ends_on_the_last);
    map_async_retry: Conformance::new(
        |s| s.add().map_async_retry(aimd(), retry(), poisoned_below_five),
        |result| match result {
            Ok(token) => (token.value(), 0),
            Err(letter) => (letter.item.value(), letter.attempts),
        },
    ).emits(with_attempts);
    dead_letters: Conformance::new(
        |s| {
            let results = s.add().map_async_retry(THREE, retry(), poisoned_below_five);
            let (done, dead) = results.dead_letters(["done", "dead"]);
            let done = done.bounded(THREE, Wait).map(|token| (token, 0));
            let dead = dead.bounded(THREE, Wait).map(|letter| (letter.item, letter.attempts));
            fan_in([done.boxed(), dead.boxed()]).edge("both").bounded(THREE, Wait)
        },
        |(token, attempts)| (token.value(), *attempts),
    ).emits_in_any_order(with_attempts);
}
