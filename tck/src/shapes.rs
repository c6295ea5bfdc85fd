//! The publishers under test.

use std::ops::Range;

use dataflow_ops::Boxed;
use dataflow_ops::prelude::*;

/// Below the length of most tests' streams, so that producers have to wait.
const SMALL: Capacity = capacity!(2);

/// `elements` numbers through the publisher called `shape`. With `None`, its sources have failed.
pub fn publisher(shape: &str, elements: Option<i32>) -> Boxed<i32> {
    let all = 0..elements.unwrap_or(0);
    let source = |numbers: Range<i32>| match elements {
        Some(_) => from_iter(numbers).boxed(),
        None => failed("the source has failed"),
    };
    let halves = || [source(0..all.end / 2), source(all.end / 2..all.end)];
    let whole = || source(all.clone());
    match shape {
        "fused" => whole()
            .map(|n| -n)
            .filter(|&n| n <= 0)
            .try_map(|n| i32::try_from(-i64::from(n)))
            .boxed(),
        "edge" => whole().edge("edge").bounded(SMALL, Wait).boxed(),
        "latest_by" => {
            let edge = whole().edge("edge");
            edge.on_backpressure_latest_by(SMALL, Wait, |&n| n).boxed()
        }
        "merge" => renumbered(merge(halves())),
        "fan_in" => renumbered(fan_in(halves()).edge("edge").bounded(SMALL, Wait)),
        "fan_out" => {
            let [tested, other] = whole().fan_out(["tested", "other"]);
            // It outlasts every test's stream but the endless one, which a cancel has to stop.
            let other = other.coupled(SMALL).take(100).count();
            crate::RUNTIME.spawn(async { other.await });
            tested.coupled(SMALL).boxed()
        }
        "bridge" => whole()
            .bounded_elastic("bridge", SMALL, SMALL, |n| n)
            .boxed(),
        _ => panic!("there is no publisher called {shape}"),
    }
}

pub fn failed(cause: &str) -> Boxed<i32> {
    let (inlet, source) = hot("failed").bounded(SMALL, Fail);
    inlet.fail(cause);
    source.boxed()
}

/// The TCK compares what several subscribers get, and inputs may interleave in any order.
fn renumbered(merged: impl Publisher<Item = i32, Receipt = ()> + Send + 'static) -> Boxed<i32> {
    let mut next = 0;
    let number = move |_| {
        next += 1;
        next
    };
    merged.map(number).boxed()
}
