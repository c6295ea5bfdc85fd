//! resilience

/// resilience
pub trait ResilienceExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> ResilienceExt for P {}
