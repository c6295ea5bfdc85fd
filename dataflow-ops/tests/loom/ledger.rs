//! Readings that are taken while the counts change.

use dataflow_ops::prelude::*;

use crate::{ONE, TWO, block_on, collect, model, run, thread};

#[test]
fn a_snapshot_balances_while_items_leave_the_hand() {
    model(3, || {
        let (mut running, _output) = run(from_iter(0..3).edge("e").bounded(TWO, Wait));
        let edge = &running.snapshot().edges[0];
        assert!(edge.balances() && edge.queued <= 2, "{edge:?}");
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(running.snapshot().edges[0].delivered, 3);
    });
}

#[test]
fn stages_of_one_name_count_on_one_line() {
    model(3, || {
        let mut graph = Graph::new();
        for sink in ["a", "b"] {
            graph.sink(sink, once(()).filter(|()| false).count());
        }
        let mut running = graph.run().unwrap();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(
            running
                .snapshot()
                .stage("filter")
                .unwrap()
                .discarded
                .total(),
            2
        );
    });
}

#[test]
fn a_snapshot_races_with_edges_made_at_run_time() {
    model(3, || {
        let inner = |n: u8| {
            let (prices, edge) = hot("inner").bounded(ONE, Fail);
            assert_eq!(prices.offer(n), Offer::Queued);
            edge
        };
        // The fifth retires the first four from the ledger.
        let (mut running, _output) = run(from_iter(0..5).concat_map(inner));
        assert!(running.snapshot().edges.iter().all(|edge| edge.balances()));
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(running.snapshot().edges[0].delivered, 5);
    });
}

#[test]
fn a_depth_is_read_while_its_edge_comes_and_goes() {
    model(5, || {
        let depth = Depth::new();
        let reader = depth.clone();
        let level = thread(move || reader.level());
        let (prices, edge) = hot("e").report_depth(&depth).bounded(TWO, Fail);
        (0..2).for_each(move |n| _ = prices.offer(n));
        assert_eq!(collect(edge), Ok(vec![0, 1]));
        if let Some(level) = level.join().unwrap() {
            assert!(level.queued as u64 <= level.offered, "{level:?}");
        }
        assert_eq!(depth.level(), None);
    });
}

#[test]
fn an_observer_races_with_the_end_of_its_graph() {
    model(1, || {
        let (prices, edge) = hot("e").bounded(ONE, Fail);
        let (mut running, output) = run(edge);
        thread(move || prices.offer(1));
        let observer = running.observe();
        assert_eq!(block_on(running.wait()), Ok(()));
        assert_eq!(block_on(output), Ok(vec![1]));
        assert!(observer.snapshot().edges[0].timing.is_some());
    });
}
