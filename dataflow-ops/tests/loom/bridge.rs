//! The bridge's workers, as they start and leave.

use dataflow_ops::prelude::*;

use crate::{Gate, ONE, TWO, block_on, collect, model, run};

#[test]
fn a_worker_that_leaves_races_with_a_submission() {
    model(4, || {
        let calls = from_iter(0..3).bounded_elastic("call", ONE, TWO, |n| n);
        assert_eq!(collect(calls), Ok(vec![0, 1, 2]));
    });
}

#[test]
fn two_workers_keep_their_results_in_order() {
    model(4, || {
        assert_eq!(
            collect(from_iter(0..2).bounded_elastic("call", TWO, TWO, |n| n)),
            Ok(vec![0, 1])
        );
    });
}

#[test]
fn a_stuck_call_holds_up_no_other() {
    model(4, || {
        let gate = Gate::default();
        let call = move |n| match n {
            0 => block_on(gate.opened()),
            _ => gate.open(),
        };
        let calls = from_iter(0..2).bounded_elastic("call", TWO, TWO, call);
        assert_eq!(collect(calls.unordered()), Ok(vec![(), ()]));
    });
}

#[test]
fn a_running_call_races_with_cancel() {
    model(4, || {
        let calls = from_iter(0..2).bounded_elastic("call", ONE, TWO, |n| n);
        let (mut running, _output) = run(calls);
        running.cancel();
        let _ = block_on(running.wait());
        let bridge = &running.snapshot().edges[0];
        assert!(bridge.balances() && bridge.queued == 0, "{bridge:?}");
    });
}
