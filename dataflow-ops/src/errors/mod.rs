//! errors

/// errors
pub trait ErrorExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> ErrorExt for P {}
