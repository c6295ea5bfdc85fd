//! dataflow behind the Java interfaces of Reactive Streams, for their TCK.
//!
//! Neither this crate nor the Java beside it counts demand, queues an item or orders a signal.
//! Each call is passed on as it is, so what the TCK judges is the library.

mod exports;
mod handles;
mod java;
mod processor;
mod shapes;

use std::sync::LazyLock;

use dataflow_ops::prelude::*;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    // The library would turn a panic into `onError`, which some tests take for a pass.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(101);
    }));
    let runtime = Builder::new_multi_thread().worker_threads(4).build();
    runtime.expect("the runtime starts")
});

/// Runs `publisher` into `subscriber`, which is how the outcome is reported.
fn run(
    publisher: impl Publisher<Item = i32, Receipt = ()> + Send + 'static,
    subscriber: java::Downstream,
) {
    RUNTIME.spawn(async move { drop(publisher.subscribe(subscriber).await) });
}
