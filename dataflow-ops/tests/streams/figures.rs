//! The plan's figures and words, and budgets at their very limits.

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Backlog, Eta, Plan, Role, Unbounded};

use crate::add_probe;

const TEN: Capacity = capacity!(10);
const SECOND: Duration = Duration::from_secs(1);

fn graph_of<P>(chain: P) -> Graph
where
    P: Publisher<Item: Send + 'static> + Send + 'static,
{
    let mut graph = Graph::new();
    add_probe(&mut graph, chain);
    graph
}

fn edge() -> Unbounded<u64> {
    from_iter(0..100).edge("e")
}

/// The rows of its table, with one space between the columns.
fn rows(plan: &Plan) -> Vec<String> {
    let squeeze = |row: &str| Vec::from_iter(row.split_whitespace()).join(" ");
    plan.to_string().lines().map(squeeze).collect()
}

#[test]
fn each_kind_of_edge_states_its_bound_what_it_holds_and_what_it_can_lose() {
    let keyed = |keys| edge().on_backpressure_latest_by(keys, DropOldest, |&n| n);
    // A task stages 256 items for an edge that hands out no credit, and the consumer of a queue
    // that drops has a stride in its hand.
    let cases = [
        (edge().bounded(TEN, Wait), "e 10, wait 10 ", "B"),
        (
            edge().bounded(capacity!(1), DropOldest),
            "e 1, drop oldest 258 ",
            "B overflow",
        ),
        (
            edge().on_backpressure_latest(),
            "e newest 257 ",
            "B superseded",
        ),
        (
            keyed(TEN),
            "e newest of 10 keys, drop oldest 266 ",
            "B superseded, overflow",
        ),
    ];
    let another = graph_of(edge().bounded(capacity!(9), Wait)).plan();
    for (edge, start, end) in cases {
        let plan = graph_of(edge).plan();
        let row = &rows(&plan)[1];
        assert!(row.starts_with(start) && row.ends_with(end), "{row}");
        assert_eq!(plan.holds(), plan.node("e").unwrap().holds);
        assert_ne!(plan, another);
    }
}

#[test]
fn a_row_of_like_stages_gives_their_sum() {
    let feeds = (0..3).map(|_| from_iter(0..100_u64).chunks(TEN).named("one_batch"));
    let plan = graph_of(fan_in(feeds).edge("e").bounded(TEN, Wait)).plan();
    assert_eq!(rows(&plan)[1], "one_batch x3 holds 10 30 240 B");
    assert!(plan.to_mermaid().contains("[\"one_batch x3<br>holds 10\"]"));
}

#[test]
fn the_bytes_of_a_node_cover_all_that_it_holds() {
    const MANY: Capacity = capacity!(1000);
    let large = || fan_in((0..3).map(|_| from_iter([[0_u8; 4096]]))).edge("e");
    let [branch] = large().bounded(TEN, Wait).fan_out(["branch"]);
    let chains = [
        large().bounded(MANY, Wait).boxed(),
        large().bounded(MANY, DropOldest).boxed(),
        large().weighed(0, |_| 0).bounded(MANY, Wait).boxed(),
        (large().on_backpressure_latest_by(MANY, Wait, |item| item[0])).boxed(),
        (branch.coupled(MANY))
            .bounded_elastic("call", TEN, MANY, |item| item)
            .boxed(),
    ];
    for chain in chains {
        for node in graph_of(chain).plan().nodes() {
            let least = node.holds as u64 * 4096;
            assert!((least..=least * 100).contains(&node.bytes), "{node:?}");
        }
    }
}

#[test]
fn a_bound_in_bytes_counts_for_each_lane_and_for_the_item_that_each_task_holds() {
    let bytes = |max_bytes| {
        let edge = fan_in((0..3).map(|_| once(0_u8))).edge("e");
        let weighed = edge.weighed(max_bytes, |_| 1).bounded(TEN, Wait);
        graph_of(weighed).plan().bytes()
    };
    assert_eq!(bytes(1000) - bytes(0), 6000);
}

#[test]
fn behind_conflation_a_bridge_is_planned_with_its_threads_for_a_window() {
    let latest = edge().on_backpressure_latest().map(|n| n);
    let plan = graph_of(latest.bounded_elastic("call", capacity!(2), TEN, drop)).plan();
    let (threads, window) = (2, 2);
    let role = plan.node("call").unwrap().role;
    assert_eq!(role, Role::Bridge { threads, window });
}

#[test]
fn a_warning_names_both_edges() {
    let queued = edge().on_backpressure_latest().edge("q").bounded(TEN, Wait);
    assert_eq!(
        rows(&graph_of(queued).plan()).last().unwrap(),
        "warning: `q` queues what `e` has conflated, so values go stale in it"
    );
}

#[test]
fn a_delay_counts_staged_items_that_wait_and_the_inputs_that_share_a_task() {
    let delay = |graph: Graph| graph.with_service_rate("probe", 1.0).plan().paths()[0].delay();
    let keyed = edge().on_backpressure_latest_by(TEN, Wait, |&n| n);
    assert_eq!(delay(graph_of(keyed)), Some(266 * SECOND));
    let inputs = ["a", "b"].map(|name| once(0).edge(name).bounded(TEN, Wait));
    assert_eq!(delay(graph_of(merge(inputs))), Some(20 * SECOND));
}

#[tokio::test]
async fn a_budget_may_be_met_exactly() {
    let graph = || {
        let queued = edge().bounded(TEN, Wait).edge("larger");
        graph_of(queued.bounded(capacity!(15), Wait)).with_service_rate("probe", 1.0)
    };
    let refusal = |graph: Graph| graph.run().err().map(|error| error.to_string());
    let (bytes, delay) = (graph().plan().bytes(), 25 * SECOND);
    let exact = graph().with_memory_budget(bytes).with_latency_budget(delay);
    assert_eq!(refusal(exact), None);
    assert!(refusal(graph().with_latency_budget(delay - Duration::from_nanos(1))).is_some());

    let slightly_over = refusal(graph().with_memory_budget(bytes - 1)).unwrap();
    assert!(slightly_over.contains("`larger`") && !slightly_over.contains("`e`"));
    let far_over = refusal(graph().with_memory_budget(100)).unwrap();
    assert!(far_over.contains("`larger`") && far_over.contains("`e`"));

    for rate in [0.0, -1.0, f64::INFINITY] {
        let refusal = refusal(graph().with_service_rate("e", rate));
        assert!(refusal.unwrap().contains("above zero"));
    }
}

#[test]
fn a_capacity_out_of_range_is_told_the_range() {
    assert_eq!(
        Capacity::try_from(0).unwrap_err().to_string(),
        "a capacity must be from 1 to 268435456, not 0"
    );
}

#[test]
fn an_empty_backlog_needs_no_surplus_but_never_clears_if_it_grows() {
    let empty = Backlog {
        items: 0,
        arrival_rate: 2.0,
        drain_rate: 1.0,
    };
    assert_eq!(empty.time_to_clear(), Eta::Never);
    assert_eq!(empty.surplus_to_clear_within(Duration::ZERO), Some(0.0));
}
