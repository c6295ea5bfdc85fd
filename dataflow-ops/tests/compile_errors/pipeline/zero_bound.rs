use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[numbers: queue(0, Wait)]-> sink all: for_each(drop);
    };
}
