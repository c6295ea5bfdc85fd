use std::collections::BTreeSet;

use dataflow_io::prometheus::client::metrics::counter::Counter;
use dataflow_io::prometheus::{Metrics, Registry, encode};
use dataflow_ops::prelude::*;
use dataflow_ops::{Monitor, Reason};
use tokio::time::sleep;

use crate::{HOSTILE, millis, overloaded};

pub fn registry(graph: &Monitor) -> Registry {
    let mut registry = Registry::default();
    registry.register_collector(Box::new(Metrics::new(graph)));
    registry
}

/// A scrape that has every metric.
pub async fn scrape_of_everything(edge: &'static str) -> String {
    let running = overloaded(edge);
    let registry = registry(&running);
    sleep(millis(300)).await;
    encode(&registry).unwrap()
}

/// Every word of `text` that is the name of one of our metrics, or looks like one.
pub fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'));
    let is_crate = |word: &&str| ["dataflow_io", "dataflow_ops"].contains(word);
    let ours = words.filter(|word| word.starts_with("dataflow_"));
    ours.filter(|word| !is_crate(word)).collect()
}

/// The names of the series in `scrape`.
pub fn exported(scrape: &str) -> BTreeSet<&str> {
    let series = scrape.lines().filter(|line| !line.starts_with('#'));
    series.flat_map(metric_names).collect()
}

#[track_caller]
fn value(scrape: &str, series: &str) -> f64 {
    let prefix = format!("dataflow_{series} ");
    let value = scrape.lines().find_map(|line| line.strip_prefix(&prefix));
    let value = value.unwrap_or_else(|| panic!("no {series} in\n{scrape}"));
    value.parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_scrape_says_what_the_ledger_does() {
    let running = overloaded("ticks");
    let registry = registry(&running);
    sleep(millis(10_001)).await;
    let (scrape, snapshot) = (encode(&registry).unwrap(), running.snapshot());
    let (edge, value) = (snapshot.edge("ticks").unwrap(), |of| value(&scrape, of));

    let dropped = edge.discarded[Reason::Overflow] as f64;
    assert!((570.0..590.0).contains(&dropped), "{edge:?}");
    for (series, expected) in [
        (r#"edge_offered_total{edge="ticks"}"#, 1001.0),
        (
            r#"edge_delivered_total{edge="ticks"}"#,
            edge.delivered as f64,
        ),
        (
            r#"edge_discarded_total{edge="ticks",reason="overflow"}"#,
            dropped,
        ),
        (r#"edge_discarded_total{edge="ticks",reason="shed"}"#, 0.0),
        (r#"edge_queued_items{edge="ticks"}"#, edge.queued as f64),
        (r#"edge_capacity_items{edge="ticks"}"#, 20.0),
        (r#"edge_high_water_items{edge="ticks"}"#, 20.0),
        (r#"edge_blocked_seconds_total{edge="ticks"}"#, 0.0),
        (r#"edge_queued_bytes{edge="frames"}"#, 0.0),
        (
            r#"stage_discarded_total{stage="check",reason="filtered"}"#,
            0.0,
        ),
        (
            r#"source_bypassed_total{source="orders",reason="lost"}"#,
            2.0,
        ),
        (r#"source_max_unsettled_records{source="orders"}"#, 64.0),
        (r#"source_consumers{source="orders"}"#, 3.0),
        (r#"source_pending_entries{source="orders"}"#, 5.0),
        (r#"source_oldest_pending_seconds{source="orders"}"#, 1.5),
        (
            r#"partition_lag_records{source="orders",partition="orders/0"}"#,
            7.0,
        ),
        (
            r#"partition_done_records{source="orders",partition="orders/0"}"#,
            1000.0,
        ),
        (r#"hub_published_total{hub="screens"}"#, 101.0),
        (r#"hub_max_subscribers{hub="screens"}"#, 9.0),
        ("graph_up", 1.0),
        ("graph_failed", 0.0),
    ] {
        assert_eq!(value(series), expected, "{series}");
    }

    assert!(value(r#"edge_starved_seconds_total{edge="frames"}"#) > 9.0);
    // Twenty places that fill at 100 a second: an item leaves after 200 ms, one way or the other.
    let waits = value(r#"edge_wait_seconds_count{edge="ticks"}"#);
    let short = value(r#"edge_wait_seconds_bucket{le="0.1",edge="ticks"}"#);
    assert!(waits > 500.0 && short < 20.0, "{scrape}");
    assert_eq!(
        value(r#"edge_wait_seconds_bucket{le="0.3",edge="ticks"}"#),
        waits
    );
    assert_eq!(
        value(r#"edge_wait_seconds_bucket{le="+Inf",edge="ticks"}"#),
        waits
    );
}

#[tokio::test(start_paused = true)]
async fn a_failure_shows_beside_the_programs_own_metrics() {
    let mut graph = Graph::new();
    graph.sink("sink", from_iter(0..9).collect(capacity!(1)));
    let mut running = graph.run().unwrap();
    let (mut registry, logins) = (registry(&running), Counter::<u64>::default());
    registry.register("logins", "Logins", logins.clone());
    logins.inc();
    running.wait().await.unwrap_err();

    let scrape = encode(&registry).unwrap();
    assert_eq!(value(&scrape, "graph_up"), 0.0);
    assert_eq!(value(&scrape, "graph_failed"), 1.0);
    assert!(scrape.contains("\nlogins_total 1\n"), "{scrape}");
    assert!(!scrape.contains("dataflow_edge"), "{scrape}");
}

#[tokio::test(start_paused = true)]
async fn a_hostile_name_stays_in_its_label() {
    let scrape = scrape_of_everything(HOSTILE).await;
    let label = r#"{edge="<img src=x onerror=alert(1)>\"} 1\nup{a=\"\\</script>"}"#;
    assert_eq!(value(&scrape, &format!("edge_capacity_items{label}")), 20.0);
    for line in scrape.lines() {
        assert!(
            line.starts_with("# ") || line.starts_with("dataflow_"),
            "{line}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_manual_lists_every_metric() {
    let scrape = scrape_of_everything("ticks").await;
    let listed = metric_names(include_str!("../../../docs/operations.md"));
    for name in exported(&scrape) {
        let suffixes = ["_bucket", "_sum", "_count"].into_iter();
        let family = suffixes.fold(name, |name, suffix| name.trim_end_matches(suffix));
        assert!(listed.contains(family), "{family}");
    }
}
