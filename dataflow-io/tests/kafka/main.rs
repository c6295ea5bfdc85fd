//! Kafka, on librdkafka's mock cluster and on a real broker. That is Tansu, unless `KAFKA_BROKERS`
//! names another.

mod cluster;
mod commits;
mod faults;
mod groups;
mod hand;
mod letters;
mod refusals;
mod sending;
mod stall;

/// Runs each `async fn(Cluster)` as two tests: on the mock cluster, and on a real broker.
macro_rules! on_every_broker {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::cluster::Cluster;

            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn mock() {
                super::$test(Cluster::mock()).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            #[ignore = "needs tansu, or KAFKA_BROKERS"]
            async fn real() {
                super::$test(Cluster::real()).await;
            }
        }
    )*};
}
use on_every_broker;
