//! Counts the answers to posts, for the report and for Prometheus.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use axum::http::StatusCode;
use dataflow_io::prometheus::client::collector::Collector;
use dataflow_io::prometheus::client::encoding::{DescriptorEncoder, EncodeMetric};
use dataflow_io::prometheus::client::metrics::MetricType;
use dataflow_io::prometheus::client::metrics::counter::ConstCounter;
use parking_lot::Mutex;

/// Its clones share the counts.
#[derive(Clone, Debug)]
pub struct Answers(Arc<Mutex<BTreeMap<u16, u64>>>);

impl Answers {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new([(202, 0), (429, 0), (503, 0)].into())))
    }

    pub fn count(&self, status: StatusCode) {
        *self.0.lock().entry(status.as_u16()).or_default() += 1;
    }

    pub fn by_status(&self) -> BTreeMap<u16, u64> {
        self.0.lock().clone()
    }
}

impl Collector for Answers {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (name, help) = ("tick_fan_in_posts", "Posts of frames, by their answer.");
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
        for (status, count) in self.by_status() {
            ConstCounter::new(count).encode(family.encode_family(&[("status", status)])?)?;
        }
        Ok(())
    }
}
