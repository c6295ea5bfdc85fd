//! Connects dataflow to the outside world. Each connection is a Cargo feature, and none is on by
//! default.

// kafka

// redis

// tower

// prometheus and dashboard
