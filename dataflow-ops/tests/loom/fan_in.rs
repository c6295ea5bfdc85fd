//! Several tasks into one edge.

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;

use crate::{ONE, collect, model};

#[test]
fn no_wake_up_is_lost_in_a_fan_in() {
    model(2, || {
        let mut all = collect(
            fan_in([from_iter(0..2), from_iter(2..4)])
                .edge("e")
                .bounded(ONE, Wait),
        )
        .unwrap();
        all.sort_by_key(|n| n / 2);
        assert_eq!(all, [0, 1, 2, 3]);
    });
}

#[test]
fn no_wake_up_is_lost_at_the_key_bound() {
    model(3, || {
        let feeds = fan_in([from_iter(0..2), from_iter(2..3)]).edge("e");
        assert_eq!(
            collect(feeds.on_backpressure_latest_by(ONE, Wait, |&n| n))
                .unwrap()
                .len(),
            3
        );
    });
}

#[test]
fn an_input_that_fails_ends_an_idle_one() {
    model(4, || {
        let idle = from_stream(futures::stream::pending::<u8>()).boxed();
        let failing = once(0).try_map(|_| Err("no price")).boxed();
        let edge = fan_in([idle, failing]).edge("e").bounded(ONE, Wait);
        // Loom also waits for the idle input's thread.
        assert_eq!(collect(edge).unwrap_err().kind(), ErrorKind::Failed);
    });
}
