//! The operators that keep state for each key, against simple models and on virtual time.

mod resequence;
mod scan;

use dataflow_ops::prelude::*;
use dataflow_ops::testkit::{
    Downstream, ProbePublisher, Upstream, probe_publisher, probe_subscriber,
};
use dataflow_ops::{Pace, Running};

/// Runs `operator` between two probes.
fn between_probes<T, P>(
    operator: impl FnOnce(ProbePublisher<T>) -> P,
) -> (Upstream<T>, Downstream<P::Item>, Running)
where
    P: Publisher<Item: Send + 'static, Receipt: Send + 'static> + Send + 'static,
{
    let ((source, upstream), (subscriber, downstream)) = (probe_publisher(), probe_subscriber());
    let mut graph = Graph::new().with_pace(Pace::Count(capacity!(7)));
    graph.sink("sink", operator(source).subscribe(subscriber));
    (upstream, downstream, graph.run().unwrap())
}

fn collected<P: Publisher>(publisher: P) -> Result<Vec<P::Item>, Error> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async { publisher.collect(capacity!(10_000)).await })
}

fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
