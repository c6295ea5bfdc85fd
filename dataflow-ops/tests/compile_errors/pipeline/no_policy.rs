use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[numbers: queue(16)]-> sink a: for_each(drop);
        from_iter(1..9) -[keyed: latest_by(16, |n| n % 2)]-> sink b: for_each(drop);
    };
}
