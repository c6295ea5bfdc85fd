use dataflow_ops::prelude::*;

const DEPTH: usize = 0;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[none: queue(DEPTH, Wait)]-> sink a: for_each(drop);
        from_iter(1..9) -[endless: queue(usize::MAX, Wait)]-> sink b: for_each(drop);
    };
}
