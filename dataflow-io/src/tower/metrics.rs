use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;

use super::Admission;

/// Exports `dataflow_http_rejected_total`, by `reason` and `class`. Zeros are included, so that
/// the first rejection shows as an increase.
impl Collector for Admission {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let (name, help) = ("dataflow_http_rejected", "Requests that were not admitted.");
        let mut family = encoder.encode_descriptor(name, help, None, MetricType::Counter)?;
        for (cause, priority, count) in self.rejections().iter() {
            let labels = [("reason", cause.as_str()), ("class", priority.as_str())];
            ConstCounter::new(count).encode(family.encode_family(&labels)?)?;
        }
        Ok(())
    }
}
