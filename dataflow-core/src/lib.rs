//! dataflow-core
