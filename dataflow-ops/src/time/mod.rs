//! time

/// time
pub trait TimeExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> TimeExt for P {}
