use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -[bare]-> sink a: for_each(drop);
        from_iter(1..9) -[policy_only: queue(Wait)]-> sink b: for_each(drop);
        hot<u8> -> sink c: for_each(drop);
        fan_in([from_iter(1..9)]) -> sink d: for_each(drop);
    };
}
