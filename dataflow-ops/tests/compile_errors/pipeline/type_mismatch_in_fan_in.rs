use dataflow_ops::prelude::*;

fn main() {
    let _ = pipeline! {
        from_iter([1_u32]) -> @numbers;
        from_iter(["one"]) -> @words;
        fan_in(@numbers, @words) -[both: queue(16, Wait)]-> sink show: for_each(drop);
    };
}
