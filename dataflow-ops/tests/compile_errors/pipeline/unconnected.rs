use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter(1..9) -> @quotes;
        from_iter(1..9) -> map(|n| n + 1);
    };
}
