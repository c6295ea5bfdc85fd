//! Connects dataflow to the outside world. Each connection is a Cargo feature, and none is on by
//! default.

#[cfg(feature = "kafka")]
pub mod kafka;

#[cfg(all(doctest, feature = "kafka"))]
#[doc = include_str!("../../docs/kafka.md")]
struct KafkaManual;

#[cfg(feature = "redis")]
pub mod redis;

#[cfg(all(doctest, feature = "redis"))]
#[doc = include_str!("../../docs/redis.md")]
struct RedisManual;

// tower
#[cfg(feature = "tower")]
pub mod tower;

#[cfg(all(doctest, feature = "tower"))]
#[doc = include_str!("../../docs/http.md")]
struct HttpManual;

// prometheus and dashboard
#[cfg(feature = "dashboard")]
pub mod dashboard;
#[cfg(feature = "prometheus")]
pub mod prometheus;

#[cfg(all(doctest, feature = "dashboard"))]
#[doc = include_str!("../../docs/operations.md")]
struct OperationsManual;

#[cfg(all(doctest, feature = "dashboard", feature = "redis"))]
#[doc = include_str!("../../docs/guide.md")]
struct Guide;
