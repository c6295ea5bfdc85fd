//! One graph, from its seed to its checks.

use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Outcome, Pace, Snapshot};
use fastrand::Rng;
use futures::FutureExt;
use tokio::time::{sleep, timeout};

use crate::checks::check_ledger;
use crate::maker::{Maker, Source, dawdle};

#[derive(Clone, Copy)]
pub struct Setting {
    /// The unit of every wait.
    pub tick: Duration,
    /// How long before a graph counts as hung.
    pub patience: Duration,
    /// Whether stages may have threads of their own, which paused time would not wait for.
    pub has_threads: bool,
}

/// Something that some graphs must meet, or a check of theirs is idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    Completed,
    Drained,
    Cancelled,
    Failed,
    Panicked,
    Overflowed,
    /// A lossless path delivered items in a whole run.
    Lossless,
    /// A keyed path gave up values in a whole run.
    Conflated,
}

impl Case {
    pub const ALL: [Self; 8] = [
        Self::Completed,
        Self::Drained,
        Self::Cancelled,
        Self::Failed,
        Self::Panicked,
        Self::Overflowed,
        Self::Lossless,
        Self::Conflated,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Complete,
    Drain,
    Cancel,
}

/// A run that is over, and has dropped all that it held.
pub struct Run {
    pub ending: Ending,
    pub outcome: Outcome,
    pub ledger: Snapshot,
}

pub async fn trial(seed: u64, setting: Setting) -> Vec<Case> {
    let mut rng = Rng::with_seed(seed);
    let mut maker = Maker::new(rng.fork(), setting);
    let paces = [capacity!(1), capacity!(7), capacity!(64)].map(Pace::Count);
    let pace = paces.get(rng.usize(..4)).copied().unwrap_or(Pace::Clock);
    let endings = [
        Ending::Complete,
        Ending::Complete,
        Ending::Drain,
        Ending::Cancel,
    ];
    let ending = rng.choice(endings).unwrap();
    // A grace that never runs out cannot cover up a hang.
    let graph = maker
        .graph()
        .with_pace(pace)
        .with_grace(2 * setting.patience);
    let plan = graph.plan();

    let checked = async {
        let run = run(graph, ending, &mut maker).await;
        maker.check(&plan, &run)
    };
    let checked = AssertUnwindSafe(checked).catch_unwind().await;
    checked.unwrap_or_else(|panic| {
        eprintln!("seed {seed}, {pace:?}, {ending:?}\n{}", plan.to_mermaid());
        resume_unwind(panic)
    })
}

async fn run(graph: Graph, ending: Ending, maker: &mut Maker) -> Run {
    let Setting { tick, patience, .. } = maker.setting;
    let mut running = graph.run().unwrap();
    // Paused time would have it sample thousands of times during each stall.
    let is_observed = maker.rng.bool() && maker.setting.has_threads;
    let _observer = is_observed.then(|| running.observe());
    for _ in 0..maker.rng.usize(..60) {
        dawdle(&mut maker.rng, tick).await;
        check_ledger(&running.snapshot());
    }
    match ending {
        Ending::Complete => {}
        Ending::Drain => running.drain(),
        Ending::Cancel => running.cancel(),
    }
    let outcome = timeout(patience, running.wait()).await;
    let outcome = outcome.unwrap_or_else(|_| panic!("it hangs: {:#?}", running.snapshot().edges));
    assert!(running.snapshot().edges.iter().all(|edge| edge.queued == 0));
    maker.requesters.shutdown().await;

    // A blocking call outlives the graph that cancelled it.
    let released = async {
        std::mem::take(&mut maker.senders).join_all().await;
        let probes = || maker.sources.iter().filter_map(Source::probe);
        while maker.census.alive.load(SeqCst) != 0
            || probes().any(|probe| !probe.outstanding().is_empty())
        {
            sleep(tick).await;
        }
    };
    let released = timeout(patience, released).await;
    released.expect("every sender returns, and every item and receipt is dropped");
    Run {
        ending,
        outcome,
        ledger: running.snapshot(),
    }
}
