//! A graph's ledger as Prometheus metrics. `docs/operations.md` lists them, and `alerts/` has rules
//! for them.
//!
//! ```
//! use dataflow_io::prometheus::{Metrics, Registry, encode};
//! use dataflow_ops::prelude::*;
//!
//! # #[tokio::main] async fn main() -> Result<(), Error> {
//! let mut graph = Graph::new();
//! graph.sink("count", from_iter(0..100).edge("numbers").bounded(capacity!(8), Wait).count());
//! let mut running = graph.run()?;
//!
//! let mut registry = Registry::default();
//! registry.register_collector(Box::new(Metrics::new(&running)));
//! running.wait().await?;
//! assert!(encode(&registry).unwrap().contains(r#"dataflow_edge_delivered_total{edge="numbers"} 100"#));
//! # Ok(()) }
//! ```

mod edges;
mod families;
mod hubs;
mod sources;

use std::fmt;

use dataflow_ops::{Monitor, Observer, Status};
use families::Families;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, text};
#[doc(no_inline)]
pub use prometheus_client::{self as client, registry::Registry};

/// The content type of what [`encode`] gives.
pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The body of a scrape of `registry`.
///
/// # Errors
///
/// If a collector of your own fails.
pub fn encode(registry: &Registry) -> Result<String, fmt::Error> {
    let mut body = String::new();
    text::encode(&mut body, registry)?;
    Ok(body)
}

/// A collector that takes one snapshot for each scrape. Register it beside your own metrics.
///
/// Its labels are the names of edges, stages, sources and partitions, and never come from an item.
#[derive(Debug)]
pub struct Metrics(Observer);

impl Metrics {
    /// The metrics of `graph`, which is [observed](Monitor::observe) for as long as they are kept.
    pub fn new(graph: &Monitor) -> Self {
        Self(graph.observe())
    }
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (snapshot, status) = (self.0.snapshot(), self.0.status());
        let families = &mut Families(encoder);
        let help = "Whether the graph is running or draining.";
        families.gauge("graph_up", help, [([], u8::from(status.is_live()).into())])?;
        let has_failed = matches!(status, Status::Failed(_));
        let help = "Whether the graph has failed.";
        families.gauge("graph_failed", help, [([], u8::from(has_failed).into())])?;
        edges::encode(families, &snapshot)?;
        hubs::encode(families, &snapshot.hubs)?;
        sources::encode(families, &snapshot.sources)
    }
}
