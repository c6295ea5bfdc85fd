//! What a failure shares between the tasks that it passes through.

use std::time::Duration;

use dataflow_ops::prelude::*;

use crate::{ONE, TWO, block_on, collect, model, run};

#[test]
fn a_task_of_a_failed_run_takes_nothing_from_the_next() {
    model(4, || {
        let (prices, edge) = hot("prices").bounded(capacity!(3), Fail);
        let (mut prices, mut runs) = (Some(prices), 0..);
        let retry = Retry::new(TWO, Duration::ZERO, Duration::ZERO);
        let checked = edge.restarting(retry, move |input| {
            let is_first = runs.next() == Some(0);
            let inlet = if is_first {
                prices.clone()
            } else {
                prices.take()
            };
            inlet.unwrap().offer(if is_first { "bad" } else { "last" });
            let prices = prices.clone();
            input
                .edge("e")
                .bounded(TWO, Wait)
                .try_map(move |price| match &prices {
                    // Wakes the run's task just as the run fails.
                    Some(prices) => {
                        prices.offer("next");
                        Err("no price")
                    }
                    None => Ok(price),
                })
        });
        assert_eq!(collect(checked).unwrap().last(), Some(&"last"));
    });
}

#[test]
fn the_graph_and_the_stream_get_one_mapped_error() {
    model(2, || {
        let failing = from_iter(0..3).try_map(|n| if n < 2 { Ok(n) } else { Err("no price") });
        // The error waits behind a key that has no place, so its task tells the graph.
        let edge = failing
            .edge("e")
            .on_backpressure_latest_by(ONE, Wait, |&n| n);
        let (mut running, output) = run(edge.map_err(|_| "mapped"));
        let error = block_on(running.wait()).unwrap_err();
        assert_eq!(error.cause().to_string(), "mapped");
        assert_eq!(block_on(output), Err(error));
    });
}
