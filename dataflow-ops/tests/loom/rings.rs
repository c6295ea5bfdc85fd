//! The watchdog, whose looks loom places anywhere among the steps of the tasks.

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use futures::FutureExt as _;

use crate::{Gate, ONE, block_on, model, run};

/// Two branches, of which one stops the source for as long as it is not read.
fn branches() -> [Edge<u8>; 2] {
    let branches = from_iter(0..2).fan_out(["a", "b"]);
    branches.map(|branch| branch.coupled(ONE))
}

#[test]
fn a_ring_is_reported_however_it_closes() {
    model(1, || {
        let [a, b] = branches();
        let (mut running, _output) = run(a.concat(b));
        let error = block_on(running.wait()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Deadlock);
    });
}

/// A graph that is a ring but for `outside`, which one of its tasks awaits. `took` hears of each
/// item of the branch that this task does read.
fn assert_no_ring(
    outside: impl Future<Output = ()> + Send + 'static,
    took: impl FnMut(&u8) + Send + 'static,
    meanwhile: impl FnOnce(),
) {
    let [a, b] = branches();
    let gated = from_stream(futures::stream::once(outside)).filter_map(|()| None);
    let (mut running, output) = run(merge([gated.concat(b).boxed(), a.inspect(took).boxed()]));
    // Lets the rest run first, which would otherwise cost a preemption.
    loom::thread::yield_now();
    meanwhile();
    assert_eq!(block_on(running.wait()), Ok(()));
    assert_eq!(block_on(output).unwrap().len(), 4);
}

#[test]
fn a_wait_on_the_outside_is_never_taken_for_a_ring() {
    model(1, || {
        let gate = Gate::default();
        assert_no_ring(gate.opened(), |_| (), || gate.open());
    });
}

#[test]
fn a_task_that_is_woken_during_its_poll_is_never_taken_for_a_ring() {
    model(3, || {
        // Only from the wake-up to the next poll, which makes the higher bound affordable.
        loom::stop_exploring();
        let gate = Gate::default();
        let outside = gate.opened().map(|()| loom::skip_branch());
        let took = move |&item: &u8| {
            if item == 0 {
                loom::explore();
                gate.open();
            }
        };
        assert_no_ring(outside, took, || ());
    });
}
