//! Real servers on loopback, for tests and benchmarks. Each has a free port and a folder of its
//! own, and is killed when it is dropped. One that is not installed is a panic.

mod kafka;
mod process;
mod redis;

pub use kafka::{MockKafka, Tansu};
pub use process::{Process, eventually, free_port};

pub use self::redis::Redis;
