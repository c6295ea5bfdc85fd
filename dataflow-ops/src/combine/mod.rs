//! combine

/// combine
pub trait CombineExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> CombineExt for P {}
