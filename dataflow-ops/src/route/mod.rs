//! route

/// route
pub trait RouteExt: dataflow_core::Publisher + Sized {}

impl<P: dataflow_core::Publisher> RouteExt for P {}
