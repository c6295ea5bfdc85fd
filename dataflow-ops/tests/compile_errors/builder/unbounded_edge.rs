use dataflow_ops::prelude::*;

fn main() {
    let ticks = from_iter(1..9).edge("ticks");
    ticks.for_each(|tick| println!("{tick}"));
}
