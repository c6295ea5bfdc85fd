//! Metrics, alert rules and the dashboard.

mod alerts;
mod browser;
mod dashboard;
mod metrics;

use std::time::Duration;

use dataflow_ops::prelude::*;
use dataflow_ops::{Bypassed, PartitionReading, PendingEntries, Running, acknowledged};
use tokio::time::sleep;

/// Markup, and what could end a label, a string or a line.
const HOSTILE: &str = "<img src=x onerror=alert(1)>\"} 1\nup{a=\"\\</script>";

fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A graph that has every metric. Its edge `name` gets 100 items a second, and passes on 40.
fn overloaded(name: &'static str) -> Running {
    let mut graph = Graph::new();
    let ticks = interval(name, millis(10)).bounded(capacity!(20), DropOldest);
    let ticks = ticks.filter(|_| true).named("check");
    graph.sink("save", ticks.for_each_async(|_| sleep(millis(25))));

    let frames = interval("clock", millis(100)).on_backpressure_latest();
    let frames = frames.map(|_| String::from("frame")).edge("frames");
    let frames = frames.weighed(100, String::len).bounded(capacity!(4), Wait);
    let (_, screens) = hub("screens", capacity!(9)).bounded(capacity!(8), DropOldest);
    graph.sink("show", frames.into_hub(screens));

    let orders = acknowledged::<(), (), _>("orders", capacity!(64), async |feeder| {
        feeder.report_partitions([PartitionReading {
            name: "orders/0".into(),
            is_assigned: true,
            lag: 7,
            done: 1000,
        }]);
        feeder.report_consumers(Some(3));
        feeder.report_pending(PendingEntries {
            count: 5,
            oldest: Some(millis(1500)),
            ..PendingEntries::default()
        });
        feeder.count(Bypassed::Lost, 2);
        feeder.stopped().await;
        feeder.end(Ok(()));
        Ok(())
    });
    graph.sink("book", orders.count());
    graph.run().unwrap()
}
