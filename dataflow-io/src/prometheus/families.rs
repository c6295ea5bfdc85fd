use std::fmt;

use dataflow_ops::Waits;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeCounterValue, MetricEncoder, NoLabelSet,
};
use prometheus_client::metrics::MetricType;

/// Names and values. The encoder escapes the values.
pub(super) type Labels<'a, const N: usize> = [(&'static str, &'a str); N];

/// Writes each metric with all of its series. One that has none is left out.
pub(super) struct Families<'a>(pub(super) DescriptorEncoder<'a>);

impl Families<'_> {
    pub(super) fn gauge<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'a, N>, f64)>,
    ) -> fmt::Result {
        self.family(name, help, MetricType::Gauge, series, |metric, value| {
            metric.encode_gauge(&value)
        })
    }

    /// The encoder puts `_total` after `name`.
    pub(super) fn counter<'a, const N: usize, V: EncodeCounterValue>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'a, N>, V)>,
    ) -> fmt::Result {
        self.family(name, help, MetricType::Counter, series, |metric, value| {
            metric.encode_counter::<NoLabelSet, V, f64>(&value, None)
        })
    }

    pub(super) fn histogram<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'a, N>, &'a Waits)>,
    ) -> fmt::Result {
        self.family(
            name,
            help,
            MetricType::Histogram,
            series,
            |metric, waits| {
                let bounds = Waits::BOUNDS.iter().map(|bound| bound.as_secs_f64());
                let counts = waits.counts().iter().copied();
                let buckets: Vec<_> = bounds.chain([f64::INFINITY]).zip(counts).collect();
                let sum = waits.sum().as_secs_f64();
                metric.encode_histogram::<NoLabelSet>(sum, waits.count(), &buckets, None)
            },
        )
    }

    fn family<'a, const N: usize, V>(
        &mut self,
        name: &str,
        help: &str,
        kind: MetricType,
        series: impl IntoIterator<Item = (Labels<'a, N>, V)>,
        write: impl Fn(&mut MetricEncoder<'_>, V) -> fmt::Result,
    ) -> fmt::Result {
        let mut series = series.into_iter().peekable();
        if series.peek().is_none() {
            return Ok(());
        }
        let name = format!("dataflow_{name}");
        let mut family = self.0.encode_descriptor(&name, help, None, kind)?;
        series.try_for_each(|(labels, value)| write(&mut family.encode_family(&labels)?, value))
    }
}
