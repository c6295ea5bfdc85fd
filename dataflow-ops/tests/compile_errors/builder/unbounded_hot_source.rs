use dataflow_ops::prelude::*;

fn main() {
    let _ = hot::<i8>("ticks").map(|tick| tick.abs()).for_each(drop);
}
