use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[queue(16, Wait)]-> sink a: for_each(drop);
        from_iter(1..9) -[numbers: 16, Wait]-> sink b: for_each(drop);
        from_iter(1..9) -> sink for_each(drop);
        from_iter(1..9) -> quotes;
        from_iter(1..9) -> sink c: for_each(drop)
        from_iter(1..9) -> sink d: for_each(drop);
    };
}
