//! Seeded graphs of random shape, under random demand, stalls, faults, drains and cancels.
//! `checks` says what must hold of each.
//!
//! `RANDOM_GRAPHS=5000..90000` runs other seeds than the default ones.

mod checks;
mod edges;
mod item;
mod maker;
mod model;
mod stages;
mod trial;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use futures::StreamExt as _;
use tokio::runtime::Builder;
use trial::{Case, Setting, trial};

#[test]
fn on_one_thread_with_paused_time() {
    let setting = Setting {
        // Stalls outlast the watchdog's patience, to tempt it into a false report.
        tick: Duration::from_secs(1),
        patience: Duration::from_secs(1_000_000),
        has_threads: false,
    };
    review(seeds(0..600).map(|seed| {
        let mut runtime = Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        runtime.block_on(trial(seed, setting))
    }));
}

#[test]
fn on_several_threads() {
    let setting = Setting {
        tick: Duration::from_micros(300),
        patience: Duration::from_secs(120),
        has_threads: true,
    };
    let mut runtime = Builder::new_multi_thread();
    let runtime = runtime.worker_threads(4).enable_time().build().unwrap();
    // Several at once, since most of a trial is spent waiting for timers.
    let trials = futures::stream::iter(seeds(0..300)).map(|seed| trial(seed, setting));
    review(runtime.block_on(trials.buffer_unordered(8).collect::<Vec<_>>()));
}

fn seeds(default: Range<u64>) -> Range<u64> {
    std::env::var("RANDOM_GRAPHS").map_or(default, |range| {
        let (from, to) = range.split_once("..").expect("a range such as 0..100");
        from.parse().unwrap()..to.parse().unwrap()
    })
}

/// Prints how many graphs met each case, and fails if a long run has missed one.
fn review(trials: impl IntoIterator<Item = Vec<Case>>) {
    let (mut graphs, mut met) = (0, BTreeMap::from(Case::ALL.map(|case| (case, 0))));
    for cases in trials {
        graphs += 1;
        for (case, count) in &mut met {
            *count += u64::from(cases.contains(case));
        }
    }
    println!("{graphs} graphs: {met:?}");
    assert!(graphs < 600 || met.values().all(|&count| count > 0));
}
