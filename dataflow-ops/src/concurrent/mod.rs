//! concurrent

/// concurrent
pub trait ConcurrentExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> ConcurrentExt for P {}
