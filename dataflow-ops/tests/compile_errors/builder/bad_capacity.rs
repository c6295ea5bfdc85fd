use dataflow_ops::prelude::*;

fn main() {
    let _ = capacity!(0);
    let _ = capacity!(usize::MAX);
}
