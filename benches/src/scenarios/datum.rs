//! datum-core, the nearest peer in Rust, in the scenarios that it has the operators for.

use std::future::ready;

use datum::Source;

use super::fused::{is_firm, resize, widen};
use super::operators::{burst_of, combine, summarise};
use crate::tick::{Tick, share, ticks};
use crate::{Contender, Scenario};

fn source(items: u64) -> Source<Tick> {
    Source::from_fn_iter(move || ticks(items))
}

fn merged(items: u64, inputs: u64) -> Source<Tick> {
    let input = move |part| Source::from_fn_iter(move || share(items, part, inputs));
    input(0).merge_all((1..inputs).map(input), false)
}

/// Adds it to the peers of `scenario`, if it can do that job.
pub fn join(mut scenario: Scenario) -> Scenario {
    let job: fn(u64) -> Source<Tick> = match scenario.name {
        "fused" => |n| source(n).map(widen).filter(is_firm).map(resize),
        "hop" => |n| source(n).async_boundary_with_buffer(1024),
        "hop_small" => |n| source(n).async_boundary_with_buffer(16),
        "op/chunks" => |n| source(n).grouped(64).map(summarise),
        "op/flat_map" => |n| source(n).map_concat(|tick| burst_of(tick, tick.bid % 8)),
        "op/map_async" => |n| source(n).map_async(64, |tick| ready(Ok(tick))),
        "op/merge/40" => |n| merged(n, 40),
        "op/zip" => |n| source(n).zip_with(source(n), combine),
        _ => return scenario,
    };
    scenario
        .peers
        .push(Contender::new("datum-core", move |items| async move {
            let sum = job(items)
                .run_fold(0, Tick::add_to)
                .expect("the stream starts");
            sum.await.expect("the stream completes")
        }));
    scenario
}
