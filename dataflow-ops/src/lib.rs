//! dataflow-ops
