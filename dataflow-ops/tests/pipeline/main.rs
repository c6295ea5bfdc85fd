//! Graphs declared with `pipeline!`: they are the graphs that the builder makes, and they run.

mod edges;
mod forks;
mod hygiene;
mod operators;
mod stages;

use dataflow_ops::prelude::*;

fn push<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

async fn run(graph: Graph) {
    graph.run().unwrap().wait().await.unwrap();
}
