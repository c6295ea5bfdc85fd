//! slice

/// slice
pub trait SliceExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> SliceExt for P {}
