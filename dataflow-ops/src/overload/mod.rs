//! overload

/// overload
pub trait OverloadExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> OverloadExt for P {}
