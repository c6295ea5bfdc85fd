use dataflow_ops::prelude::*;

fn depth() -> usize {
    16
}

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[numbers: queue(depth(), Wait)]-> sink all: for_each(drop);
    };
}
