use std::time::Duration;

use dataflow_core::{Graph, Publisher, Reason, Snapshot};

use super::{ProbePublisher, Token, Tokens, probe_publisher, probe_subscriber};
use crate::SinkExt;

/// Stalls the sink of a pipeline, and fails if its source goes on while items pile up.
///
/// `build` puts the pipeline on a source that is offered ever more items. It passes once the
/// source is held back, or once the ledger counts discards while the tokens alive stay level. The
/// compiler cannot see a queue inside a closure or a foreign `Stream`; this can.
///
/// ```
/// use dataflow_ops::prelude::*;
/// use dataflow_ops::testkit::assert_backpressured;
///
/// assert_backpressured(|source| source.edge("ticks").bounded(capacity!(64), DropOldest));
/// ```
///
/// # Panics
///
/// If items pile up, if the pipeline fails, or if this is called inside a tokio runtime.
pub fn assert_backpressured<P>(build: impl FnOnce(ProbePublisher<Token>) -> P)
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    super::paused_runtime().block_on(async {
        let (source, upstream) = probe_publisher();
        let (subscriber, downstream) = probe_subscriber();
        let mut graph = Graph::new();
        graph.sink("stalled", build(source).subscribe(subscriber));
        let bound = graph.plan().holds();
        let running = graph.run().expect("the graph starts");

        let tokens = Tokens::default();
        let (mut offered, mut before) = (0, None::<Reading>);
        while offered < (16 * bound).max(1 << 17) {
            let (from, maker) = (offered, tokens.clone());
            offered = (2 * from).max(1024);
            upstream.push((from..offered).map(move |n| maker.make(n as u64)));
            tokio::time::sleep(Duration::from_secs(1)).await;
            if let Some(Err(error)) = downstream.outcome() {
                panic!("the pipeline failed: {error}");
            }
            let now = Reading::new(upstream.emitted(), tokens.alive(), &running.snapshot());
            if before
                .replace(now)
                .is_some_and(|before| now.is_level_with(before))
            {
                return;
            }
        }
        let Reading {
            taken,
            filtered,
            lost,
            ..
        } = before.expect("there was a round");
        panic!(
            "not backpressured: with its sink stalled it took {taken} items and discarded {}, but \
             its plan holds at most {bound}",
            filtered + lost,
        );
    });
}

#[derive(Clone, Copy)]
struct Reading {
    taken: u64,
    alive: usize,
    filtered: u64,
    lost: u64,
}

impl Reading {
    fn new(taken: usize, alive: usize, snapshot: &Snapshot) -> Self {
        let edges = snapshot.edges.iter().map(|edge| edge.discarded);
        let all = edges.chain(snapshot.stages.iter().map(|stage| stage.discarded));
        let filtered = all.clone().map(|discards| discards[Reason::Filtered]).sum();
        Self {
            taken: taken as u64,
            alive,
            filtered,
            lost: all.map(|discards| discards.total()).sum::<u64>() - filtered,
        }
    }

    /// A filter in front of a hidden queue discards too, so only a policy's discards excuse a
    /// source that goes on.
    fn is_level_with(self, before: Self) -> bool {
        let held_back = self.taken - before.taken <= self.filtered - before.filtered;
        held_back || (self.lost > before.lost && self.alive <= before.alive)
    }
}
