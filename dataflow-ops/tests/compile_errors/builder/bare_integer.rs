use dataflow_ops::prelude::*;

fn main() {
    let _ = from_iter([1]).edge("ticks").bounded(16, Wait);
}
