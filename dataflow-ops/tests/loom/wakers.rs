//! The waker set, by which an async operator polls only the calls or streams that were woken.

use dataflow_ops::prelude::*;

use crate::{Gate, ONE, TWO, collect, model, thread};

/// Two gates, each of which a thread of its own opens.
fn opening_gates() -> [Gate; 2] {
    let gates = [Gate::default(), Gate::default()];
    for gate in gates.clone() {
        thread(move || gate.open());
    }
    gates
}

#[test]
fn two_calls_are_woken_at_once() {
    model(4, || {
        let calls = from_iter(opening_gates()).map_async(TWO, |gate| gate.opened());
        assert_eq!(collect(calls), Ok(vec![(), ()]));
    });
}

#[test]
fn a_slot_is_woken_for_its_next_call() {
    model(4, || {
        let calls = from_iter(opening_gates()).map_async(ONE, |gate| gate.opened());
        assert_eq!(collect(calls), Ok(vec![(), ()]));
    });
}

#[test]
fn two_inner_streams_are_woken_at_once() {
    model(4, || {
        let inner = |gate: Gate| from_stream(futures::stream::once(gate.opened()));
        let merged = from_iter(opening_gates()).flat_map_merge(TWO, inner);
        assert_eq!(collect(merged), Ok(vec![(), ()]));
    });
}
